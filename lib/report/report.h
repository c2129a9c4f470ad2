/*
 * What preport adds up: for each event its distinct stacks, and from those a row for each distinct
 * value of the sort keys.
 */
#pragma once

#include "profile/frame_ids.h"
#include "profile/idle_filter.h"
#include "profile/stack_sink.h"
#include "samples/sample.h"

#define SORT_KEY_NAMES "comm pid cpu dso sym srcline"
enum sort_key {
    SORT_COMM,
    SORT_PID,
    SORT_CPU,
    SORT_DSO,
    SORT_SYM,
    SORT_SRCLINE,
    SORT_KEYS
};

struct sort_order {
    enum sort_key keys[SORT_KEYS];
    size_t count;
};

bool sort_order_has(const struct sort_order *order, enum sort_key key);

/* An element of a stack: its thread or a frame, as far as sort keys and graphs tell them apart. */
struct element {
    struct str cells[SORT_KEYS]; /* printable; empty for keys that are not its to give */
    struct str function;         /* its name in a call graph */
    uint32_t cell_set;           /* the same for elements whose cells are the same */
    bool in_kernel, inlined;
};

struct row {
    uint32_t thread, frame; /* elements that have its cells */
    double total, self;
    uint64_t samples;
    uint32_t depth;      /* the least that it was seen at */
    uint32_t last_stack; /* plus one, so that recursion counts once */
};

/* All of one event. */
struct section {
    struct str event;
    bool has_chains;
    bool counts_bytes;
    struct stacks stacks; /* of elements: the thread's, then the frames' from the root */

    struct table row_ids;
    ARRAY(struct row) rows;
    double total;
    uint64_t samples;
};

/* Call report_init(); `sink` and report_take_folded() then add to it. */
struct report {
    struct sample_sink sink;
    struct sort_order order;
    bool hide_kernel, hide_user; /* set before anything is added */
    bool sorts_by_lines_if_told; /* likewise: SORT_SRCLINE is added if the input announces lines */
    bool no_idle; /* likewise: samples go through `idle`, whose inputs the caller ends */
    struct idle_filter idle;
    bool is_folded, names_have_lines;
    bool has_left_out_wakers;
    unsigned fields; /* that any sample had */
    struct interner events, element_keys, cell_sets, texts;
    ARRAY(struct section) sections; /* by id in `events` */
    ARRAY(struct element) elements; /* by id in `element_keys` */

    struct name_ids folded;
    ARRAY(uint32_t) stack; /* the one in hand */
    struct buffer key;
};

void report_init(struct report *report, struct sort_order order);
void report_deinit(struct report *report);

static inline bool report_hides(const struct report *report, const struct element *frame)
{
    return frame->in_kernel ? report->hide_kernel : report->hide_user;
}

/* For a stack_sink, with `folded.names` as its names. The root counts as the command. */
void report_take_folded(void *context, const struct weighted_stack *weighted);

/* Adds the section's stacks to its rows. */
void section_tally(struct section *section, const struct report *report);
/* Multiplies the rows' weights by `kept`. */
void section_fade(struct section *section, double kept);

/* The index in a stack of the frame that its own time goes to: as in perf, not an inlined call. */
size_t report_leaf_of(const struct report *report, struct stack stack);
/* The id of the row that a frame of a tallied stack counts in. */
uint32_t section_row_of(const struct section *section, const struct report *report,
                        struct stack stack, size_t index);
