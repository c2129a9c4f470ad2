/* The kernel's ring buffers, one for each CPU, and their merging into time order. */
#pragma once

#include "event/record.h"
#include "live/target.h"

struct rings_options {
    const task_ids *cpus;
    size_t size; /* of each; a power of two */
    size_t
        smallest_size; /* they are halved down to this, until the locked memory limit allows them */
    bool wakes_at_once; /* for every record, and not only when a ring is filling up */
    bool hides_losses;  /* what does not fit is not missed, so LOST records are left out */
    const struct perf_event_attr *prototype; /* says which clock the events will use */
    unsigned workers;                        /* the most that may share the copying of a drain */
};

struct rings *rings_create(const struct rings_options *options, struct error *error);
void rings_destroy(struct rings *rings);

/* Sends an event's records to the ring of its CPU. */
MUST_CHECK bool rings_connect(struct rings *rings, int fd, int cpu, struct error *error);

/*
 * Sleeps until a ring wakes us or one of the descriptors, which may be -1, is readable; false if
 * the time passed first. Any thread may.
 */
bool rings_wait(const struct rings *rings, int wake_fd, int other_fd, uint64_t timeout_ns);
/*
 * The same, without being woken by the rings: it sleeps only as long as one takes to fill up at
 * that rate, and then looks. The kernel wakes all who wait on a ring at each signal that it sends
 * for a sample, and that costs more than all else that the thread does.
 */
bool rings_wait_by_rate(const struct rings *rings, uint64_t bytes_a_second, int wake_fd,
                        int other_fd, uint64_t timeout_ns);
/* While they are paused, the kernel writes nothing to them, and counts that as lost. */
void rings_pause(struct rings *rings, bool pause);
bool rings_are_empty(const struct rings *rings);
/*
 * Moves the records stamped up to `until_ns` to `out`, compacted and in time order. The records in
 * `others` are merged with them.
 */
void rings_drain(struct rings *rings, const struct event_list *events, uint64_t until_ns,
                 struct str others, struct buffer *out);

/*
 * Since the last call: the time in which some ring had no room for a record of a task or mapping.
 * Its end is 0 if there was none. The kernel's own word of a loss comes only with the next record,
 * which may be never, and does not say what was lost.
 */
struct time_span rings_take_full_span(struct rings *rings);
/* The CPU of a ring that may have overflowed, with no record since to report it; or -1. */
int rings_take_silent_overflow(struct rings *rings);
/* Whether this user could lock rings of twice the size in place of these. */
bool rings_could_be_larger(const struct rings *rings);

/*
 * A look at the records that come into one ring, which takes none. Any thread may have one. If the
 * ring is drained and filled again meanwhile, what it gives is nonsense, though within bounds.
 */
struct ring_peek {
    const struct rings *rings;
    const struct ring *ring;
    uint64_t position, end;
    struct buffer unwrapped;
};

void ring_peek_init(struct ring_peek *peek, const struct rings *rings, int cpu);
void ring_peek_deinit(struct ring_peek *peek);
/* Moves on to the records that have come since the last call. */
void ring_peek_begin(struct ring_peek *peek);
/* Valid until the next call, and empty after the last. */
struct str ring_peek_next(struct ring_peek *peek);
