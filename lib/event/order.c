#include "event/order.h"

#include "base/scan.h"

#include <sys/param.h>

/* Of the next record, this much is fetched early: its fields and the top of its stack copy. */
#define PREFETCH_SIZE 1536

void order_add(struct order *order, const struct record *record, struct str bytes, bool lasting)
{
    /* If only samples have times, sorting would put every mapping before them all. */
    uint64_t time_ns = record->event->attr.sample_id_all ? record->time_ns : 0;
    if (!lasting) {
        char *copy = memory_resize(NULL, record_compact_size(record, bytes), 1);
        record_copy_compact(copy, record, bytes);
        bytes.ptr = copy;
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

static void make_due_until(struct order *order, uint64_t until_ns)
{
    array_sort(&order->waiting, by_time);
    struct ordered *items = order->waiting.items;
    size_t count = array_upper_bound(&order->waiting, until_ns);
    array_append(&order->due, items, count);
    order->waiting.count -= count;
    if (count)
        memmove(items, items + count, order->waiting.count * sizeof *items);
}

static void fill_window(struct order *order, size_t first, size_t end)
{
    for (const struct ordered *item = order->due.items + first; first < end; first++, item++) {
        struct perf_event_header header;
        memcpy(&header, item->bytes, sizeof header);
        if (first + 1 < order->due.count)
            scan_prefetch(item[1].bytes, PREFETCH_SIZE);
        order->window.count += !record_decode(
            window_next(&order->window), (struct str){item->bytes, header.size}, order->events);
    }
}

bool order_flush(struct order *order, struct record_sink *sink, struct error *error)
{
    bool ok = true;
    for (size_t first = 0, end; first < order->due.count;) {
        end = MIN(first + window_size_for(sink), order->due.count);
        if (ok)
            fill_window(order, first, end);
        ok = ok && window_deliver(&order->window, sink, error);
        while (first < end)
            release(&order->due.items[first++]);
    }
    order->due.count = 0;
    return ok;
}

bool order_end_round(struct order *order, struct record_sink *sink, struct error *error)
{
    make_due_until(order, order->safe_ns);
    order->safe_ns = order->latest_ns;
    return 2 * order->due.count < window_size_for(sink) || order_flush(order, sink, error);
}

bool order_finish(struct order *order, struct record_sink *sink, struct error *error)
{
    make_due_until(order, UINT64_MAX);
    return order_flush(order, sink, error);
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
    array_each (item, &order->due)
        release(item);
    array_deinit(&order->waiting);
    array_deinit(&order->due);
    array_deinit(&order->window);
}
