/*
 * The length of each of a thread's waits and runs is known, but only some have a stack. The time of
 * the others is owed, and is paid out with later samples, so that a thread's samples add up to its
 * life, and each stack has its true share but for chance.
 *
 * A wait's time goes only to waits of the same class, those within a factor of two of its length.
 * So a rare long wait is never put down to the stack of the many brief ones, nor the other way.
 */
#pragma once

#include "resolve/chain.h"

struct wait_class {
    unsigned bits; /* that its lengths have */
    bool is_preempted;
    uint64_t owed_ns, owed_since_ns;
    struct kept_chain last; /* of its latest wait that had one */
};

/* Zeroed is nothing. */
struct owed_time {
    ARRAY(struct wait_class) classes;
    uint64_t running_ns;
    uint64_t preempted_ns; /* that no class has a stack for; it is paid with the running time */
};

/* Valid until the next call. */
struct wait_class *owed_time_class(struct owed_time *owed, uint64_t length_ns, bool is_preempted);
uint64_t owed_time_blocked_ns(const struct owed_time *owed);
/* A chain with kernel frames that ends in the frames of this one, which has none; or NULL. */
const struct chain *owed_time_find_fuller(const struct owed_time *owed, const struct chain *chain);
void owed_time_deinit(struct owed_time *owed);

void wait_class_owe(struct wait_class *class, uint64_t owed_ns, uint64_t time_ns);
/*
 * What a wait of this length takes beyond its own. One that was found by looking at a random moment
 * takes all. One that the kernel sampled as it began was no likelier for being longer, so it takes
 * a part in proportion to its length.
 */
uint64_t wait_class_pay(struct wait_class *class, uint64_t length_ns, bool was_found_waiting);

/* Takes at most that much running time, and returns it with its share of the preempted. */
uint64_t owed_time_pay_running(struct owed_time *owed, uint64_t most_ns);
