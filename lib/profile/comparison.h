/* Two profiles side by side, and the functions whose share grew from one to the other. */
#pragma once

#include "profile/frame_ids.h"
#include "profile/stack_sink.h"
#include "profile/summary.h"

enum side {
    SIDE_OLD,
    SIDE_NEW,
    SIDES
};

struct weight_pair {
    weight_t of[SIDES];
};

/* Zeroed is empty. Read each side into it through comparison_sink(). */
struct comparison {
    bool strip_hex; /* 0x7f12 becomes 0x... in names */
    struct profile_summary summaries[SIDES];

    enum side reading;
    struct name_ids unstripped; /* the names as they were read, if `strip_hex` */
    ARRAY(uint32_t) stripped;   /* the stack in hand */
    struct stacks stacks;
    ARRAY(struct weight_pair) weights; /* by stack id */
};

/* The sink for one side. It is good until the next call. */
struct stack_sink comparison_sink(struct comparison *comparison, enum side side);
/* An old weight as a part of the new total. Whole counts stay whole, as in difffolded.pl. */
weight_t comparison_scale_to_new(const struct comparison *comparison, weight_t old);
void comparison_deinit(struct comparison *comparison);

struct growth {
    struct str function;
    bool is_self;         /* by its own weight, as its total did not grow enough */
    double shares[SIDES]; /* in percent */
    double noise;         /* in points; 0 if unknown */
};

typedef ARRAY(struct growth) growths;

/* How many samples a side stands for; 0 if that cannot be known. */
double comparison_samples(const struct comparison *comparison, enum side side);
/* The functions that gained more than `points` and more than sampling noise, most first. */
void comparison_find_growth(const struct comparison *comparison, double points, growths *found);
