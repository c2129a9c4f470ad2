#include "built_in.h"
#if HAS_INTEL_PT

#include "itrace/itrace.h"

#include "itrace/call_stack.h"
#include "itrace/gaps.h"
#include "itrace/instructions.h"

#include <sys/param.h>

/* More than any machine has CPUs. Each takes a window and its packets. */
enum {
    MOST_STREAMS = 8192
};

struct followed_thread {
    struct call_stack stack;
    uint64_t branches_left_out;
};

/* One stream, which is decoded a step ahead of the records. */
struct lane {
    struct flow_code code;
    struct itrace *itrace;
    struct flow *flow; /* NULL once it has ended */
    struct step step;  /* the next */
    int32_t cpu, pid, tid;
};

struct itrace {
    struct record_sink sink;
    struct itrace_options options;
    struct perfdata_reader *reader;
    const char *name;
    struct auxtrace trace;
    struct trace_setup setup;
    struct event_list events;
    const struct event *branches, *instructions; /* NULL if not asked for */
    struct instructions *instruction_cache;
    ARRAY(struct lane) lanes;
    struct table threads; /* by tid */
    struct buffer chain;
    struct gaps gaps;
    bool has_met_kernel;

    struct record_sink *next;
    struct known_code code;
};

static struct followed_thread *thread_of(struct itrace *itrace, int32_t tid)
{
    struct followed_thread *thread = table_get(&itrace->threads, (uint32_t)tid).pointer;
    if (!thread)
        table_add(&itrace->threads, (uint32_t)tid,
                  TABLE_POINTER(thread = memory_new(struct followed_thread)));
    return thread;
}

static void destroy_thread(struct followed_thread *thread)
{
    if (thread)
        call_stack_deinit(&thread->stack);
    free(thread);
}

/* Of the lane's thread. NULL if nothing is mapped there. */
static struct object *find_object(const struct lane *lane, uint64_t address, struct str *code)
{
    struct tasks *tasks = lane->itrace->code.tasks;
    struct process *process = tasks_find_process(tasks, lane->pid);
    const struct mapping *mapping = process ? address_space_find(&process->space, address) : NULL;
    struct object *object = mapping ? tasks_object(tasks, process, mapping) : NULL;
    *code = STR("");
    if (object && object->state == OBJECT_OPEN && object->files[FOR_UNWINDING])
        *code = str_head(str_skip(elf_file_bytes(object->files[FOR_UNWINDING]),
                                  address - mapping->start + mapping->file_offset),
                         mapping->end - address);
    return object;
}

static struct str find_code(struct flow_code *code, uint64_t address)
{
    struct str bytes;
    find_object((struct lane *)code, address, &bytes);
    return bytes;
}

static struct record make_record(const struct lane *lane, uint32_t type, const struct event *event)
{
    return (struct record){.type = type,
                           .misc = PERF_RECORD_MISC_USER,
                           .event = event,
                           .pid = lane->pid,
                           .tid = lane->tid,
                           .cpu = lane->cpu,
                           .time_ns = lane->step.time_ns,
                           .sample = {.ip = lane->step.from, .period = 1}};
}

static bool send_gap(struct itrace *itrace, const struct lane *lane, struct error *error)
{
    struct str code;
    struct record record = make_record(lane, RECORD_TRACE_GAP, itrace->setup.event);
    record.gap = (struct record_gap){lane->step.from, lane->step.gap, !itrace->options.errors};
    gaps_add(&itrace->gaps, lane->step.gap, find_object(lane, lane->step.from, &code));
    call_stack_restart(&thread_of(itrace, lane->tid)->stack, false);
    return itrace->next->take(itrace->next, &record, error);
}

static bool send_instruction(struct itrace *itrace, const struct lane *lane, struct error *error)
{
    struct record record = make_record(lane, PERF_RECORD_SAMPLE, itrace->instructions);
    record.sample.period = lane->step.period;
    record.sample.traced = (struct record_branch){
        .target = lane->step.to, .flags = lane->step.flags | lane->step.untaken_flags};
    itrace->chain.len = 0;
    if (itrace->options.stack_depth)
        call_stack_add_chain(&thread_of(itrace, lane->tid)->stack, lane->step.from,
                             itrace->options.stack_depth, &itrace->chain);
    record.sample.chain = buffer_str(&itrace->chain);
    return itrace->next->take(itrace->next, &record, error);
}

