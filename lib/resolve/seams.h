/*
 * Where one file of a recording ends and the next begins.
 *
 * The unwinding thread comes to a seam first. It splits the waits that are in progress, and has the
 * next file begun. The naming thread comes to it when it has dealt with every sample before it.
 */
#pragma once

#include "process/tasks.h"

/* Embed this in what keeps the files. */
struct seams {
    /* Sees every record. Returns the time of a seam that comes before it, or 0. */
    uint64_t (*find)(struct seams *seams, const struct record *record);
    bool (*begin_next)(struct seams *seams, uint64_t time_ns, const struct tasks *tasks,
                       struct error *error);
    /* On the naming thread. */
    bool (*finish_previous)(struct seams *seams, struct error *error);
};
