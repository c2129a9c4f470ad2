/* What the weights of a profile measure: which event of which command, and in what unit. */
#pragma once

#include "base/error.h"

/* A string is NULL when unknown. Zeroed says nothing. */
struct measure {
    char *command;
    char *event;
    char *unit;
    double period; /* the mean weight of a sample; 0 if unknown */
    /*
     * In a difference, what the old weights were multiplied by. 0 if they were not, and NAN if its
     * parts were scaled differently.
     */
    double old_scale;
    bool has_lines;  /* names may end in source lines with full paths */
    bool has_wakers; /* stacks may be those of profile/wakers.h */
};

/* Copies the strings. */
void measure_init(struct measure *measure, const char *command, const char *event, const char *unit,
                  double period);
void measure_deinit(struct measure *measure);

static inline bool measure_is_known(const struct measure *measure)
{
    return measure->unit;
}

bool measure_is_time(const struct measure *measure);
bool measure_is_size(const struct measure *measure);

/* Whether weights of the two may be added or compared. One that is unknown agrees with any. */
MUST_CHECK bool measure_check_alike(const struct measure *a, const struct measure *b,
                                    const char *where, struct error *error);
/* Makes `into` describe both, whichever came first. They must be alike. */
void measure_merge(struct measure *into, const struct measure *other);
