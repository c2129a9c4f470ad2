#include "resolve/wait_chains.h"

#include "process/kernel_clock.h"

/* A wait that has lasted this long is likely to go on. */
#define LONG_WAIT_NS (5 * NS_PER_MS)

/* A sample, and the bytes that it points to. */
struct unread_wait {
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

static struct unread_wait *keep_unread(const struct record *record)
{
    const struct record_sample *sample = &record->sample;
    struct unread_wait *unread = memory_resize(
        NULL, 1, sizeof *unread + sample->chain.len + sample->registers.len + sample->stack.len);
    char *room = unread->bytes;
    unread->sample = *record;
    struct record_sample *kept = &unread->sample.sample;
    *kept = (struct record_sample){.ip = sample->ip,
                                   .register_abi = sample->register_abi,
                                   .only_pc_and_sp = sample->only_pc_and_sp};
    kept->chain = move_to(&room, sample->chain);
    kept->registers = move_to(&room, sample->registers);
    kept->stack = move_to(&room, sample->stack);
    return unread;
}

static bool is_worth_reading_later(const struct record *sample, const struct chain *chain)
{
    return chain->interpreted == INTERPRETED_MISSING && chain->why_missing != HELD_FORBIDDEN &&
           sample->sample.stack.len && chain->stack_used <= sample->sample.stack.len;
}

void wait_chains_begin(struct wait_chains *chains, const struct record *sample,
                       const struct thread *thread, const struct chain *chain)
{
    waits_begin(chains->waits, sample, thread->comm, chain);
    free(table_get(&chains->unread, (uint32_t)sample->tid).pointer);
    table_remove(&chains->unread, (uint32_t)sample->tid);
    if (is_worth_reading_later(sample, chain))
        table_add(&chains->unread, (uint32_t)sample->tid, TABLE_POINTER(keep_unread(sample)));
    if (chain->stack_used <= sample->sample.stack.len && chain->interpreted != INTERPRETED_WOVEN) {
        /* If a reading made no sense, the reason may be that it came too late. */
        struct chain late = *chain;
        late.why_missing = HELD_LATE;
        if (is_worth_reading_later(sample, chain))
            waits_set_fallback(chains->waits, sample, &late);
        return;
    }
    struct record copy_alone = *sample;
    copy_alone.sample.held_stack.len = copy_alone.sample.interpreted_frames.len = 0;
    copy_alone.sample.interpreted = HELD_LATE;
    remake(chains, &copy_alone, thread);
    waits_set_fallback(chains->waits, sample, &chains->chain);
}

static void read_late(struct wait_chains *chains, struct record *record)
{
    const struct thread *thread = tasks_find_thread(chains->tasks, record->tid);
    if (!thread || !waits_is_waiting(chains->waits, record->tid))
        return;
    if (!chains->reader)
        chains->reader = stack_reader_create(&chains->interpreters);
    record->time_ns = kernel_clock_now_ns();
    record->sample.interpreted = stack_reader_read(chains->reader, record, &chains->frames);
    record->sample.interpreted_frames = buffer_str(&chains->frames);
    record->sample.read_at_ns = kernel_clock_now_ns();
    remake(chains, record, thread);
    if (chains->chain.interpreted == INTERPRETED_WOVEN)
        waits_improve(chains->waits, record, &chains->chain);
}

void wait_chains_catch_up(struct wait_chains *chains, uint64_t time_ns)
{
    struct table brief = {0};
    table_each (slot, &chains->unread) {
        struct unread_wait *unread = slot->value.pointer;
        if (unread->sample.time_ns + LONG_WAIT_NS > time_ns) {
            table_add(&brief, slot->key, slot->value);
            continue;
        }
        read_late(chains, &unread->sample);
        free(unread);
    }
    table_deinit(&chains->unread);
    chains->unread = brief;
}

void wait_chains_deinit(struct wait_chains *chains)
{
    stack_reader_destroy(chains->reader);
    table_each (slot, &chains->unread)
        free(slot->value.pointer);
    table_deinit(&chains->unread);
    array_deinit(&chains->chain.locations);
    buffer_deinit(&chains->frames);
}
