#include "process/repair.h"

#include "base/fifo.h"
#include "process/jit_files.h"
#include "process/proc.h"
#include "process/snapshot.h"

#include <stdio.h>
#include <sys/param.h>

/* Most misses are the junk that frame pointers lead to, so the pause doubles after each reading. */
#define FIRST_PAUSE_NS (100 * NS_PER_MS)
/* This often, a process that is being sampled is read anyway, to drop what it has unmapped. */
#define LONGEST_PAUSE_NS (60 * NS_PER_S)
/* And so is one whose mappings have doubled, and grown by this many. */
enum {
    NOTABLE_GROWTH = 256
};
/* The last page boundary, which is above [vsyscall] too. */
#define END_OF_ADDRESSES (UINT64_MAX << 12)

/* A snapshot whose time has not come. */
struct pending {
    struct pending *later;
    struct snapshot snapshot;
    struct address_space space; /* as the snapshot has it */
};

struct repair {
    struct tasks *tasks;
    struct record_sink *sink;
    struct record template; /* has the event and the time for the records that are made */
    FIFO(struct pending) pending;

    uint64_t next_loss_start_ns, next_loss_end_ns; /* told of, but not yet reached; or 0 */
    uint64_t loss_end_ns;                          /* of the latest that has been reached */
    bool must_find_exited;
};

struct repair *repair_create(struct tasks *tasks, struct record_sink *sink)
{
    struct repair *repair = memory_new(struct repair);
    repair->tasks = tasks;
    repair->sink = sink;
    return repair;
}

static void drop_first_pending(struct repair *repair)
{
    struct pending *pending = repair->pending.first;
    fifo_drop_first(&repair->pending);
    snapshot_deinit(&pending->snapshot);
    address_space_deinit(&pending->space);
    free(pending);
}

void repair_destroy(struct repair *repair)
{
    while (repair && repair->pending.first)
        drop_first_pending(repair);
    free(repair);
}

static struct pending *take_snapshot(struct repair *repair, struct process *process,
                                     bool with_threads)
{
    struct pending *pending = memory_new(struct pending);
    snapshot_init(&pending->snapshot, process->pid, with_threads);
    array_each (map, &pending->snapshot.code)
        if (!jit_files_is_dump(map->path))
            address_space_map(&pending->space, tasks_mapping_for(repair->tasks, process, map, 0));
    fifo_push(&repair->pending, pending);
    process->repair.read_at_ns = pending->snapshot.time_ns;
    process->repair.mappings_when_read = process->space.count;
    return pending;
}

static struct record make_record(const struct repair *repair, uint32_t type,
                                 const struct thread *thread)
{
    struct record record = repair->template;
    record.type = type;
    record.pid = thread->process->pid;
    record.tid = thread->tid;
    return record;
}

static bool send_map(struct repair *repair, const struct process *process, struct record_map map,
                     struct error *error)
{
    struct record record = make_record(repair, PERF_RECORD_MMAP2, process->threads);
    record.map = map;
    return repair->sink->take(repair->sink, &record, error);
}

static bool send_unmap(struct repair *repair, const struct process *process, uint64_t start,
                       uint64_t end, struct error *error)
{
    struct record_map map = {start, end - start, .is_code = true, .path = STR(PATH_OF_UNMAPPED)};
    return send_map(repair, process, map, error);
}

static bool send_comm(struct repair *repair, const struct thread *thread, const char *comm,
                      struct error *error)
{
    struct record record = make_record(repair, PERF_RECORD_COMM, thread);
    record.task.comm = str_from(comm);
    return strcmp(thread->comm, comm) == 0 || repair->sink->take(repair->sink, &record, error);
}

/* A deleted library cannot be opened again without privilege, and then its inode has to serve. */
static bool is_same_object(const struct object *known, const struct object *seen)
{
    if (known == seen || !known || !seen)
        return known == seen;
    if (seen->state == OBJECT_OPEN)
        return known->state == OBJECT_OPEN &&
               build_id_equal(&known->identity.build_id, &seen->identity.build_id);
    uint64_t inode = known->state == OBJECT_OPEN ? known->files[FOR_UNWINDING]->stamp.inode
                                                 : known->identity.inode;
    return inode == seen->identity.inode;
}

static bool is_same_code(const struct mapping *known, const struct mapping *seen)
{
    return is_same_object(known->object, seen->object) &&
           (!known->object || known->file_offset - known->start == seen->file_offset - seen->start);
}

