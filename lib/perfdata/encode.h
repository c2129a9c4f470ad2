/* The inverse of record_decode(), for the types of record that prec -o stores. */
#pragma once

#include "event/record.h"

/* The attr that describes what record_encode() writes for a live event. */
struct perf_event_attr encoded_attr(const struct event *event, bool with_id);

/* Appends the record, or nothing if its type is not stored. An event's id is its index plus one. */
void record_encode(struct buffer *out, const struct record *record,
                   const struct perf_event_attr *attr, uint64_t id);
