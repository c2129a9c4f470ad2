#include "calls/pairing.h"

#include "base/text.h"
#include "calls/branches.h"
#include "calls/open_calls.h"

#include <inttypes.h>
#include <sys/param.h>

#define TOO_DEEP "calls are nested deeper than the limit of %d; were their exits recorded?"
enum {
    LARGEST_ERRNO = 4095
};

uint32_t pairing_function(struct pairing *pairing, struct function function)
{
    struct buffer *key = &pairing->key;
    key->len = 0;
    buffer_add_str(key, function.name);
    buffer_add_char(key, function.is_syscall ? '\0' : '\n');
    buffer_add_str(key, function.object);
    uint32_t id = intern(&pairing->function_keys, buffer_str(key));
    if (id == pairing->functions.count)
        array_push(&pairing->functions,
                   (struct function){intern_printable(&pairing->texts, function.name),
                                     intern_printable(&pairing->texts, function.object),
                                     function.is_syscall});
    return id;
}

static uint32_t function_of(struct pairing *pairing, const struct boundary *boundary)
{
    return pairing_function(pairing, (struct function){boundary->name, boundary->object,
                                                       boundary->match == MATCH_SYSCALL});
}

static struct traced_thread *thread_of(struct pairing *pairing, const struct sample *sample)
{
    int32_t tid = sample->fields & FIELD_TID ? sample->tid : -1;
    int32_t pid = sample->fields & FIELD_PID ? sample->pid : -1;
    /* Each CPU has an idle thread of its own, and all are thread 0. */
    uint64_t key = table_key_of_pair(
        tid == 0 && sample->fields & FIELD_CPU ? sample->cpu : (uint32_t)pid, (uint32_t)tid);
    struct traced_thread *thread = table_get(&pairing->threads_by_id, key).pointer;
    if (!thread) {
        thread = memory_new(struct traced_thread);
        *thread = (struct traced_thread){(uint32_t)pairing->threads.count, pid, tid};
        array_push(&pairing->threads, thread);
        table_add(&pairing->threads_by_id, key, TABLE_POINTER(thread));
    }
    if (!str_equal(thread->comm, sample->comm))
        thread->comm = intern_printable(&pairing->texts, sample->comm);
    return thread;
}

static void open_call(struct pairing *pairing, struct traced_thread *thread,
                      const struct boundary *boundary, const struct sample *sample)
{
    open_calls_pass_time(pairing, thread, sample->time_ns);
    open_calls_push(pairing, thread,
                    (struct call){.function = function_of(pairing, boundary),
                                  .match = boundary->match,
                                  .sp = boundary->sp,
                                  .flaws = boundary->kind == BOUNDARY_ENTRY ? 0 : CALL_NO_ENTRY},
                    sample);
}

static void close_call(struct pairing *pairing, struct traced_thread *thread)
{
    open_calls_close_to(pairing, thread, thread->open.count - 1, 0);
}

static void abandon_down_to(struct pairing *pairing, struct traced_thread *thread, size_t depth)
{
    open_calls_close_to(pairing, thread, depth, CALL_NO_EXIT);
}

/* The depth that is left when the calls that cannot still be running are gone. */
static size_t surviving_depth(const struct traced_thread *thread, const struct boundary *boundary)
{
    size_t depth = thread->open.count;
    /* System calls do not nest, and no user code runs inside one. */
    bool in_user_code = boundary->match == MATCH_STACK_POINTER ||
                        (boundary->match == MATCH_SYSCALL && boundary->kind == BOUNDARY_ENTRY);
    if (depth && in_user_code && thread->open.items[depth - 1].match == MATCH_SYSCALL)
        depth--;
    /* The stack has been unwound past them, by an exception or a longjmp. */
    while (depth && boundary->match == MATCH_STACK_POINTER &&
           thread->open.items[depth - 1].match == MATCH_STACK_POINTER) {
        const struct call *top = &thread->open.items[depth - 1];
        if (top->sp > boundary->sp ||
            (top->sp == boundary->sp && (boundary->kind != BOUNDARY_ENTRY || top->looping)))
            break;
        depth--;
    }
    return depth;
}

