/*
 * The optional comment line of folded text, which says what the weights measure:
 *
 *     # pflame command="./app 20" event="cpu-clock" period="1003009" unit="ns"
 */
#pragma once

#include "base/buffer.h"

/* A string is NULL when unknown. Zeroed is no heading. */
struct heading {
    char *command;
    char *event;
    char *unit;
    double period; /* the mean weight of a sample; 0 if unknown */
};

void heading_init(struct heading *heading, const char *command, const char *event, const char *unit,
                  double period);
void heading_deinit(struct heading *heading);

static inline bool heading_is_present(const struct heading *heading)
{
    return heading->unit != NULL;
}

bool heading_is_time(const struct heading *heading);

/* Prints nothing when there is no heading. */
void heading_print(struct buffer *out, const struct heading *heading);
bool heading_parse(struct str line, struct heading *heading);

/* Whether weights under the two may be added or compared. An absent heading agrees with any. */
MUST_CHECK bool heading_check_alike(const struct heading *a, const struct heading *b,
                                    const char *where, struct error *error);
/* Makes `into` describe both, whichever came first. They must be alike. */
void heading_merge(struct heading *into, const struct heading *other);
