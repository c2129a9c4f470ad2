/*
 * The comments of folded text that carry a timeline. They are written and read here, and described
 * in pflame-folded(5):
 *
 *     # timeline time="812.200000000" slice="0.04" slices="9000" beat="0.02"
 *     # thread name="worker" pid="4201" tid="4202" number="1" activity="0:3,2 20:4" step="5"
 *     # when slices="1@0:5,1 1@10:4" step="5"
 *
 * Each ends in an item with no space in it, so that its last word is 0 to awk.
 */
#pragma once

#include "base/buffer.h"
#include "profile/timeline.h"

enum timeline_comment {
    TIMELINE_COMMENT_NONE,
    TIMELINE_COMMENT_OPENING,
    TIMELINE_COMMENT_THREAD,
    TIMELINE_COMMENT_WHEN,
};

void timeline_comments_print_opening(struct buffer *out, const struct timeline *timeline);
void timeline_comments_print_thread(struct buffer *out, const struct timeline *timeline,
                                    uint32_t index);
/* `cells` are those of the stack on the next line. */
void timeline_comments_print_when(struct buffer *out, const struct timeline *timeline,
                                  struct cell_range cells);

/* Takes the start of a line, if it is one of these, and leaves its items. */
enum timeline_comment timeline_comments_take_kind(struct str *line);

/* The text of some cells, and the latest that was taken from it. */
struct cell_text {
    struct str rest;
    uint64_t step;
    bool has_threads; /* otherwise it is activity */
    uint64_t thread, slice, weight;
    bool is_malformed;
};

struct thread_comment {
    uint64_t number;
    struct timeline_thread thread;
    struct cell_text activity;
};

/* These fail on what makes no sense. The first sets only scalars, and not `step`. */
bool timeline_comments_parse_opening(struct str items, struct timeline *timeline);
/* The thread's name is kept in `name`. */
bool timeline_comments_parse_thread(struct str items, struct thread_comment *comment,
                                    struct buffer *name);
bool timeline_comments_parse_when(struct str items, struct cell_text *cells);
/* False at the end, and at what is malformed. */
bool cell_text_take(struct cell_text *cells);
