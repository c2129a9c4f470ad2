/* A message from the library, taken out of the shared memory and checked. */
#pragma once

#include "event/record.h"
#include "heap/shared.h"

/* The event that samples belong to. It is never opened. */
void heap_event_add(struct event_list *events, bool seeks_leaks, uint64_t interval);
/* The registers that they have, as in sample_regs_user. */
uint64_t heap_register_mask(void);

struct message {
    enum heap_message_kind kind;
    struct record record; /* of a greeting, only the thread and the time */
    struct heap_registers registers;
    uint64_t stack_depth;
    struct buffer held_stack, frames; /* for whoever reads them */
    char stack[];
};

/* NULL if the slot holds nonsense. It may be changing meanwhile. */
struct message *message_read(struct heap_header *header, const union heap_settings *settings,
                             size_t index, const struct event *event);
void message_destroy(struct message *message);
/* The memory that it takes. */
size_t message_size(const struct message *message);