static bool send_branch(struct itrace *itrace, const struct lane *lane, struct error *error)
{
    const struct step *step = &lane->step;
    struct followed_thread *thread = thread_of(itrace, lane->tid);
    if (itrace->options.stack_depth)
        call_stack_follow(&thread->stack, step, &itrace->code,
                          tasks_find_process(itrace->code.tasks, lane->pid));
    if (!(step->flags & itrace->options.branches)) {
        thread->branches_left_out++;
        return true;
    }
    struct record record = make_record(lane, PERF_RECORD_SAMPLE, itrace->branches);
    record.sample.traced = (struct record_branch){step->to, thread->branches_left_out, step->flags};
    thread->branches_left_out = 0;
    return itrace->next->take(itrace->next, &record, error);
}

/* Sends the lane's step, and decodes the next. */
static bool advance(struct itrace *itrace, struct lane *lane, struct error *error)
{
    const struct step *step = &lane->step;
    if (lane->pid < 0) {
        const struct thread *thread = tasks_find_thread(itrace->code.tasks, lane->tid);
        lane->pid = thread ? thread->process->pid : -1;
    }
    if ((step->gap && !send_gap(itrace, lane, error)) ||
        (step->period && !send_instruction(itrace, lane, error)) ||
        (step->flags && !send_branch(itrace, lane, error)))
        return false;
    uint64_t time_ns = step->time_ns;
    if (!flow_next(lane->flow, &lane->code, &lane->step)) {
        itrace->has_met_kernel |= flow_has_met_kernel(lane->flow);
        flow_destroy(lane->flow);
        lane->flow = NULL;
    }
    lane->step.time_ns = MAX(step->time_ns, time_ns);
    return true;
}

/* Sends the steps of all lanes up to that time, inclusive. */
static bool advance_all(struct itrace *itrace, uint64_t until_ns, struct error *error)
{
    for (;;) {
        struct lane *first = NULL;
        uint64_t second_ns = until_ns;
        array_each (lane, &itrace->lanes) {
            if (!lane->flow || lane->step.time_ns > second_ns)
                continue;
            if (first)
                second_ns = MAX(first->step.time_ns, lane->step.time_ns);
            if (!first || lane->step.time_ns < first->step.time_ns)
                first = lane;
        }
        if (!first)
            return true;
        while (first->flow && first->step.time_ns <= second_ns)
            if (!advance(itrace, first, error))
                return false;
    }
}

static bool finish_thread(struct itrace *itrace, int32_t tid, struct error *error)
{
    array_each (lane, &itrace->lanes)
        while (lane->flow && lane->tid == tid)
            if (!advance(itrace, lane, error))
                return false;
    return true;
}

static void put_on_cpu(struct itrace *itrace, int32_t cpu, int32_t pid, int32_t tid)
{
    array_each (lane, &itrace->lanes) {
        if (lane->cpu == cpu && cpu >= 0) {
            lane->pid = pid;
            lane->tid = tid;
        }
    }
}

/* A new process goes on with its parent's calls. A new thread or program starts with none. */
static void start_stack(struct itrace *itrace, const struct record *record)
{
    struct call_stack *stack = &thread_of(itrace, record->tid)->stack;
    /* perf makes up such records, with no time, for the threads that it finds running. */
    call_stack_restart(stack, record->type == PERF_RECORD_COMM || record->time_ns);
    if (record->type != PERF_RECORD_FORK || record->pid == record->task.parent_pid)
        return;
    const struct call_stack *parent = &thread_of(itrace, record->task.parent_tid)->stack;
    stack->is_whole = parent->is_whole;
    array_each (address, &parent->returns)
        array_push(&stack->returns, *address);
}

static void follow_tasks(struct itrace *itrace, const struct record *record)
{
    bool is_out = record->misc & PERF_RECORD_MISC_SWITCH_OUT;
    if (record->type == PERF_RECORD_ITRACE_START || (record_is_switch(record->type) && !is_out)) {
        put_on_cpu(itrace, record->cpu, record->pid, record->tid);
    } else if (record->type == PERF_RECORD_SWITCH_CPU_WIDE) {
        put_on_cpu(itrace, record->cpu, record->other_task.pid, record->other_task.tid);
    } else if (record->type == PERF_RECORD_FORK ||
               (record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC)) {
        start_stack(itrace, record);
    } else if (record->type == PERF_RECORD_EXIT) {
        destroy_thread(table_get(&itrace->threads, (uint32_t)record->tid).pointer);
        table_remove(&itrace->threads, (uint32_t)record->tid);
    }
}

