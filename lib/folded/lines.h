/*
 * The syntax of folded text: cuts a block into lines, counts and names. It shares nothing with
 * other blocks, so it can run beside the work on the one before.
 *
 * Sorted input repeats most of the line before, so only the names after the common prefix are cut.
 */
#pragma once

#include "base/intern.h"
#include "base/junk.h"
#include "profile/weight.h"

struct stack_line {
    weight_t weight, old_weight;
    uint32_t number; /* from the block's start */
    uint32_t shared; /* how many names it begins with in common with the stack before */
    uint32_t depth;  /* the rest are the next of `names`; one more than the limit, if past it */
};

/* Zeroed is ready for use. It points into the text that it was given. */
struct folded_lines {
    ARRAY(struct stack_line) stacks;
    ARRAY(struct hashed_str) names;
    ARRAY(struct str) comments;
    struct junk junk; /* numbered from the block's start */
    uint32_t count;

    /* Of the latest stack: its text, and where in that each name ends. */
    struct str previous;
    ARRAY(size_t) ends;
};

/* Replaces the contents. `text` holds whole lines. */
void folded_lines_cut(struct folded_lines *lines, struct str text, bool two_counts);
void folded_lines_deinit(struct folded_lines *lines);

bool folded_text_has_single_count(struct str text);
/* Whether the start of an input is folded text. */
bool folded_text_is_likely(struct str start);
