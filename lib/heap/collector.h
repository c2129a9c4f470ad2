/*
 * A thread that empties the slots into a bounded queue, in time order. Where a sampled thread
 * waits, it first reads the rest of its stack and its interpreted frames.
 */
#pragma once

#include "heap/handover.h"
#include "heap/message.h"
#include "process/held_reads.h"
#include "runtime/stack_reader.h"

/* All that this points to must outlive the collector. */
struct collector_options {
    struct heap_handover *handover;
    const struct event *event;
    struct held_reads *held_reads; /* NULL if stacks are limited to the copy */
    struct stack_reader_options interpreters;
    int wake_fd; /* an eventfd, written when the queue should be emptied */
};

struct collector *collector_start(const struct collector_options *options, struct error *error);
void collector_destroy(struct collector *collector);

/* The next message that was sent by then, by the kernel's clock, for the caller to destroy; or
 * NULL.
 */
struct message *collector_take(struct collector *collector, uint64_t until_ns);
/* Of slots that held nonsense, or whose threads died in the middle of writing. */
uint64_t collector_count_spoilt(const struct collector *collector);
