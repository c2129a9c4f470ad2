#include "resolve/wakings.h"

#include "base/cursor.h"
#include "process/proc.h"
#include "samples/sample.h"

/* No record tells when such a thread is renamed, or exits. */
#define OUTSIDERS_TRUSTED_NS NS_PER_S

static void forget_outsiders(struct wakings *wakings)
{
    table_each (slot, &wakings->outsiders)
        free(slot->value.pointer);
    table_deinit(&wakings->outsiders);
}

/* NULL on failure. */
static const char *name_outsider(struct wakings *wakings, const struct record *sample,
                                 struct error *error)
{
    if (sample->time_ns > wakings->outsiders_since_ns + OUTSIDERS_TRUSTED_NS) {
        forget_outsiders(wakings);
        wakings->outsiders_since_ns = sample->time_ns;
    }
    char *name = table_get(&wakings->outsiders, (uint32_t)sample->tid).pointer;
    if (name)
        return name;
    SCOPED_BUFFER(comm);
    bool is_known = wakings->tasks->is_live && proc_read_comm(sample->tid, &comm);
    name = str_dup(is_known ? buffer_str(&comm) : STR(NAME_UNKNOWN));
    table_add(&wakings->outsiders, (uint32_t)sample->tid, TABLE_POINTER(name));
    struct record named = *sample;
    named.type = PERF_RECORD_COMM;
    named.misc = PERF_RECORD_MISC_USER;
    named.task = (struct record_task){.comm = str_from(name)};
    return !wakings->keep || wakings->keep(wakings->context, &named, NULL, error) ? name : NULL;
}

static void walk_kernel_part(struct wakings *wakings, struct record sample)
{
    struct str *chain = &sample.sample.chain;
    size_t depth = 0;
    while (depth < chain->len / sizeof(uint64_t) &&
           bytes_u64_at(*chain, depth) != PERF_CONTEXT_USER)
        depth++;
    chain->len = depth * sizeof(uint64_t);
    sample.sample.registers.len = 0;
    walker_walk(wakings->walker, &sample, tasks_thread(wakings->tasks, 0, 0)->process,
                &wakings->chain);
}

static void walk(struct wakings *wakings, const struct record *sample, const struct thread *thread)
{
    if (!thread || wakers_is_in_hardirq(wakings->wakers, sample)) {
        walk_kernel_part(wakings, *sample);
        return;
    }
    walker_walk(wakings->walker, sample, thread->process, &wakings->chain);
    if (wakings->weaver)
        weaver_weave(wakings->weaver, sample, thread->process, &wakings->chain);
}

bool wakings_take(struct wakings *wakings, const struct record *record, struct error *error)
{
    struct record sample = *record;
    if (sample.event->is_auxiliary && !sample.event->ends_wait) {
        wakers_learn_id(wakings->wakers, &sample);
        return true;
    }
    if (wakings->wakers->is_in_namespace)
        wakers_translate(wakings->wakers, &sample);
    int32_t woken = wakers_find_woken(wakings->wakers, &sample);
    const struct thread *sleeper = woken > 0 ? tasks_find_thread(wakings->tasks, woken) : NULL;
    if (!sleeper || sleeper->has_exited)
        return true;

    /* An idle CPU is number 0, and so is any thread outside our pid namespace. */
    const struct thread *thread =
        sample.tid > 0 ? tasks_find_thread(wakings->tasks, sample.tid) : NULL;
    /* One that is followed has a sample of its own, with its whole stack, until it exits. */
    if (sample.event->is_auxiliary && thread && !thread->has_exited)
        return true;
    sample.event = wakings->event;
    const char *comm = thread ? thread->comm : NAME_UNKNOWN;
    if (!thread && sample.tid > 0 && !(comm = name_outsider(wakings, &sample, error)))
        return false;
    walk(wakings, &sample, thread);
    wakers_add(wakings->wakers, woken, &sample, comm, &wakings->chain);
    return !wakings->keep || wakings->keep(wakings->context, &sample, &wakings->chain, error);
}

void wakings_deinit(struct wakings *wakings)
{
    forget_outsiders(wakings);
    array_deinit(&wakings->chain.locations);
}
