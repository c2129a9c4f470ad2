#include "resolve/wait_chains.h"

#include "process/kernel_clock.h"

#include <sys/param.h>

/* A wait that has lasted this long is likely to go on. */
#define LONG_WAIT_NS (5 * NS_PER_MS)
/* Threads with no sample are read for this long in a burst, and then in a part of the time. */
#define LONGEST_BURST_NS (50 * NS_PER_MS)
enum {
    SHARE_OF_CPU = 5
};

/* A sample, and the bytes that it points to. */
struct unwoven_wait {
    struct record sample;
    char bytes[];
};

static void remake(struct wait_chains *chains, const struct record *sample,
                   const struct thread *thread)
{
    walker_walk(chains->walker, sample, thread->process, &chains->chain);
    if (chains->weaver)
        weaver_weave(chains->weaver, sample, thread->process, &chains->chain);
}

static struct str move_to(char **room, struct str bytes)
{
    struct str moved = {*room, bytes.len};
    if (bytes.len)
        *room = mempcpy(*room, bytes.ptr, bytes.len);
    return moved;
}

static struct unwoven_wait *keep_unwoven(const struct record *record)
{
    const struct record_sample *sample = &record->sample;
    struct unwoven_wait *unwoven = memory_resize(
        NULL, 1, sizeof *unwoven + sample->chain.len + sample->registers.len + sample->stack.len);
    char *room = unwoven->bytes;
    unwoven->sample = *record;
    struct record_sample *kept = &unwoven->sample.sample;
    *kept = (struct record_sample){.ip = sample->ip,
                                   .register_abi = sample->register_abi,
                                   .only_registers = sample->only_registers};
    kept->chain = move_to(&room, sample->chain);
    kept->registers = move_to(&room, sample->registers);
    kept->stack = move_to(&room, sample->stack);
    return unwoven;
}

static bool is_worth_reading_later(const struct record *sample, const struct chain *chain)
{
    return chain->interpreted == INTERPRETED_MISSING && chain->why_missing != HELD_FORBIDDEN &&
           sample->sample.stack.len && chain->stack_used <= sample->sample.stack.len;
}

void wait_chains_begin(struct wait_chains *chains, const struct record *sample,
                       const struct thread *thread, const struct chain *chain)
{
    free(table_get(&chains->unwoven, (uint32_t)sample->tid).pointer);
    table_remove(&chains->unwoven, (uint32_t)sample->tid);
    struct chain alone = *chain;
    if (is_worth_reading_later(sample, chain)) {
        table_add(&chains->unwoven, (uint32_t)sample->tid, TABLE_POINTER(keep_unwoven(sample)));
        /* If a reading made no sense, the reason may be that it came too late. */
        alone.why_missing = HELD_LATE;
    } else if (chain->stack_used > sample->sample.stack.len ||
               chain->interpreted == INTERPRETED_WOVEN) {
        struct record copy_alone = *sample;
        copy_alone.sample.held_stack.len = copy_alone.sample.interpreted_frames.len = 0;
        copy_alone.sample.beyond_copy = NULL;
        copy_alone.sample.interpreted = HELD_LATE;
        remake(chains, &copy_alone, thread);
        alone = chains->chain;
    } else {
        waits_begin(chains->waits, sample, chain);
        return;
    }
    alone.held = HELD_LATE;
    waits_begin(chains->waits, sample, &alone);
    waits_add_reading(chains->waits, sample->tid, chain,
                      (struct time_span){sample->time_ns, sample->sample.read_at_ns});
}

/* The record's time is when the reading of its thread began. Leaves the result in `chain`. */
static void finish_reading(struct wait_chains *chains, struct record *record,
                           const struct thread *thread)
{
    if (!chains->reader)
        chains->reader = stack_reader_create(&chains->interpreters);
    stack_reader_add_frames(chains->reader, record, &chains->frames);
    remake(chains, record, thread);
}

