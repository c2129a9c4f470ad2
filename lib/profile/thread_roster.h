/*
 * The threads that a timeline tells apart, numbered in order of first appearance.
 *
 * A thread is known by its ids, or by its name if it has no tid, and has the name that it had last.
 * One that is dismissed counts among the other threads from then on. It never gets a number again,
 * since under that it would seem to have been idle before.
 */
#pragma once

#include "base/buffer.h"
#include "base/table.h"
#include "profile/timeline.h"

enum {
    ROSTER_OTHERS = 0 /* the number that stands for all who have none of their own */
};

struct roster_entry {
    uint64_t key;
    struct timeline_thread thread; /* its name is in `name` */
    struct buffer name;
};

struct thread_roster {
    ARRAY(struct roster_entry) entries; /* by number */
    struct table numbers;               /* by key */
    uint8_t *dismissed;                 /* a bit for each hash of a key; NULL until one is */
};

void thread_roster_init(struct thread_roster *roster);
void thread_roster_deinit(struct thread_roster *roster);

/* Adds the thread if it is new. `serial` tells apart those that have neither a name nor a tid. */
uint32_t thread_roster_number(struct thread_roster *roster, const struct timeline_thread *thread,
                              uint64_t serial);
/*
 * Dismisses all but the `busiest` by `weights` and the `newest`. Returns each thread's new number
 * by its old one, which the caller frees.
 */
uint32_t *thread_roster_thin(struct thread_roster *roster, const uint64_t *weights, size_t busiest,
                             size_t newest);
