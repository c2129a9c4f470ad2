/* Items that leave in the order they came, linked by their member `later`. Zeroed is empty. */
#pragma once

#include <stddef.h>

#define FIFO(type)                                                                                 \
    struct {                                                                                       \
        type *first, *last;                                                                        \
    }

#define fifo_push(fifo, item)                                                                      \
    do {                                                                                           \
        (item)->later = NULL;                                                                      \
        *((fifo)->first ? &(fifo)->last->later : &(fifo)->first) = (item);                         \
        (fifo)->last = (item);                                                                     \
    } while (0)

/* It is not empty. */
#define fifo_drop_first(fifo) ((void)((fifo)->first = (fifo)->first->later))
