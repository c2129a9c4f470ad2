/*
 * The syntax of folded text: splits a block into lines, counts and names. It shares nothing with
 * other blocks, so it can run beside the work on the one before.
 *
 * Sorted input repeats most of the line before, so only the names after the common prefix are read.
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

struct comment_line {
    struct str text;
    uint32_t number; /* from the block's start */
};

/* Zeroed is ready for use. It points into the text that it was given. */
struct folded_lines {
    ARRAY(struct stack_line) stacks;
    ARRAY(struct hashed_str) names;
    ARRAY(struct comment_line) comments;
    struct junk junk; /* numbered from the block's start */
    uint32_t count;

    /* Of the latest stack: its text, and where in that each name ends. */
    struct str previous;
    ARRAY(size_t) ends;
};

/* Replaces the contents. `text` holds whole lines. */
void folded_lines_parse(struct folded_lines *lines, struct str text, bool two_counts);
void folded_lines_deinit(struct folded_lines *lines);

enum folded_line_kind {
    FOLDED_LINE_STACK,
    FOLDED_LINE_COMMENT, /* or blank */
    FOLDED_LINE_JUNK,
};

/* Takes the first line of `text`. Of a stack's line, `stack` is all but the last count. */
enum folded_line_kind folded_take_line(struct str *text, struct str *stack);
/* Whether any stack in it has one count and not two. */
bool folded_text_has_single_count(struct str text);
