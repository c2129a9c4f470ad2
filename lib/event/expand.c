#include "event/expand.h"

#include "base/arena.h"
#include "base/cursor.h"

#define WORD sizeof(uint64_t)
/* Samples that a BPF filter dropped on purpose. */
#define MISC_LOST_BY_FILTER (1 << 15)

struct held {
    uint64_t cookie;
    ARRAY(struct record) samples;
    struct arena bytes;
};

/* The values are running totals, so a sample's period is the growth since the one before. */
static bool deliver_member(struct expander *expander, const struct record *record, uint64_t id,
                           uint64_t value, struct error *error)
{
    uint64_t key = record->event->attr.inherit ? id ^ (uint64_t)record->tid << 32 : id;
    uint64_t before = table_get(&expander->counts, key).number;
    if (value < UINT64_MAX)
        table_put(&expander->counts, key, TABLE_NUMBER(value + 1));

    struct record member = *record;
    member.sample.member = event_list_find(expander->events, id);
    member.sample.period = value - (before ? before - 1 : 0);
    return !member.sample.member || !member.sample.period ||
           expander->next->take(expander->next, &member, error);
}

static bool deliver_sample(struct expander *expander, const struct record *record,
                           struct error *error)
{
    uint64_t format = record->event->attr.read_format;
    if (!record->sample.counters.len || !(format & PERF_FORMAT_ID))
        return expander->next->take(expander->next, record, error);

    struct cursor cursor = cursor_over(record->sample.counters);
    size_t times = (size_t)__builtin_popcountll(
        format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
    uint64_t first = cursor_u64(&cursor);
    cursor_array(&cursor, times, WORD);
    if (!(format & PERF_FORMAT_GROUP))
        return deliver_member(expander, record, cursor_u64(&cursor), first, error);
    while (cursor.rest.len) {
        uint64_t value = cursor_u64(&cursor);
        uint64_t id = cursor_u64(&cursor);
        cursor_array(&cursor, (format & PERF_FORMAT_LOST) != 0, WORD);
        if (!deliver_member(expander, record, id, value, error))
            return false;
    }
    return true;
}

static void destroy_held(struct held *held)
{
    array_deinit(&held->samples);
    arena_deinit(&held->bytes);
    free(held);
}

/* A chain that never came leaves its samples truncated. */
static bool deliver_held(struct expander *expander, struct held *held, struct str chain,
                         struct error *error)
{
    static const uint64_t missing = ADDRESS_TRUNCATED;
    bool ok = true;
    array_each (sample, &held->samples) {
        sample->sample.deferred_chain =
            chain.len ? chain : (struct str){(const char *)&missing, WORD};
        ok = ok && deliver_sample(expander, sample, error);
    }
    held->samples.count = 0;
    arena_deinit(&held->bytes);
    return ok;
}

static bool take_sample(struct expander *expander, const struct record *record, struct error *error)
{
    size_t depth = record->sample.chain.len / WORD;
    bool is_deferred =
        depth >= 2 && bytes_u64_at(record->sample.chain, depth - 2) == CONTEXT_USER_DEFERRED;
    if (!is_deferred)
        return deliver_sample(expander, record, error);

    uint64_t cookie = bytes_u64_at(record->sample.chain, depth - 1);
    struct held *held = table_get(&expander->deferred, (uint32_t)record->tid).pointer;
    if (!held)
        table_add(&expander->deferred, (uint32_t)record->tid,
                  TABLE_POINTER(held = memory_new(struct held)));
    if (held->cookie != cookie && !deliver_held(expander, held, STR(""), error))
        return false;
    held->cookie = cookie;

    struct record copy = *record;
    struct record_sample *sample = &copy.sample;
    struct str *parts[] = {&sample->counters, &sample->chain,     &sample->raw,
                           &sample->branches, &sample->registers, &sample->stack};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        *parts[i] = arena_copy(&held->bytes, *parts[i]);
    array_push(&held->samples, copy);
    return true;
}

static bool take_chain(struct expander *expander, const struct record *record, struct error *error)
{
    struct held *held = table_get(&expander->deferred, (uint32_t)record->tid).pointer;
    if (!held)
        return true;
    table_remove(&expander->deferred, (uint32_t)record->tid);
    bool ok = deliver_held(
        expander, held, held->cookie == record->deferred.cookie ? record->deferred.chain : STR(""),
        error);
    destroy_held(held);
    return ok;
}

static bool take_record(struct record_sink *sink, const struct record *record, struct error *error)
{
    struct expander *expander = (struct expander *)sink;
    if (record->time_ns > expander->last_time_ns)
        expander->last_time_ns = record->time_ns;
    if (record->type == PERF_RECORD_SAMPLE)
        return take_sample(expander, record, error);
    if (record->type == RECORD_CALLCHAIN_DEFERRED)
        return take_chain(expander, record, error);
    if (record->type == PERF_RECORD_LOST)
        expander->lost += record->lost;
    if (record->type == PERF_RECORD_LOST_SAMPLES && record->misc & MISC_LOST_BY_FILTER)
        return true;
    /* Unlike the kernel's own, perf's totals have no time. */
    if (record->type == PERF_RECORD_LOST_SAMPLES && !record->time_ns) {
        expander->lost_by_totals += record->lost;
        return true;
    }
    return expander->next->take(expander->next, record, error);
}

static bool pass_on(struct record_sink *sink, struct error *error)
{
    struct record_sink *next = ((struct expander *)sink)->next;
    return next->idle(next, error);
}

void expander_init(struct expander *expander, const struct event_list *events,
                   struct record_sink *next)
{
    *expander = (struct expander){.sink = {take_record, pass_on}, .next = next, .events = events};
}

bool expander_finish(struct expander *expander, struct error *error)
{
    table_each (slot, &expander->deferred)
        if (!deliver_held(expander, slot->value.pointer, STR(""), error))
            return false;
    struct record unreported = {.type = PERF_RECORD_LOST,
                                .cpu = -1,
                                .time_ns = expander->last_time_ns,
                                .lost = expander->lost_by_totals - expander->lost};
    return expander->lost_by_totals <= expander->lost ||
           expander->next->take(expander->next, &unreported, error);
}

void expander_deinit(struct expander *expander)
{
    table_each (slot, &expander->deferred)
        destroy_held(slot->value.pointer);
    table_deinit(&expander->deferred);
    table_deinit(&expander->counts);
}