static bool take_record(struct record_sink *sink, const struct record *record, struct error *error)
{
    struct itrace *itrace = (struct itrace *)sink;
    bool ok = itrace->setup.has_time
                  ? !record->time_ns || advance_all(itrace, record->time_ns - 1, error)
                  : record->type != PERF_RECORD_EXIT || finish_thread(itrace, record->tid, error);
    follow_tasks(itrace, record);
    return ok && itrace->next->take(itrace->next, record, error);
}

static bool pass_on(struct record_sink *sink, struct error *error)
{
    struct record_sink *next = ((struct itrace *)sink)->next;
    return next->idle(next, error);
}

static const struct event *add_event(struct itrace *itrace, uint64_t config, uint64_t fields)
{
    const struct perf_event_attr *traced = &itrace->setup.event->attr;
    struct perf_event_attr attr = {.type = PERF_TYPE_HARDWARE,
                                   .config = config,
                                   .exclude_user = traced->exclude_user,
                                   .exclude_kernel = traced->exclude_kernel,
                                   .exclude_hv = traced->exclude_hv,
                                   .exclude_host = traced->exclude_host,
                                   .exclude_guest = traced->exclude_guest};
    attr.sample_type = fields | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_PERIOD |
                       (itrace->setup.has_time ? PERF_SAMPLE_TIME : 0) |
                       (itrace->setup.is_per_cpu ? PERF_SAMPLE_CPU : 0);
    struct event *event = event_list_add(&itrace->events, &attr, STR(""));
    event->is_from_trace = true;
    return event;
}

struct itrace *itrace_create(const struct itrace_options *options, struct perfdata_reader *reader,
                             const struct input *input, struct error *error)
{
    struct itrace *itrace = memory_new(struct itrace);
    *itrace = (struct itrace){{take_record, pass_on}, *options, reader, input->name};
    perfdata_reader_find_trace(reader, &itrace->trace);
    bool ok = trace_setup_read(&itrace->setup, &itrace->trace,
                               &perfdata_reader_metadata(reader)->events, input->name, error) &&
              (itrace->trace.streams.count <= MOST_STREAMS ||
               fail(error, "%s: it has more traces than the limit of %d CPUs or threads",
                    input->name, MOST_STREAMS));
    if (!ok) {
        itrace_destroy(itrace);
        return NULL;
    }
    if (options->branches)
        itrace->branches = add_event(itrace, PERF_COUNT_HW_BRANCH_INSTRUCTIONS, 0);
    if (options->instructions)
        itrace->instructions = add_event(itrace, PERF_COUNT_HW_INSTRUCTIONS,
                                         options->stack_depth ? PERF_SAMPLE_CALLCHAIN : 0);
    itrace->instruction_cache = instructions_create();
    array_each (stream, &itrace->trace.streams)
        array_push(&itrace->lanes,
                   (struct lane){.code = {find_code, itrace->instruction_cache},
                                 .itrace = itrace,
                                 .flow = flow_create(input->fd, stream, &itrace->setup,
                                                     period_of(options, &itrace->setup)),
                                 .cpu = stream->cpu,
                                 .pid = -1,
                                 .tid = stream->tid});
    return itrace;
}

void itrace_destroy(struct itrace *itrace)
{
    if (!itrace)
        return;
    array_each (lane, &itrace->lanes)
        flow_destroy(lane->flow);
    array_deinit(&itrace->lanes);
    table_each (slot, &itrace->threads)
        destroy_thread(slot->value.pointer);
    table_deinit(&itrace->threads);
    instructions_destroy(itrace->instruction_cache);
    event_list_deinit(&itrace->events);
    auxtrace_deinit(&itrace->trace);
    buffer_deinit(&itrace->chain);
    gaps_deinit(&itrace->gaps);
    free(itrace);
}

const struct event_list *itrace_events(const struct itrace *itrace)
{
    return &itrace->events;
}

bool itrace_replay(struct itrace *itrace, struct record_sink *sink, struct known_code code,
                   struct error *error)
{
    itrace->next = sink;
    itrace->code = code;
    return perfdata_reader_replay(itrace->reader, &itrace->sink, error) &&
           advance_all(itrace, UINT64_MAX, error);
}

void itrace_report(const struct itrace *itrace, const struct notices *notices)
{
    gaps_report(&itrace->gaps, itrace->name, notices);
    if (itrace->has_met_kernel)
        notice(notices, "%s: skipped what the kernel ran, as only user space is decoded",
               itrace->name);
}

#endif
