#include "resolve/leaks.h"

#include "process/restate.h"

#include <stdio.h>
#include <sys/param.h>

#define SMALLEST_PAGE (4 * KIB)
enum {
    FEWEST_TO_SWEEP = 1024
};

/* Where blocks were allocated. Most share one with many others. */
struct origin {
    size_t references;
    uint64_t hash;
    const struct event *event;
    char comm[COMM_SIZE];
    struct kept_chain kept;
};

struct block {
    uint64_t time_ns, weight, ip;
    int32_t tid, cpu;
    struct block_claim claim;
    struct origin *origin;
};

static uint64_t hash_origin(const char *comm, const struct chain *chain)
{
    uint64_t hash = hash_str(str_from(comm));
    array_each (location, &chain->locations) {
        const uint64_t parts[] = {(uintptr_t)location->object, location->offset, location->address};
        hash = hash_continue(hash, parts, sizeof parts);
    }
    const uint64_t outcomes[] = {chain->end, chain->held, chain->interpreted, chain->why_missing};
    return hash_continue(hash, outcomes, sizeof outcomes);
}

static struct origin *hold_origin(struct leaks *leaks, const struct event *event, const char *comm,
                                  const struct chain *chain)
{
    uint64_t hash = hash_origin(comm, chain);
    struct origin *origin = table_get(&leaks->origins, hash).pointer;
    if (!origin) {
        origin = memory_new(struct origin);
        *origin = (struct origin){.hash = hash, .event = event};
        snprintf(origin->comm, sizeof origin->comm, "%s", comm);
        array_reserve(&origin->kept.chain.locations, chain->locations.count);
        kept_chain_set(&origin->kept, chain);
        table_add(&leaks->origins, hash, TABLE_POINTER(origin));
    }
    origin->references++;
    return origin;
}

static void destroy_block(struct leaks *leaks, struct block *block)
{
    struct origin *origin = block->origin;
    free(block);
    leaks->count--;
    if (--origin->references)
        return;
    table_remove(&leaks->origins, origin->hash);
    kept_chain_deinit(&origin->kept);
    free(origin);
}

static void forget_freed(struct leaks *leaks, struct table *blocks)
{
    struct table held = {0};
    table_each (slot, blocks) {
        struct block *block = slot->value.pointer;
        if (block_claim_holds(block->claim))
            table_add(&held, slot->key, slot->value);
        else
            destroy_block(leaks, block);
    }
    table_deinit(blocks);
    *blocks = held;
}

static void sweep(struct leaks *leaks)
{
    table_each (slot, &leaks->by_process)
        forget_freed(leaks, slot->value.pointer);
    leaks->count_after_sweep = leaks->count;
}

void leaks_add(struct leaks *leaks, const struct record *sample, const char *comm,
               const struct chain *chain)
{
    struct table *blocks = table_get(&leaks->by_process, (uint32_t)sample->pid).pointer;
    if (!blocks)
        table_add(&leaks->by_process, (uint32_t)sample->pid,
                  TABLE_POINTER(blocks = memory_new(struct table)));
    struct block *block = memory_new(struct block);
    *block = (struct block){.time_ns = sample->time_ns,
                            .weight = sample->sample.period,
                            .ip = sample->sample.ip,
                            .tid = sample->tid,
                            .cpu = sample->cpu,
                            .claim = sample->sample.claim,
                            .origin = hold_origin(leaks, sample->event, comm, chain)};
    /* An earlier block with this claim has been freed, even if the key is the same again. */
    struct block *earlier = table_get(blocks, (uintptr_t)block->claim.word).pointer;
    table_put(blocks, (uintptr_t)block->claim.word, TABLE_POINTER(block));
    leaks->count++;
    if (earlier)
        destroy_block(leaks, earlier);
    if (leaks->count > 2 * leaks->count_after_sweep + FEWEST_TO_SWEEP)
        sweep(leaks);
}

static bool restate(struct leaks *leaks, const struct record *sample, struct record record,
                    struct error *error)
{
    record.misc = PERF_RECORD_MISC_USER;
    record.event = sample->event;
    record.pid = sample->pid;
    record.tid = sample->tid;
    record.cpu = sample->cpu;
    record.time_ns = sample->time_ns;
    return leaks->restated->take(leaks->restated, &record, error);
}

