#include "event/order.h"

#include "base/scan.h"

/* Of the next record, this much is fetched early: its fields and the top of its stack copy. */
#define PREFETCH_SIZE 1536

void order_add(struct order *order, const struct record *record, struct str bytes, bool lasting)
{
    /* If only samples have times, sorting would put every mapping before them all. */
    uint64_t time_ns = record->event->attr.sample_id_all ? record->time_ns : 0;
    if (!lasting) {
        order->scratch.len = 0;
        record_add_compact(&order->scratch, record, bytes);
        bytes.ptr = memcpy(memory_resize(NULL, order->scratch.len, 1), order->scratch.bytes,
                           order->scratch.len);
    }
    array_push(&order->waiting,
               (struct ordered){time_ns, order->next_sequence++, bytes.ptr, !lasting});
    if (time_ns > order->latest_ns)
        order->latest_ns = time_ns;
}

static int by_time(const void *left, const void *right)
{
    const struct ordered *a = left;
    const struct ordered *b = right;
    return a->time_ns != b->time_ns ? THREE_WAY(a->time_ns, b->time_ns)
                                    : THREE_WAY(a->sequence, b->sequence);
}

static void release(const struct ordered *item)
{
    if (item->is_copy)
        free((char *)item->bytes);
}

static bool deliver_until(struct order *order, uint64_t until_ns, struct record_sink *sink,
                          struct error *error)
{
    array_sort(&order->waiting, by_time);
    struct ordered *items = order->waiting.items;
    size_t done = 0;
    bool ok = true;
    for (; ok && done < order->waiting.count && items[done].time_ns <= until_ns; done++) {
        struct perf_event_header header;
        struct record record;
        memcpy(&header, items[done].bytes, sizeof header);
        if (done + 1 < order->waiting.count)
            scan_prefetch(items[done + 1].bytes, PREFETCH_SIZE);
        if (!record_decode(&record, (struct str){items[done].bytes, header.size}, order->events))
            ok = sink->take(sink, &record, error);
        release(&items[done]);
    }
    order->waiting.count -= done;
    if (done)
        memmove(items, items + done, order->waiting.count * sizeof *items);
    return ok;
}

bool order_end_round(struct order *order, struct record_sink *sink, struct error *error)
{
    uint64_t until_ns = order->safe_ns;
    order->safe_ns = order->latest_ns;
    return deliver_until(order, until_ns, sink, error);
}

bool order_finish(struct order *order, struct record_sink *sink, struct error *error)
{
    return deliver_until(order, UINT64_MAX, sink, error);
}

const char *order_lowest_in_use(const struct order *order, const char *otherwise)
{
    array_each (item, &order->waiting)
        if (!item->is_copy && item->bytes < otherwise)
            otherwise = item->bytes;
    return otherwise;
}

void order_deinit(struct order *order)
{
    array_each (item, &order->waiting)
        release(item);
    array_deinit(&order->waiting);
    buffer_deinit(&order->scratch);
}
