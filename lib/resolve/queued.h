/*
 * What passes from the thread that unwinds to the thread that names: no stack bytes, only places.
 */
#pragma once

#include "event/event.h"
#include "process/tasks.h"
#include "resolve/chain.h"

/* Followed by its locations, then its raw data, padded so that the next is aligned. */
struct queued {
    const struct event *event; /* NULL for a loss, of `period` samples */
    const struct object *kernel;
    uint64_t time_ns, period;
    int32_t pid, tid, cpu;
    uint32_t location_count, raw_size;
    uint8_t end; /* enum walk_end */
    bool has_callers;
    char comm[COMM_SIZE];
    struct location locations[];
};

static inline struct str queued_raw(const struct queued *queued)
{
    return (struct str){(const char *)(queued->locations + queued->location_count),
                        queued->raw_size};
}

static inline size_t queued_padding(size_t raw_size)
{
    return -raw_size % _Alignof(struct queued);
}

static inline size_t queued_size(const struct queued *queued)
{
    return (size_t)(str_end(queued_raw(queued)) - (const char *)queued) +
           queued_padding(queued->raw_size);
}

#define queued_each(queued, batch)                                                                 \
    for (const struct queued *queued = (const void *)(batch).ptr;                                  \
         (const char *)queued != str_end(batch);                                                   \
         queued = (const void *)((const char *)queued + queued_size(queued)))
