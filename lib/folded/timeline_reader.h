/*
 * Puts a timeline together from the comments of folded text, and joins several into one.
 *
 * Other programs may have been at the text. Unless every stack still has its own comment before it,
 * there is no timeline.
 */
#pragma once

#include "base/error.h"
#include "profile/timeline.h"
#include "profile/weight.h"

struct line_place {
    const char *input; /* must outlive the reader */
    uint64_t line;
};

struct timeline_reader *timeline_reader_create(void);
void timeline_reader_destroy(struct timeline_reader *reader);

/* Give it every comment and stack of each input, in order. */
void timeline_reader_start_input(struct timeline_reader *reader);
void timeline_reader_take_comment(struct timeline_reader *reader, struct str line,
                                  struct line_place place);
/* Whether the next stack has cells, and so needs an id. */
bool timeline_reader_expects_stack(const struct timeline_reader *reader);
/* `id` may be STACK_DROPPED. */
void timeline_reader_take_stack(struct timeline_reader *reader, uint32_t id, weight_t weight,
                                struct line_place place);

/* Whether any input has said that it has a timeline. */
bool timeline_reader_was_promised(const struct timeline_reader *reader);
/* NULL if there is none; a notice then says what spoilt it, if anything. The caller destroys it. */
struct timeline *timeline_reader_finish(struct timeline_reader *reader,
                                        const struct notices *notices);