static void add_reading(struct wait_chains *chains, const struct record *record)
{
    waits_add_reading(chains->waits, record->tid, &chains->chain,
                      (struct time_span){record->time_ns, record->sample.read_at_ns});
}

static void weave_late(struct wait_chains *chains, struct record *record)
{
    const struct thread *thread = tasks_find_thread(chains->tasks, record->tid);
    if (!thread || !waits_is_in_wait_of(chains->waits, record))
        return;
    record->time_ns = kernel_clock_now_ns();
    finish_reading(chains, record, thread);
    if (chains->chain.interpreted == INTERPRETED_WOVEN)
        add_reading(chains, record);
}

static void weave_long_waits(struct wait_chains *chains, uint64_t time_ns)
{
    struct table brief = {0};
    table_each (slot, &chains->unwoven) {
        struct unwoven_wait *unwoven = slot->value.pointer;
        if (unwoven->sample.time_ns + LONG_WAIT_NS > time_ns) {
            table_add(&brief, slot->key, slot->value);
            continue;
        }
        weave_late(chains, &unwoven->sample);
        free(unwoven);
    }
    table_deinit(&chains->unwoven);
    chains->unwoven = brief;
}

static void read_thread(struct wait_chains *chains, const struct unread_thread *unread)
{
    const struct thread *thread = tasks_find_thread(chains->tasks, unread->tid);
    struct record record;
    enum blocked_reading outcome =
        thread ? blocked_reader_read(&chains->blocked, unread->pid, unread->tid,
                                     kernel_clock_now_ns(), &record)
               : BLOCKED_GONE;
    chains->waits->totals.reading_was_forbidden |= outcome == BLOCKED_FORBIDDEN;
    if (outcome != BLOCKED_READ)
        return;
    finish_reading(chains, &record, thread);
    /* It may have mapped that code since the latest record, so it is given a moment. */
    if (!chains->chain.has_missed || unread->need_ns > LONG_WAIT_NS)
        add_reading(chains, &record);
}

static int neediest_first(const void *a, const void *b)
{
    return array_compare_keys(b, a);
}

/*
 * Where the kernel takes samples, the brief waits are left to it. Otherwise a thread is read even
 * if it is not known to be blocked now, since the wait that is known of is likely to be over.
 */
static void read_unsampled_waits(struct wait_chains *chains, uint64_t time_ns)
{
    const uint64_t credit_ns = SHARE_OF_CPU * LONGEST_BURST_NS;
    uint64_t began_ns = kernel_clock_now_ns();
    uint64_t paid_until_ns = MAX(chains->paid_until_ns, began_ns);
    if (paid_until_ns > began_ns + credit_ns)
        return;
    waits_list_unread(chains->waits, time_ns, chains->waits->event->unsupported ? 0 : LONG_WAIT_NS,
                      &chains->unread);
    array_sort(&chains->unread, neediest_first);
    array_each (unread, &chains->unread) {
        read_thread(chains, unread);
        uint64_t now_ns = kernel_clock_now_ns();
        if (paid_until_ns + SHARE_OF_CPU * (now_ns - began_ns) > now_ns + credit_ns + LONG_WAIT_NS)
            break;
    }
    /* Longer than a burst, it was loading unwind tables, or was kept from running. */
    chains->paid_until_ns =
        paid_until_ns + SHARE_OF_CPU * MIN(kernel_clock_now_ns() - began_ns, LONGEST_BURST_NS);
}

void wait_chains_catch_up(struct wait_chains *chains, uint64_t time_ns)
{
    weave_long_waits(chains, time_ns);
    read_unsampled_waits(chains, time_ns);
}

void wait_chains_deinit(struct wait_chains *chains)
{
    stack_reader_destroy(chains->reader);
    blocked_reader_deinit(&chains->blocked);
    table_each (slot, &chains->unwoven)
        free(slot->value.pointer);
    table_deinit(&chains->unwoven);
    array_deinit(&chains->unread);
    array_deinit(&chains->chain.locations);
    buffer_deinit(&chains->frames);
}
