/*
 * Puts the records of a file in time order.
 *
 * perf writes one ring after another, and a mark after each sweep over them all. A mark is not a
 * barrier: it only says that nothing older than the previous sweep is still to come. Without marks
 * everything waits for the end.
 */
#pragma once

#include "event/window.h"

struct ordered {
    uint64_t time_ns, sequence;
    const char *bytes;
    bool is_copy;
};

typedef ARRAY(struct ordered) ordered_records;

/* Set `events` and zero the rest. */
struct order {
    const struct event_list *events;
    ordered_records waiting;
    ordered_records due; /* in their final order, until there are enough for a window */
    record_window window;
    uint64_t next_sequence;
    uint64_t latest_ns, safe_ns;
};

/* `record` was decoded from `bytes`, which are copied unless `lasting`. */
void order_add(struct order *order, const struct record *record, struct str bytes, bool lasting);
MUST_CHECK bool order_end_round(struct order *order, struct record_sink *sink, struct error *error);
/* Gives the sink those that are due, however few. */
MUST_CHECK bool order_flush(struct order *order, struct record_sink *sink, struct error *error);
MUST_CHECK bool order_finish(struct order *order, struct record_sink *sink, struct error *error);
/* While none is due: the lowest lasting bytes that are still needed, or `otherwise`. */
const char *order_lowest_in_use(const struct order *order, const char *otherwise);
void order_deinit(struct order *order);
