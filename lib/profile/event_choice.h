/*
 * Picks the one event of a stream whose samples count, and keeps a tally of the rest. Weights of
 * different events cannot be added; one event on two core types of a hybrid CPU is one event.
 */
#pragma once

#include "base/intern.h"
#include "samples/event_name.h"

struct event_tally {
    uint64_t samples;
    bool chosen;
};

/* Set `wanted`, or leave it NULL for the first event, and zero the rest. */
struct event_choice {
    const char *wanted;
    enum event_match match; /* how well `name` fits */
    struct buffer name;     /* the choice so far, unified */
    struct interner seen;
    ARRAY(struct event_tally) tallies; /* by id in `seen` */
    uint32_t latest;
};

enum event_verdict {
    EVENT_LEFT_OUT,
    EVENT_CHOSEN,
    EVENT_CHOSEN_INSTEAD, /* this is a better match: forget the samples so far */
};

enum event_verdict event_choice_judge(struct event_choice *choice, struct str event);

/* Whether no later sample can change the choice. */
static inline bool event_choice_is_final(const struct event_choice *choice)
{
    return choice->match == EVENT_MATCH_EXACT;
}

/* Readies `copy` to apply a final choice in another thread. */
void event_choice_init_copy(struct event_choice *copy, const struct event_choice *choice);
void event_choice_add_tallies(struct event_choice *choice, const struct event_choice *copy);

/* Names the events that were left out and `option`, which picks them. Fails if none was chosen. */
MUST_CHECK bool event_choice_report(const struct event_choice *choice, const char *option,
                                    const struct notices *notices, struct error *error);
void event_choice_deinit(struct event_choice *choice);
