/*
 * Where the samples of one function fell: a hit for each distinct address in it, with its cost.
 * This goes by the text alone, and opens no object.
 */
#pragma once

#include "annotate/name_match.h"
#include "base/clock.h"
#include "profile/frame_ids.h"
#include "profile/stack_sink.h"
#include "samples/build_ids.h"

struct cost {
    double self;
    double total;     /* with its callees. In a recursion, only the innermost call counts */
    uint64_t samples; /* behind `self` */
};

static inline void cost_add(struct cost *sum, struct cost more)
{
    *sum =
        (struct cost){sum->self + more.self, sum->total + more.total, sum->samples + more.samples};
}

/* A line of source. Zeroed is unknown. */
struct position {
    struct str file;
    uint64_t line;
};

/* Where a piece of a function's code comes from. */
struct origin {
    struct position own; /* in the function itself */
    /* If it was inlined there: the innermost function, and the line in that. */
    struct str callee;
    struct position in_callee;
};

/* An object, as it was for some of the samples. */
struct build {
    struct str path;    /* empty if the text names none */
    struct build_id id; /* zeroed if the text gives none */
    uint64_t ran_by_ns; /* a time of day by which the function had run in it; 0 if unknown */
    bool has_our_lines; /* pflame found its source lines, so it would find the same again */
};

enum hit_role {
    HIT_SAMPLED,
    HIT_CALLER,       /* its address is a return address, or one less than that */
    HIT_BELOW_KERNEL, /* it follows a system call, or is of an instruction that was interrupted */
};

struct hit {
    uint32_t event, build; /* indexes */
    struct str name;
    enum name_match match;
    struct str host; /* the symbol that the code is in */
    bool is_inlined; /* otherwise `name` is `host` */
    enum frame_kind code_kind;
    enum hit_role role;
    bool in_chain, has_offset;
    uint64_t address, offset; /* as in a frame */
    struct origin origin;
    struct cost cost;
};

struct sampled_name {
    enum name_match match;
    double self;
};

/* Call hits_init(); `sink` and hits_take_folded() then add to it. */
struct hits {
    struct sample_sink sink;
    struct str wanted;
    bool is_folded;
    bool folded_are_bytes; /* the caller sets this, from the heading */
    bool lacks_periods;
    struct interner events, build_keys, hit_keys, names, texts;
    ARRAY(struct cost) event_costs;           /* of all samples, by id in `events` */
    ARRAY(struct build) builds;               /* by id in `build_keys` */
    ARRAY(struct hit) all;                    /* by id in `hit_keys` */
    ARRAY(struct sampled_name) sampled_names; /* of all frames, by id in `names` */
    enum name_match best_match;               /* the hits that match less well are not meant */

    struct build_ids build_ids; /* these three are as of the latest comment */
    struct clock_reference clock;
    bool announces_lines;
    uint64_t stack_count;
    struct table last_stacks; /* for the hash of a function, the last stack that it was in */
    struct interner folded_names;
    ARRAY(struct frame *) folded_frames; /* by id in `folded_names` */
    ARRAY(struct frame *) stack;
    struct buffer key;
};

/* `wanted` must outlive it. */
void hits_init(struct hits *hits, struct str wanted);
void hits_deinit(struct hits *hits);

/* For a stack_sink, with `folded_names` as its names. */
void hits_take_folded(void *context, const struct weighted_stack *weighted);

/* Fails if there are none, with the names that may have been meant. */
MUST_CHECK bool hits_check_found(const struct hits *hits, struct error *error);
