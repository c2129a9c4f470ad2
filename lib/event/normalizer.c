#include "event/normalizer.h"

#include "base/arena.h"
#include "base/cursor.h"

#define WORD_SIZE sizeof(uint64_t)
/* Samples that a BPF filter dropped on purpose. */
#define MISC_LOST_BY_FILTER (1 << 15)

struct waiting_samples {
    uint64_t cookie;
    ARRAY(struct record) samples;
    struct arena bytes;
};

/* The values are running totals, so a sample's period is the growth since the one before. */
static bool deliver_member(struct normalizer *normalizer, const struct record *record, uint64_t id,
                           uint64_t value, struct error *error)
{
    uint64_t key = record->event->attr.inherit ? id ^ (uint64_t)record->tid << 32 : id;
    uint64_t before = table_get(&normalizer->last_values, key).number;
    if (value < UINT64_MAX)
        table_put(&normalizer->last_values, key, TABLE_NUMBER(value + 1));

    struct record member = *record;
    member.sample.member = event_list_find(normalizer->events, id);
    member.sample.period = value - (before ? before - 1 : 0);
    return !member.sample.member || !member.sample.period ||
           normalizer->next->take(normalizer->next, &member, error);
}

static bool deliver_sample(struct normalizer *normalizer, const struct record *record,
                           struct error *error)
{
    uint64_t format = record->event->attr.read_format;
    if (!record->sample.counters.len || !(format & PERF_FORMAT_ID))
        return normalizer->next->take(normalizer->next, record, error);

    struct cursor cursor = cursor_over(record->sample.counters);
    size_t times = (size_t)__builtin_popcountll(
        format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
    uint64_t first = cursor_u64(&cursor);
    cursor_array(&cursor, times, WORD_SIZE);
    if (!(format & PERF_FORMAT_GROUP))
        return deliver_member(normalizer, record, cursor_u64(&cursor), first, error);
    while (cursor.rest.len) {
        uint64_t value = cursor_u64(&cursor);
        uint64_t id = cursor_u64(&cursor);
        cursor_array(&cursor, (format & PERF_FORMAT_LOST) != 0, WORD_SIZE);
        if (!deliver_member(normalizer, record, id, value, error))
            return false;
    }
    return true;
}

static void destroy_waiting(struct waiting_samples *waiting)
{
    array_deinit(&waiting->samples);
    arena_deinit(&waiting->bytes);
    free(waiting);
}

/* An empty `chain` means that the user chain never came; the samples are then marked truncated. */
static bool deliver_waiting(struct normalizer *normalizer, struct waiting_samples *waiting,
                            struct str chain, struct error *error)
{
    static const uint64_t missing = ADDRESS_TRUNCATED;
    bool ok = true;
    array_each (sample, &waiting->samples) {
        sample->sample.deferred_chain =
            chain.len ? chain : (struct str){(const char *)&missing, WORD_SIZE};
        ok = ok && deliver_sample(normalizer, sample, error);
    }
    waiting->samples.count = 0;
    arena_deinit(&waiting->bytes);
    return ok;
}

static bool take_sample(struct normalizer *normalizer, const struct record *record,
                        struct error *error)
{
    size_t depth = record->sample.chain.len / WORD_SIZE;
    bool is_deferred =
        depth >= 2 && bytes_u64_at(record->sample.chain, depth - 2) == CONTEXT_USER_DEFERRED;
    if (!is_deferred)
        return deliver_sample(normalizer, record, error);

    uint64_t cookie = bytes_u64_at(record->sample.chain, depth - 1);
    struct waiting_samples *waiting =
        table_get(&normalizer->deferred, (uint32_t)record->tid).pointer;
    if (!waiting)
        table_add(&normalizer->deferred, (uint32_t)record->tid,
                  TABLE_POINTER(waiting = memory_new(struct waiting_samples)));
    if (waiting->cookie != cookie && !deliver_waiting(normalizer, waiting, STR(""), error))
        return false;
    waiting->cookie = cookie;

    struct record copy = *record;
    struct record_sample *sample = &copy.sample;
    struct str *parts[] = {&sample->counters, &sample->chain,     &sample->raw,
                           &sample->branches, &sample->registers, &sample->stack};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        *parts[i] = arena_copy(&waiting->bytes, *parts[i]);
    array_push(&waiting->samples, copy);
    return true;
}

static bool take_deferred_chain(struct normalizer *normalizer, const struct record *record,
                                struct error *error)
{
    struct waiting_samples *waiting =
        table_get(&normalizer->deferred, (uint32_t)record->tid).pointer;
    if (!waiting)
        return true;
    table_remove(&normalizer->deferred, (uint32_t)record->tid);
    bool ok = deliver_waiting(
        normalizer, waiting,
        waiting->cookie == record->deferred.cookie ? record->deferred.chain : STR(""), error);
    destroy_waiting(waiting);
    return ok;
}

static bool take_record(struct record_sink *sink, const struct record *record, struct error *error)
{
    struct normalizer *normalizer = (struct normalizer *)sink;
    if (record->time_ns > normalizer->last_time_ns)
        normalizer->last_time_ns = record->time_ns;
    if (record->type == PERF_RECORD_SAMPLE)
        return take_sample(normalizer, record, error);
    if (record->type == RECORD_CALLCHAIN_DEFERRED)
        return take_deferred_chain(normalizer, record, error);
    if (record->type == PERF_RECORD_LOST)
        normalizer->lost += record->lost;
    if (record->type == PERF_RECORD_LOST_SAMPLES && record->misc & MISC_LOST_BY_FILTER)
        return true;
    /* With no time, it is the total that perf adds at the end, and repeats the kernel's reports. */
    if (record->type == PERF_RECORD_LOST_SAMPLES && !record->time_ns) {
        normalizer->lost_in_closing_totals += record->lost;
        return true;
    }
    return normalizer->next->take(normalizer->next, record, error);
}

static bool forward_idle(struct record_sink *sink, struct error *error)
{
    struct record_sink *next = ((struct normalizer *)sink)->next;
    return next->idle(next, error);
}

static void forward_window(struct record_sink *sink, const struct record *records, size_t count)
{
    struct record_sink *next = ((struct normalizer *)sink)->next;
    next->foresee(next, records, count);
}

void normalizer_init(struct normalizer *normalizer, const struct event_list *events,
                     struct record_sink *next)
{
    *normalizer =
        (struct normalizer){.sink = {take_record, forward_idle}, .next = next, .events = events};
    normalizer->sink.foresee = next->foresee ? forward_window : NULL;
}

bool normalizer_finish(struct normalizer *normalizer, struct error *error)
{
    table_each (slot, &normalizer->deferred)
        if (!deliver_waiting(normalizer, slot->value.pointer, STR(""), error))
            return false;
    struct record unreported = {.type = PERF_RECORD_LOST,
                                .cpu = -1,
                                .time_ns = normalizer->last_time_ns,
                                .lost = normalizer->lost_in_closing_totals - normalizer->lost};
    return normalizer->lost_in_closing_totals <= normalizer->lost ||
           normalizer->next->take(normalizer->next, &unreported, error);
}

void normalizer_deinit(struct normalizer *normalizer)
{
    table_each (slot, &normalizer->deferred)
        destroy_waiting(slot->value.pointer);
    table_deinit(&normalizer->deferred);
    table_deinit(&normalizer->last_values);
}
