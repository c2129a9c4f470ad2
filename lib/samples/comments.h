/*
 * The comment lines of samples text: the opening block, losses and the closing totals. They are
 * written and read here, and described in pflame-samples(5).
 */
#pragma once

#include "base/build_id.h"
#include "base/clock.h"
#include "samples/sample.h"

#define COMMENT_RULE "# ========"

struct stream_event {
    const char *name;
    uint64_t frequency; /* at most one of these two is set */
    uint64_t period;
};

/* What the opening block says. A string is NULL when unknown. Zeroed is empty. */
struct stream_info {
    const char *producer; /* NULL for perf's own text */
    const char *command;
    const char *hostname;
    const char *os_release;
    const char *arch;
    struct clock_reference clock;
    bool signatures; /* names have argument lists because the user asked for them */
    bool lines;      /* likewise, frames have source lines with full paths */
    bool argv;       /* and the names of threads end in command lines */
    ARRAY(struct stream_event) events;
    struct arena strings;
};

struct stream_totals {
    uint64_t duration_ns;
    uint64_t samples, lost;
    uint64_t stacks, whole_stacks;
    uint64_t frames, named_frames;
    /* Only the recorder knows these: the stacks in an interpreter, and those read late or not at
     * all. */
    uint64_t interpreted, read_late, unread;
};

void stream_info_deinit(struct stream_info *info);

void comments_print_opening(struct buffer *out, const struct stream_info *info);
void comments_print_clock(struct buffer *out, struct clock_reference clock);
void comments_print_loss(struct buffer *out, const struct loss *loss);
void comments_print_object(struct buffer *out, struct str object, const struct build_id *id);
void comments_print_closing(struct buffer *out, const struct stream_totals *totals);

/* Takes what `line` says into `info`, unless an earlier line said it. Not events or clock. */
void comments_parse_opening(struct str line, struct stream_info *info);
/* Given every comment in turn, keeps `clock` right for the samples that follow. */
void comments_follow_clock(struct str line, struct clock_reference *clock);
/* Likewise the longest period of the clock that samples running time for wall-clock; 0 if unknown.
 */
void comments_follow_wall_clock_period(struct str line, uint64_t *period_ns);
bool comments_parse_loss(struct str line, struct loss *loss);
bool comments_parse_object(struct str line, struct str *object, struct build_id *id);
bool comments_announce_lines(struct str line);
/* Whether the samples after it are of another stream or clock than those before. */
bool comments_end_a_part(struct str line);

enum comment_role {
    COMMENT_OTHER,
    COMMENT_OPENING, /* the line that every opening block of ours has, and perf's has not */
    COMMENT_CLOSING, /* the last line of a stream */
};

enum comment_role comments_role_of(struct str line);
