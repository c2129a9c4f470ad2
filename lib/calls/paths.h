/* Calls merged by their path from the thread's name down: as a table, or as folded self times. */
#pragma once

#include "calls/listing.h"

/* Path 0 is above the threads' names. A parent comes before its children. */
struct call_path {
    uint32_t parent, depth;
    struct str name, object;
    uint64_t calls, self_ns;
};

struct stretch {
    uint64_t time_ns;
    uint32_t path;
};

typedef ARRAY(struct stretch) stretches;

/* Call call_paths_init(), and give `observer` to the pairing. */
struct call_paths {
    struct call_observer observer;
    const struct pairing *pairing;
    bool ordered;
    ARRAY(struct call_path) all;
    struct table children;
    struct interner roots;
    ARRAY(stretches) by_thread; /* if ordered */
};

/* With `ordered`, the folded stacks are in time order, one thread after another. */
void call_paths_init(struct call_paths *paths, const struct pairing *pairing, bool ordered);
void call_paths_deinit(struct call_paths *paths);

/* `separator` is NULL for aligned columns. */
void call_paths_print_graph(const struct call_paths *paths, struct tree_limits limits,
                            const char *separator, struct writer *out);
void call_paths_print_folded(const struct call_paths *paths, struct writer *out);
