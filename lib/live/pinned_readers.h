/*
 * A thread for each CPU, which a sample on that CPU wakes. By running there it holds the sampled
 * thread still while it reads what process/held_reads.h asks for, and any interpreted frames. This
 * takes no privilege beyond the right to read the memory, and stops nothing by ptrace.
 *
 * The threads are started when reads are first wanted, and samples wake them only while they are.
 * Each takes at most a quarter of its CPU.
 */
#pragma once

#include "live/rings.h"
#include "pmu/descriptors.h"
#include "process/held_reads.h"
#include "runtime/stack_reader.h"

/* All that this points to must outlive the readers. */
struct pinned_readers_options {
    struct held_reads *reads; /* NULL if stacks are limited to the copy */
    struct stack_reader_options interpreters;
    const struct target *target;
    const struct event_list *events;
    const struct descriptors *descriptors;
    const struct rings *rings;
    const struct rings *wait_rings; /* may be NULL */
    const task_ids *cpus;
    int wake_fd; /* an eventfd, written when the rings should be drained */
};

/* NULL if no event's samples could have a held read. */
struct pinned_readers *pinned_readers_create(const struct pinned_readers_options *options);
void pinned_readers_destroy(struct pinned_readers *readers);

/*
 * For the thread that drains the rings, before it does. Looks at a few new samples, and starts or
 * stops the reading. True if the unwinder should see them soon, as only it can tell what they need.
 */
bool pinned_readers_glance(struct pinned_readers *readers);
/* Whether samples wake them. */
bool pinned_readers_are_on(const struct pinned_readers *readers);
/*
 * For the same thread. The samples of a paused ring would still wake the readers. Returns how long
 * it last took them to make such a change.
 */
uint64_t pinned_readers_mute_waits(struct pinned_readers *readers, bool mute);
/*
 * For the thread that goes through the records in order. Gives the sample what was read for it,
 * which is valid until pinned_readers_release().
 */
void pinned_readers_join(struct pinned_readers *readers, struct record *sample);
void pinned_readers_release(struct pinned_readers *readers);
