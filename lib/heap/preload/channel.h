/* The library's end of the shared memory. Nothing here takes a lock or can be cancelled. */
#pragma once

#include "heap/shared.h"

#pragma GCC visibility push(hidden)

extern struct channel {
    struct heap_header *header; /* NULL unless it is open */
    union heap_settings settings;
} channel;

/* False if there is no recording that this process could be part of. */
bool channel_open(void);

/* Sets the message's thread. NULL if no slot is free. */
struct heap_message *channel_take_slot(int32_t pid, int32_t tid, size_t *index);
void channel_return_slot(size_t index);
/* With `waits`, returns when prec has read the message, or has taken too long. */
void channel_send(size_t index, int32_t tid, bool waits);

#pragma GCC visibility pop