typedef bool mapping_test(const struct mapping *known, struct pending *pending);

/* After a loss. The kernel joins and splits mappings, so one may be several in the snapshot. */
static bool is_confirmed(const struct mapping *known, struct pending *pending)
{
    for (uint64_t at = known->start; at < known->end;) {
        const struct mapping *seen = address_space_find(&pending->space, at);
        if (!seen || !is_same_code(known, seen))
            return false;
        at = seen->end;
    }
    return true;
}

/*
 * Otherwise the records know more than /proc: the file that has since been deleted, or that the
 * anonymous memory was copied from, as when a program moves its text to huge pages.
 */
static bool is_not_refuted(const struct mapping *known, struct pending *pending)
{
    const struct mapping *seen = address_space_from(&pending->space, known->start);
    return seen && seen->start < known->end &&
           (!seen->object || seen->object->state != OBJECT_OPEN || is_same_code(known, seen));
}

static bool unmap_unless(mapping_test *is_kept, struct repair *repair, struct process *process,
                         struct pending *pending, struct error *error)
{
    const struct mapping *known;
    for (uint64_t at = 0; (known = address_space_from(&process->space, at));) {
        at = known->end;
        if (!is_kept(known, pending) &&
            !send_unmap(repair, process, known->start, known->end, error))
            return false;
    }
    return true;
}

static bool covers(struct address_space *space, uint64_t start, uint64_t end)
{
    for (const struct mapping *mapping; start < end; start = mapping->end)
        if (!(mapping = address_space_find(space, start)))
            return false;
    return true;
}

static bool map_missing(struct repair *repair, struct process *process,
                        const struct snapshot *snapshot, struct error *error)
{
    array_each (map, &snapshot->code)
        if (!covers(&process->space, map->start, map->start + map->size) &&
            !send_map(repair, process, *map, error))
            return false;
    return true;
}

static bool update_threads(struct repair *repair, struct process *process,
                           const struct snapshot *snapshot, struct error *error)
{
    struct table living = {0};
    bool ok = true;
    array_each (seen, &snapshot->threads) {
        struct thread *thread = tasks_thread(repair->tasks, process->pid, seen->tid);
        thread->is_announced = true;
        table_put(&living, (uint32_t)seen->tid, TABLE_NUMBER(true));
        ok = ok && send_comm(repair, thread, seen->comm, error);
    }
    for (const struct thread *thread = process->threads; thread; thread = thread->next_sibling) {
        struct record exit = make_record(repair, PERF_RECORD_EXIT, thread);
        if (!thread->has_exited && !table_get(&living, (uint32_t)thread->tid).number)
            ok = ok && repair->sink->take(repair->sink, &exit, error);
    }
    table_deinit(&living);
    return ok;
}

static bool apply(struct repair *repair, struct pending *pending, struct error *error)
{
    const struct snapshot *snapshot = &pending->snapshot;
    struct process *process = tasks_find_process(repair->tasks, snapshot->pid);
    if (!process || !process->living_threads)
        return true;
    if ((snapshot->is_gone || snapshot->threads.count) &&
        !update_threads(repair, process, snapshot, error))
        return false;
    if (!snapshot->maps.len)
        return true;
    if (!unmap_unless(is_not_refuted, repair, process, pending, error))
        return false;
    size_t confirmed = process->space.count;
    if (!map_missing(repair, process, snapshot, error))
        return false;
    /* The reading was of use, so the next miss may well be a real one too. */
    if (process->space.count != confirmed)
        process->repair.pause_after_miss_ns = FIRST_PAUSE_NS;
    process->repair.mappings_when_read = process->space.count;
    return true;
}

/* The lowest file that is mapped is the program. */
static bool has_same_image(const struct process *process, struct pending *pending)
{
    const struct mapping *known = address_space_from(&process->space, 0);
    while (known && (!known->object || known->object->kind != OBJECT_FILE))
        known = address_space_from(&process->space, known->end);
    return known ? is_confirmed(known, pending) : !process->space.count;
}

static bool forget_image(struct repair *repair, const struct process *process, struct error *error)
{
    const struct thread *thread = process->threads; /* a process goes with its last thread */
    do {
        char unknown[COMM_SIZE];
        snprintf(unknown, sizeof unknown, ":%d", thread->tid);
        if (!thread->has_exited && !send_comm(repair, thread, unknown, error))
            return false;
    } while ((thread = thread->next_sibling));
    return send_unmap(repair, process, 0, END_OF_ADDRESSES, error);
}