/* The depth of the call that an exit ends, counted from 1; or 0. */
static size_t find_entry(struct pairing *pairing, const struct traced_thread *thread,
                         const struct boundary *boundary)
{
    const size_t furthest = 1000;
    size_t depth = thread->open.count;
    if (!depth)
        return 0;
    const struct call *top = &array_last(&thread->open);
    if (boundary->match == MATCH_STACK_POINTER)
        return top->match == MATCH_STACK_POINTER && top->sp == boundary->sp ? depth : 0;
    if (!boundary->name.len)
        return top->match == boundary->match ? depth : 0;
    uint32_t function = function_of(pairing, boundary);
    for (; depth && thread->open.count - depth < furthest; depth--)
        if (thread->open.items[depth - 1].function == function)
            return depth;
    return 0;
}

static bool is_no_call(const struct traced_thread *thread, const struct boundary *boundary)
{
    /*
     * A call that began before the trace is above all that were seen. Any other exit is a jump that
     * stayed in its function, or that of a call that was given up when the thread changed stacks.
     */
    if (boundary->match == MATCH_STACK_POINTER)
        return thread->open.count > 0 || boundary->sp <= thread->highest_sp;
    bool starts_child =
        str_starts(boundary->name, STR("clone")) || str_ends(boundary->name, STR("fork"));
    return !boundary->name.len ||
           (boundary->match == MATCH_SYSCALL && starts_child && boundary->result == 0);
}

static void take_exit(struct pairing *pairing, struct traced_thread *thread,
                      const struct boundary *boundary, const struct sample *sample)
{
    size_t depth = find_entry(pairing, thread, boundary);
    if (depth) {
        abandon_down_to(pairing, thread, depth);
        open_calls_pass_time(pairing, thread, sample->time_ns);
    } else if (is_no_call(thread, boundary)) {
        return;
    } else {
        open_call(pairing, thread, boundary, sample);
    }
    array_last(&thread->open).failed =
        boundary->name.len && boundary->result < 0 && boundary->result >= -LARGEST_ERRNO;
    close_call(pairing, thread);
}

static bool take_boundary(struct pairing *pairing, struct traced_thread *thread,
                          const struct boundary *boundary, const struct sample *sample,
                          struct error *error)
{
    abandon_down_to(pairing, thread, surviving_depth(thread, boundary));
    struct call *top = thread->open.count ? &array_last(&thread->open) : NULL;
    if (boundary->kind == BOUNDARY_EXIT) {
        take_exit(pairing, thread, boundary, sample);
    } else if (top && top->sp == boundary->sp && boundary->match == MATCH_STACK_POINTER) {
        top->looping = boundary->kind == BOUNDARY_LOOP;
    } else if (boundary->kind == BOUNDARY_ENTRY) {
        if (thread->open.count == SAMPLE_DEPTH_LIMIT)
            return fail(error, TOO_DEEP, SAMPLE_DEPTH_LIMIT);
        open_call(pairing, thread, boundary, sample);
        if (boundary->exits_at_once)
            close_call(pairing, thread);
    }
    thread->highest_sp = MAX(thread->highest_sp, boundary->sp);
    return true;
}

static void start_afresh(struct pairing *pairing, struct traced_thread *thread)
{
    abandon_down_to(pairing, thread, 0);
    thread->last_ns = thread->highest_sp = 0;
    thread->trace = (struct thread_trace){0};
}

static struct traced_thread *thread_in_time(struct pairing *pairing, const struct sample *sample)
{
    struct traced_thread *thread = thread_of(pairing, sample);
    /* Another recording, with the same thread id. */
    if (sample->time_ns < thread->last_ns)
        start_afresh(pairing, thread);
    pairing->boundaries++;
    pairing->has_precise_times |= sample->time_is_precise;
    return thread;
}

/* The trace of perf record --per-thread has no times, but still gives the calls. */
static bool take_branch(struct pairing *pairing, const struct traced_branch *branch,
                        struct error *error)
{
    const unsigned printed_by_cr =
        BRANCH_CALL | BRANCH_RETURN | BRANCH_TRACE_BEGIN | BRANCH_TRACE_END;
    const struct sample *sample = branch->sample;
    struct traced_thread *thread = thread_in_time(pairing, sample);
    pairing->branches++;
    pairing->has_precise_times |= sample->branch.flags || !(sample->fields & FIELD_TIME);
    pairing->has_timeless_branches |= !(sample->fields & FIELD_TIME);
    pairing->counts_jumps |= sample->branch.flags || !(branch->facts.flags & printed_by_cr);
    branches_take(pairing, thread, branch);
    return thread->open.count <= SAMPLE_DEPTH_LIMIT || fail(error, TOO_DEEP, SAMPLE_DEPTH_LIMIT);
}

