#include "resolve/waits.h"

struct wait {
    bool in_progress;
    struct record sample;
    char comm[COMM_SIZE];
    struct chain chain, fallback;
    uint64_t fallback_until_ns;
};

static void forget_chain(struct chain *kept)
{
    array_each (location, &kept->locations)
        object_release(location->object);
    kept->locations.count = 0;
}

static void keep_chain(struct chain *kept, const struct chain *chain)
{
    forget_chain(kept);
    kept->has_callers = chain->has_callers;
    kept->end = chain->end;
    kept->held = chain->held;
    kept->interpreted = chain->interpreted;
    kept->why_missing = chain->why_missing;
    array_each (location, &chain->locations) {
        object_hold(location->object);
        array_push(&kept->locations, *location);
    }
}

void waits_begin(struct waits *waits, const struct record *sample, const char *comm,
                 const struct chain *chain)
{
    /* An idle CPU is not waiting for anything. */
    if (sample->tid <= 0)
        return;
    struct wait *wait = table_get(&waits->by_thread, (uint32_t)sample->tid).pointer;
    if (!wait)
        table_add(&waits->by_thread, (uint32_t)sample->tid,
                  TABLE_POINTER(wait = memory_new(struct wait)));
    wait->in_progress = true;
    wait->sample = *sample;
    wait->sample.sample = (struct record_sample){.ip = sample->sample.ip};
    memcpy(wait->comm, comm, COMM_SIZE);
    keep_chain(&wait->chain, chain);
    forget_chain(&wait->fallback);
    wait->fallback_until_ns = 0;
}

void waits_set_fallback(struct waits *waits, const struct record *sample, const struct chain *chain)
{
    struct wait *wait = table_get(&waits->by_thread, (uint32_t)sample->tid).pointer;
    if (!wait)
        return;
    keep_chain(&wait->fallback, chain);
    wait->fallback.held = HELD_LATE;
    wait->fallback_until_ns = sample->sample.read_at_ns;
}

void waits_improve(struct waits *waits, const struct record *sample, const struct chain *chain)
{
    struct wait *wait = table_get(&waits->by_thread, (uint32_t)sample->tid).pointer;
    keep_chain(&wait->fallback, &wait->chain);
    wait->fallback.why_missing = HELD_LATE;
    keep_chain(&wait->chain, chain);
    wait->fallback_until_ns = sample->sample.read_at_ns;
}

bool waits_is_waiting(const struct waits *waits, int32_t tid)
{
    const struct wait *wait = table_get(&waits->by_thread, (uint32_t)tid).pointer;
    return wait && wait->in_progress;
}

static bool end_wait(struct waits *waits, struct wait *wait, uint64_t time_ns, struct error *error)
{
    bool counts = wait->in_progress && time_ns > wait->sample.time_ns;
    wait->in_progress = false;
    wait->sample.sample.period = time_ns - wait->sample.time_ns;
    wait->sample.time_ns = time_ns;
    const struct chain *chain = time_ns < wait->fallback_until_ns ? &wait->fallback : &wait->chain;
    return !counts || waits->emit(waits->context, &wait->sample, wait->comm, chain, error);
}

bool waits_split(struct waits *waits, uint64_t time_ns, struct error *error)
{
    table_each (slot, &waits->by_thread) {
        struct wait *wait = slot->value.pointer;
        if (!wait->in_progress || wait->sample.time_ns >= time_ns)
            continue;
        if (!end_wait(waits, wait, time_ns, error))
            return false;
        wait->in_progress = true;
    }
    return true;
}

static void destroy_wait(struct wait *wait)
{
    forget_chain(&wait->chain);
    forget_chain(&wait->fallback);
    array_deinit(&wait->chain.locations);
    array_deinit(&wait->fallback.locations);
    free(wait);
}

bool waits_update(struct waits *waits, const struct record *record, struct error *error)
{
    if (record->type == RECORD_STOPPED) {
        table_each (slot, &waits->by_thread)
            if (!end_wait(waits, slot->value.pointer, record->time_ns, error))
                return false;
        return true;
    }
    struct wait *wait = table_get(&waits->by_thread, (uint32_t)record->tid).pointer;
    if (!wait)
        return true;
    bool is_switch =
        record->type == PERF_RECORD_SWITCH || record->type == PERF_RECORD_SWITCH_CPU_WIDE;
    if (is_switch && !(record->misc & PERF_RECORD_MISC_SWITCH_OUT))
        return end_wait(waits, wait, record->time_ns, error);
    if (is_switch && record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT &&
        !waits->include_preemption)
        wait->in_progress = false;
    /* It is running, so the record of its waking was lost, and counted as such. */
    if (record->type == PERF_RECORD_SAMPLE)
        wait->in_progress = false;
    if (record->type == PERF_RECORD_EXIT) {
        table_remove(&waits->by_thread, (uint32_t)record->tid);
        destroy_wait(wait);
    }
    return true;
}

void waits_deinit(struct waits *waits)
{
    table_each (slot, &waits->by_thread)
        destroy_wait(slot->value.pointer);
    table_deinit(&waits->by_thread);
}
