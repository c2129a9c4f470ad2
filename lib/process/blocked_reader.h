/*
 * Makes up a sample of a blocked thread from /proc and its memory, without stopping it. That takes
 * no privilege beyond the right to read the memory. It has no kernel frames, and of the registers
 * only a few: the others are not to be had without ptrace, which would disturb the thread.
 */
#pragma once

#include "event/record.h"
#include "process/held_reads.h"

/* Set the first two and zero the rest. */
struct blocked_reader {
    const struct event *event;
    struct held_reads *held_reads; /* NULL if stacks are limited to the size of a copy */
    struct buffer text, registers, stack, held_stack, chain;
};

enum blocked_reading {
    BLOCKED_READ,
    BLOCKED_NOT, /* it is running, or ready to */
    BLOCKED_GONE,
    BLOCKED_FORBIDDEN,
};

/*
 * The sample's bytes are valid until the next call. The thread may wake meanwhile, so it is true
 * only if later records show that it did not.
 */
enum blocked_reading blocked_reader_read(struct blocked_reader *reader, int32_t pid, int32_t tid,
                                         uint64_t time_ns, struct record *sample);
void blocked_reader_deinit(struct blocked_reader *reader);
