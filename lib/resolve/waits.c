#include "resolve/waits.h"

struct wait {
    bool in_progress;
    struct record sample;
    char comm[COMM_SIZE];
    struct chain chain;
};

static void forget_chain(struct wait *wait)
{
    array_each (location, &wait->chain.locations)
        object_release(location->object);
    wait->chain.locations.count = 0;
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
    wait->chain.has_callers = chain->has_callers;
    wait->chain.end = chain->end;
    forget_chain(wait);
    array_each (location, &chain->locations) {
        object_hold(location->object);
        array_push(&wait->chain.locations, *location);
    }
}

static bool end_wait(struct waits *waits, struct wait *wait, uint64_t time_ns, struct error *error)
{
    bool counts = wait->in_progress && time_ns > wait->sample.time_ns;
    wait->in_progress = false;
    wait->sample.sample.period = time_ns - wait->sample.time_ns;
    wait->sample.time_ns = time_ns;
    return !counts || waits->emit(waits->context, &wait->sample, wait->comm, &wait->chain, error);
}

static void destroy_wait(struct wait *wait)
{
    forget_chain(wait);
    array_deinit(&wait->chain.locations);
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