static bool take_sample(struct sample_sink *sink, const struct sample *sample, struct error *error)
{
    struct pairing *pairing = (struct pairing *)sink;
    struct boundary boundary;
    struct traced_branch branch;
    if (traced_branch_from_sample(&branch, sample))
        return take_branch(pairing, &branch, error);
    if (!boundary_from_sample(&boundary, sample, pairing->info->arch, &pairing->scratch)) {
        pairing->other_samples++;
        pairing->branches_of_no_kind += str_starts(sample->event, STR("branches"));
        return true;
    }
    if (!(sample->fields & FIELD_TIME))
        return fail(
            error,
            "the samples have no times, so calls cannot be measured; print them with -F +time");
    struct traced_thread *thread = thread_in_time(pairing, sample);
    thread->syscall_boundaries += boundary.match == MATCH_SYSCALL;
    return take_boundary(pairing, thread, &boundary, sample, error);
}

static void take_loss(struct sample_sink *sink, const struct loss *loss)
{
    (void)loss;
    ((struct pairing *)sink)->losses++;
}

/* Any call may have ended in it, and any other begun. */
static void take_gap(struct sample_sink *sink, const struct trace_gap *gap)
{
    struct pairing *pairing = (struct pairing *)sink;
    pairing->gaps++;
    array_each (item, &pairing->threads) {
        struct traced_thread *thread = *item;
        if (!thread->trace.branches || (thread->tid != gap->tid && thread->tid >= 0))
            continue;
        open_calls_close_to(pairing, thread, 0, CALL_NO_EXIT | CALL_MEETS_GAP);
        thread->trace = (struct thread_trace){0};
    }
}

void pairing_init(struct pairing *pairing, const struct stream_info *info,
                  struct call_observer *observer)
{
    *pairing = (struct pairing){
        .sink = {take_sample, take_loss, .gap = take_gap}, .info = info, .observer = observer};
}

void pairing_finish(struct pairing *pairing)
{
    array_each (thread, &pairing->threads)
        start_afresh(pairing, *thread);
}

void pairing_report(const struct pairing *pairing, const struct notices *notices)
{
    const struct {
        uint64_t count;
        const char *why;
    } kinds[] = {{pairing->without_exit,
                  "with no exit (exit, exec, an exception, longjmp, or the end of the trace)"},
                 {pairing->without_entry, "with no entry (begun before the trace)"},
                 {pairing->spanning_loss, "open while events were lost"}};
    SCOPED_BUFFER(list);
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (kinds[i].count)
            buffer_printf(&list, "%s%" PRIu64 " %s", list.len ? ", " : "", kinds[i].count,
                          kinds[i].why);
    if (list.len)
        notice(notices, "of %" PRIu64 " call%s, some count as hits but have no duration: %s",
               pairing->calls, text_plural(pairing->calls), buffer_cstr(&list));
    if (pairing->gaps)
        notice(notices, "the trace has %" PRIu64 " gap%s, which no call goes on past",
               pairing->gaps, text_plural(pairing->gaps));
    if (pairing->has_timeless_branches)
        notice(notices, "the branches have no times, as with perf record --per-thread, so every "
                        "call lasts 0");
    if (pairing->boundaries && !pairing->has_precise_times)
        notice(notices, "the times are whole microseconds; for nanoseconds, print them with --ns");
}

void pairing_report_branches(const struct pairing *pairing, const struct notices *notices)
{
    if (pairing->branches && !pairing->counts_jumps)
        notice(notices, "the text has no jumps, so the branches of a call cannot be counted; print "
                        "it with --itrace=b");
}

void pairing_deinit(struct pairing *pairing)
{
    array_each (thread, &pairing->threads) {
        array_deinit(&(*thread)->open);
        free(*thread);
    }
    array_deinit(&pairing->threads);
    table_deinit(&pairing->threads_by_id);
    interner_deinit(&pairing->function_keys);
    interner_deinit(&pairing->texts);
    array_deinit(&pairing->functions);
    buffer_deinit(&pairing->scratch);
    buffer_deinit(&pairing->key);
}
