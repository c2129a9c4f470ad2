/* Gives records to a sink a window at a time, if it can make use of seeing them before their turn.
 */
#pragma once

#include "event/record.h"

/* Zeroed is empty. */
typedef ARRAY(struct record) record_window;

/* How many records to gather for that sink. */
static inline size_t window_size_for(const struct record_sink *sink)
{
    const size_t enough_for_all_workers = 2048;
    return sink->foresee ? enough_for_all_workers : 1;
}

/* Room for one more, not initialised. It is part of the window once `count` is raised. */
static inline struct record *window_next(record_window *window)
{
    array_reserve(window, window->count + 1);
    return &window->items[window->count];
}

/* Leaves it empty. What its records point to is not needed afterwards. */
MUST_CHECK static inline bool window_deliver(record_window *window, struct record_sink *sink,
                                             struct error *error)
{
    bool ok = true;
    if (sink->foresee)
        sink->foresee(sink, window->items, window->count);
    for (size_t i = 0; ok && i < window->count; i++)
        ok = sink->take(sink, &window->items[i], error);
    if (sink->foresee)
        sink->foresee(sink, NULL, 0);
    window->count = 0;
    return ok;
}
