/* Calls merged by their path from the thread's name down: as a table, or as folded self times. */
#pragma once

#include "calls/listing.h"
#include "profile/tree.h"

/* Time that a thread spent in one path without a break. */
struct path_run {
    uint64_t time_ns;
    uint32_t node;
};

typedef ARRAY(struct path_run) path_runs;

/* Call call_paths_init(), and give `observer` to the pairing. */
struct call_paths {
    struct call_observer observer;
    const struct pairing *pairing;
    bool ordered;
    /* The root's children are threads, by their ids in its names. Below are the pairing's
     * functions. */
    struct tree tree;
    ARRAY(uint64_t) calls, branches; /* by node */
    ARRAY(path_runs) by_thread;      /* if ordered */
};

/* With `ordered`, the folded stacks are in time order, one thread after another. */
void call_paths_init(struct call_paths *paths, const struct pairing *pairing, bool ordered);
void call_paths_deinit(struct call_paths *paths);

/* Print once, with one of these. `separator` is NULL for aligned columns. */
void call_paths_print_graph(struct call_paths *paths, struct call_limits limits,
                            const char *separator, struct writer *out);
void call_paths_print_folded(const struct call_paths *paths, struct writer *out);