static bool check_after_loss(struct repair *repair, int32_t pid, struct error *error)
{
    struct process *process = pid > 0 ? tasks_find_process(repair->tasks, pid) : NULL;
    if (!process || process->repair.trusted_since_ns >= repair->loss_end_ns)
        return true;
    struct pending *pending = take_snapshot(repair, process, true);
    process->repair.trusted_since_ns = pending->snapshot.time_ns;
    return has_same_image(process, pending)
               ? unmap_unless(is_confirmed, repair, process, pending, error)
               : forget_image(repair, process, error);
}

/* A process whose EXIT was lost is never heard of again, and would be kept for ever. */
static void find_exited_processes(struct repair *repair)
{
    repair->must_find_exited = false;
    table_each (slot, &repair->tasks->processes) {
        struct process *process = slot->value.pointer;
        if (process->pid > 0 && process->living_threads && !proc_exists(process->pid))
            take_snapshot(repair, process, false);
    }
}

static void follow_losses(struct repair *repair, const struct record *record)
{
    if (record->type == RECORD_TASKS_LOST) {
        if (!repair->next_loss_end_ns || record->lost_span.start_ns < repair->next_loss_start_ns)
            repair->next_loss_start_ns = record->lost_span.start_ns;
        repair->next_loss_end_ns = MAX(repair->next_loss_end_ns, record->lost_span.end_ns);
    }
    if (repair->next_loss_end_ns && record->time_ns >= repair->next_loss_start_ns) {
        repair->loss_end_ns = repair->next_loss_end_ns;
        repair->next_loss_end_ns = 0;
        repair->must_find_exited = true;
    }
    if (repair->must_find_exited && record->time_ns >= repair->loss_end_ns)
        find_exited_processes(repair);
}

static void prepare_for_mapping(struct repair *repair, const struct record *record)
{
    struct process *process =
        record->pid > 0 ? tasks_find_process(repair->tasks, record->pid) : NULL;
    if (!process || !record->time_ns)
        return;
    struct repair_state *state = &process->repair;
    /* The record that displaced this mapping may be among those lost. */
    if (record->time_ns < repair->loss_end_ns)
        state->trusted_since_ns = MIN(state->trusted_since_ns, record->time_ns);
    if (process->space.count >= 2 * state->mappings_when_read + NOTABLE_GROWTH &&
        record->time_ns >= state->read_at_ns)
        take_snapshot(repair, process, false);
}

bool repair_prepare_for(struct repair *repair, const struct record *record, struct error *error)
{
    repair->template = (struct record){
        .misc = PERF_RECORD_MISC_USER, .event = record->event, .time_ns = record->time_ns};
    follow_losses(repair, record);
    for (struct pending *first;
         (first = repair->pending.first) && first->snapshot.time_ns <= record->time_ns;
         drop_first_pending(repair))
        if (!apply(repair, first, error))
            return false;

    switch (record->type) {
    case PERF_RECORD_SAMPLE:
        return !repair->loss_end_ns || check_after_loss(repair, record->pid, error);
    case PERF_RECORD_FORK:
        /* The parent is more likely to be there still than the child will be. */
        return check_after_loss(repair, record->task.parent_pid, error);
    case PERF_RECORD_MMAP2:
        prepare_for_mapping(repair, record);
        return true;
    default:
        return true;
    }
}

void repair_after_sample(struct repair *repair, const struct thread *thread, uint64_t time_ns,
                         bool has_missed)
{
    struct process *process = thread->process;
    struct repair_state *state = &process->repair;
    if (process->pid <= 0 || thread->has_exited || time_ns < state->read_at_ns)
        return;
    bool is_incomplete = has_missed || !thread->is_announced;
    uint64_t pause_ns = is_incomplete ? state->pause_after_miss_ns : LONGEST_PAUSE_NS;
    if (!state->read_at_ns)
        state->read_at_ns = time_ns;
    if (time_ns - state->read_at_ns < pause_ns)
        return;
    if (is_incomplete)
        state->pause_after_miss_ns = MIN(MAX(2 * pause_ns, FIRST_PAUSE_NS), LONGEST_PAUSE_NS);
    take_snapshot(repair, process, !thread->is_announced);
}