/* A recording has only addresses, and another plug-in may have been loaded at them since. */
static bool restate_code(struct leaks *leaks, const struct record *sample,
                         const struct chain *chain, struct error *error)
{
    struct process *process = tasks_find_thread(leaks->tasks, sample->tid)->process;
    array_each (location, &chain->locations) {
        const struct mapping *now = address_space_find(&process->space, location->address);
        if (!location_is_in(location, OBJECT_FILE) ||
            (now && now->object == location->object &&
             location->address - now->start + now->file_offset == location->offset))
            continue;
        uint64_t in_page = location->address % SMALLEST_PAGE, start = location->address - in_page;
        struct mapping page = {start, start + SMALLEST_PAGE, location->offset - in_page,
                               location->object};
        if (!restate(leaks, sample,
                     (struct record){PERF_RECORD_MMAP2, .map = restate_mapping(&page)}, error))
            return false;
    }
    return true;
}

static bool emit(struct leaks *leaks, int32_t pid, const struct block *block, struct error *error)
{
    const struct origin *origin = block->origin;
    const struct thread *holder_of_tid = tasks_find_thread(leaks->tasks, block->tid);
    struct record sample = {.type = PERF_RECORD_SAMPLE,
                            .misc = PERF_RECORD_MISC_USER,
                            .event = origin->event,
                            .pid = pid,
                            .tid = holder_of_tid && holder_of_tid->process->pid != pid ? pid
                                                                                       : block->tid,
                            .cpu = block->cpu,
                            .time_ns = leaks->latest_ns,
                            .sample = {block->ip, block->weight}};
    bool has_thread = tasks_find_thread(leaks->tasks, sample.tid);
    struct record named = {PERF_RECORD_COMM, .task.comm = str_from(origin->comm)};
    struct record exited = {PERF_RECORD_EXIT, .task = {pid, pid}};
    return (has_thread || restate(leaks, &sample, named, error)) &&
           restate_code(leaks, &sample, &origin->kept.chain, error) &&
           leaks->emit(leaks->context, &sample, origin->comm, &origin->kept.chain, error) &&
           (has_thread || restate(leaks, &sample, exited, error));
}

static void forget_process(struct leaks *leaks, struct table *blocks)
{
    table_each (slot, blocks)
        destroy_block(leaks, slot->value.pointer);
    table_deinit(blocks);
    free(blocks);
}

/* In the order in which they were allocated. Their claims are free for others afterwards. */
static bool emit_process(struct leaks *leaks, int32_t pid, const struct table *blocks,
                         struct error *error)
{
    ARRAY(struct block) held = {0};
    table_each (slot, blocks) {
        const struct block *block = slot->value.pointer;
        if (block_claim_holds(block->claim)) {
            array_push(&held, *block);
            *block->claim.word = 0;
        }
    }
    array_sort(&held, array_compare_keys);
    bool ok = true;
    array_each (block, &held)
        ok = ok && emit(leaks, pid, block, error);
    array_deinit(&held);
    return ok;
}

static bool ends_program(const struct leaks *leaks, const struct record *record)
{
    if (record->type == PERF_RECORD_COMM)
        return record->misc & PERF_RECORD_MISC_COMM_EXEC;
    const struct thread *thread =
        record->type == PERF_RECORD_EXIT ? tasks_find_thread(leaks->tasks, record->tid) : NULL;
    return thread && !thread->has_exited && thread->process->living_threads == 1;
}

bool leaks_update(struct leaks *leaks, const struct record *record, struct error *error)
{
    leaks->latest_ns = MAX(leaks->latest_ns, record->time_ns);
    struct table *blocks = table_get(&leaks->by_process, (uint32_t)record->pid).pointer;
    if (!blocks || !ends_program(leaks, record))
        return true;
    table_remove(&leaks->by_process, (uint32_t)record->pid);
    bool ok = emit_process(leaks, record->pid, blocks, error);
    forget_process(leaks, blocks);
    leaks->count_after_sweep = MIN(leaks->count_after_sweep, leaks->count);
    return ok;
}

bool leaks_finish(struct leaks *leaks, struct error *error)
{
    table_each (slot, &leaks->by_process)
        if (!emit_process(leaks, (int32_t)slot->key, slot->value.pointer, error))
            return false;
    return true;
}

void leaks_deinit(struct leaks *leaks)
{
    table_each (slot, &leaks->by_process)
        forget_process(leaks, slot->value.pointer);
    table_deinit(&leaks->by_process);
    table_deinit(&leaks->origins);
}
