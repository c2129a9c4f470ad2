#include "resolve/resolver.h"

#include "base/crew.h"
#include "process/repair.h"
#include "resolve/handover.h"
#include "resolve/leaks.h"
#include "resolve/namer.h"
#include "resolve/waiting.h"
#include "resolve/walk_ahead.h"
#include "runtime/runtime.h"
#include "samples/event_name.h"
#include "samples/thread_name.h"

#include <pthread.h>
#include <sys/param.h>

struct resolver {
    struct record_sink sink;
    struct record_sink repaired_sink; /* takes the records that `repair` and `leaks` make */
    struct resolver_options options;
    struct tasks tasks;
    struct repair *repair; /* NULL in a replay */
    struct walker *walker;
    struct walk_ahead *ahead; /* NULL with no workers */
    struct weaver *weaver;    /* NULL unless interpreters are read */
    struct chain chain;
    struct buffer thread_name;
    struct waiting waiting;
    struct leaks leaks;
    struct shortfalls shortfalls; /* unless the caller has its own */

    struct queue *queue;
    struct handover handover;
    pthread_t thread;
    bool thread_is_running;

    /* The naming thread's, until it is joined. */
    struct namer *namer;
    struct stream_totals totals;
    bool named_all;
    struct error error;
};

static void *run_namer(void *context)
{
    struct resolver *resolver = context;
    crew_name_thread("name");
    resolver->named_all = namer_run(resolver->namer, &resolver->totals, &resolver->error);
    if (!resolver->named_all)
        queue_abort(resolver->queue, &resolver->error);
    return NULL;
}

static bool tap_waking(void *resolver, const struct record *record, const struct chain *chain,
                       struct error *error)
{
    return handover_tap(&((struct resolver *)resolver)->handover, record, chain, error);
}

static bool wants_frames(const struct resolver_options *options, const struct event *event)
{
    if (options->frames != FRAMES_USUAL)
        return options->frames == FRAMES_ALWAYS;
    return event->attr.type != PERF_TYPE_TRACEPOINT ||
           event->attr.sample_type & PERF_SAMPLE_CALLCHAIN ||
           str_starts(str_from(event->name), STR(EVENT_FUNCTION_PREFIX));
}

static void note_stack_depth(struct resolver *resolver, const struct record *record)
{
    struct held_reads *reads = resolver->options.held_reads;
    struct chain *chain = &resolver->chain;
    if (chain->has_outgrown_copy) {
        chain->held = held_reads_note_ran_out(reads, record);
        if (chain->held == HELD_NEVER && chain->end == WALK_COPY_RAN_OUT)
            chain->end = WALK_LOST_TRACK;
    } else if (record->sample.held == HELD_READ) {
        held_reads_note_used(reads, record, chain->stack_used);
    }
}

/* A recording gets the name as if the thread had taken it, so that any reader shows it. */
static bool add_title(struct resolver *resolver, struct thread *thread, const struct record *sample,
                      uint64_t title_time_ns, struct error *error)
{
    struct buffer *name = &resolver->thread_name;
    struct title title = titles_find(resolver->options.titles, sample->pid, title_time_ns);
    struct str old = str_from(thread->comm), own = str_head(old, old.len - thread->title_len);
    name->len = 0;
    thread_name_add(name, str_head(own, LONGEST_OWN_COMM), str_from(title.text));
    if (!thread->is_announced || str_equal(buffer_str(name), old))
        return true;
    struct record renamed = record_beside(sample, PERF_RECORD_COMM);
    renamed.tid = thread->tid;
    renamed.task = (struct record_task){.comm = buffer_str(name)};
    tasks_update(&resolver->tasks, &renamed);
    thread->title_len = name->len - str_head(own, LONGEST_OWN_COMM).len;
    return handover_tap(&resolver->handover, &renamed, NULL, error);
}

/* A title that was set just before a wait is read only some way into it. */
static bool queue_timed(void *context, const struct record *record, const struct chain *chain,
                        const struct waker *waker, struct error *error)
{
    struct resolver *resolver = context;
    struct thread *thread = tasks_thread(&resolver->tasks, record->pid, record->tid);
    uint64_t length_ns = record->sample.period;
    uint64_t title_time_ns = record->time_ns - length_ns + MIN(length_ns / 2, TITLES_SETTLED_NS);
    return (!resolver->options.titles || !record->event->starts_wait ||
            add_title(resolver, thread, record, title_time_ns, error)) &&
           handover_sample(&resolver->handover, record, thread->comm, chain, waker, error);
}

static bool queue_leak(void *context, const struct record *record, const char *comm,
                       const struct chain *chain, struct error *error)
{
    return handover_sample(&((struct resolver *)context)->handover, record, comm, chain, NULL,
                           error);
}

static void make_chain(struct resolver *resolver, const struct record *record,
                       struct process *process)
{
    struct chain *chain = &resolver->chain;
    if (event_is_traced_branch(record->event)) {
        walker_locate_branch(resolver->walker, record, process, chain);
    } else if (!wants_frames(&resolver->options, record->event)) {
        chain_clear(chain);
    } else if (!resolver->ahead || !walk_ahead_take(resolver->ahead, record, process, chain)) {
        walker_walk(resolver->walker, record, process, chain);
        if (resolver->weaver)
            weaver_weave(resolver->weaver, record, process, chain);
    }
}

static bool take_sample(struct resolver *resolver, const struct record *record, struct error *error)
{
    if (waiting_is_waking(&resolver->waiting, record->event))
        return wakings_take(&resolver->waiting.wakings, record, error);
    struct thread *thread = tasks_thread(&resolver->tasks, record->pid, record->tid);
    if (resolver->options.titles && !add_title(resolver, thread, record, record->time_ns, error))
        return false;
    make_chain(resolver, record, thread->process);
    if (record->sample.held != HELD_NEVER)
        note_stack_depth(resolver, record);
    if (resolver->repair)
        repair_after_sample(resolver->repair, thread, record->time_ns, resolver->chain.has_missed);
    if (record->sample.claim.word) {
        leaks_add(&resolver->leaks, record, thread->comm, &resolver->chain);
        return true;
    }
    if (waiting_takes_samples(&resolver->waiting))
        return waiting_take_sample(&resolver->waiting, record, thread, &resolver->chain, error);
    return handover_sample(&resolver->handover, record, thread->comm, &resolver->chain, NULL,
                           error);
}

static void take_task_record(struct resolver *resolver, const struct record *record)
{
    struct interpreted_processes *interpreted = resolver->options.interpreted;
    tasks_update(&resolver->tasks, record);
    if (!resolver->tasks.is_live)
        return;
    if (interpreted)
        interpreted_processes_update(interpreted, record);
    const struct process *process = tasks_find_process(&resolver->tasks, record->pid);
    if (process && process->living_threads)
        return;
    if (interpreted)
        interpreted_processes_forget(interpreted, record->pid, record->time_ns);
    if (resolver->options.held_reads)
        held_reads_note_ended(resolver->options.held_reads, record->pid);
}

static bool apply_record(struct resolver *resolver, const struct record *record,
                         struct error *error)
{
    struct objects *objects = resolver->tasks.objects;
    if (!waiting_update(&resolver->waiting, record, error))
        return false;
    switch (record->type) {
    case PERF_RECORD_SWITCH:
    case PERF_RECORD_SWITCH_CPU_WIDE:
        return true;
    case PERF_RECORD_SAMPLE:
        return take_sample(resolver, record, error);
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
        if (record_cpu_mode(record) != PERF_RECORD_MISC_KERNEL)
            return handover_map(&resolver->handover, record, error);
        /* fall through */
    case PERF_RECORD_KSYMBOL:
        if (resolver->ahead)
            walk_ahead_discard(resolver->ahead);
        objects_map_kernel(objects, record);
        break;
    case PERF_RECORD_COMM:
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        take_task_record(resolver, record);
        break;
    case RECORD_BUILD_ID:
        objects_list_build_id(objects, &record->map);
        break;
    case PERF_RECORD_LOST:
    case PERF_RECORD_LOST_SAMPLES:
        return handover_loss(&resolver->handover, record, error);
    case RECORD_TRACE_GAP:
        return handover_gap(&resolver->handover, record, error);
    case PERF_RECORD_THROTTLE:
        resolver->options.shortfalls->throttles++;
        break;
    default:
        break;
    }
    return handover_tap(&resolver->handover, record, NULL, error);
}

static bool is_foreign(const struct resolver *resolver, const struct record *record)
{
    if (record->type != PERF_RECORD_SAMPLE || !record->sample.may_be_foreign ||
        tasks_find_process(&resolver->tasks, record->pid))
        return false;
    if (resolver->options.held_reads)
        held_reads_note_foreign(resolver->options.held_reads, record);
    return true;
}

static bool cross_any_seam(struct resolver *resolver, const struct record *record,
                           struct error *error)
{
    struct seams *seams = resolver->options.seams;
    uint64_t time_ns = seams ? seams->find(seams, record) : 0;
    return !time_ns || (waits_split(&resolver->waiting.waits, time_ns, error) &&
                        seams->begin_next(seams, time_ns, &resolver->tasks, error) &&
                        queue_add_seam(resolver->queue, time_ns, error));
}

static bool take_record(struct record_sink *sink, const struct record *record, struct error *error)
{
    struct resolver *resolver = (struct resolver *)sink;
    if (is_foreign(resolver, record))
        return true;
    if (walker_rest(resolver->walker, record->time_ns) && resolver->ahead)
        walk_ahead_discard(resolver->ahead);
    if (!cross_any_seam(resolver, record, error))
        return false;
    if (record->type != PERF_RECORD_SAMPLE && record->time_ns)
        tasks_sweep(&resolver->tasks, record->time_ns);
    if (record->type == RECORD_TICK && resolver->options.titles)
        titles_sweep(resolver->options.titles, record->time_ns);
    return (!resolver->repair || repair_prepare_for(resolver->repair, record, error)) &&
           leaks_update(&resolver->leaks, record, error) && apply_record(resolver, record, error);
}

static bool take_repaired(struct record_sink *sink, const struct record *record,
                          struct error *error)
{
    char *resolver = (char *)sink - offsetof(struct resolver, repaired_sink);
    return apply_record((struct resolver *)(void *)resolver, record, error);
}

static void preview(struct record_sink *sink, const struct record *record)
{
    struct resolver *resolver = (struct resolver *)sink;
    struct interpreted_processes *interpreted = resolver->options.interpreted;
    if (record->type == PERF_RECORD_MMAP2) {
        struct object *object = objects_open_early(resolver->tasks.objects, record);
        if (interpreted)
            interpreted_processes_map(interpreted, record, object);
        object_release(object);
    } else if (interpreted) {
        interpreted_processes_update(interpreted, record);
    }
}

static void foresee(struct record_sink *sink, const struct record *records, size_t count)
{
    walk_ahead_foresee(((struct resolver *)sink)->ahead, records, count);
}

static bool pass_on(struct record_sink *sink, struct error *error)
{
    return handover_flush(&((struct resolver *)sink)->handover, error);
}

static enum queue_overflow overflow_for(const struct resolver_options *options)
{
    if (!options->search.live)
        return QUEUE_WAITS;
    return options->sink ? QUEUE_SPILLS : QUEUE_DROPS;
}

struct resolver *resolver_create(const struct resolver_options *options, struct error *error)
{
    struct resolver *resolver = memory_new(struct resolver);
    const struct search *search = &resolver->options.search;
    resolver->sink = (struct record_sink){take_record, pass_on, preview};
    resolver->repaired_sink.take = take_repaired;
    resolver->options = *options;
    if (!options->shortfalls)
        resolver->options.shortfalls = &resolver->shortfalls;
    resolver->options.names.open_runtime_table = runtimes_open_table;
    resolver->tasks.objects =
        objects_create(search, options->interpreted ? runtimes_find_in : NULL);
    resolver->tasks.is_live = search->live;
    if (search->live)
        resolver->repair = repair_create(&resolver->tasks, &resolver->repaired_sink);
    resolver->leaks =
        (struct leaks){&resolver->tasks, &resolver->repaired_sink, queue_leak, resolver};
    resolver->walker =
        walker_create(&resolver->tasks, search, options->arch, options->judge_chains);
    if (options->interpreted) {
        resolver->weaver = weaver_create(resolver->walker, options->interpreted, search->notices);
        walker_read_vms(
            resolver->walker,
            &(struct vm_options){search->notices, options->names.lines, options->workers});
    }
    resolver->ahead =
        walk_ahead_create(resolver->walker, resolver->weaver, &resolver->tasks, options->workers);
    resolver->sink.foresee = resolver->ahead ? foresee : NULL;
    if (options->events)
        waiting_init(&resolver->waiting,
                     &(struct waiting_options){&resolver->options, &resolver->tasks,
                                               resolver->walker, resolver->weaver, queue_timed,
                                               options->tap ? tap_waking : NULL, resolver});
    resolver->queue = queue_create(overflow_for(options), options->workers, search->notices);
    resolver->handover = (struct handover){&resolver->options, &resolver->tasks, resolver->queue};
    resolver->namer = namer_create(&resolver->options, resolver->queue);

    int errnum = pthread_create(&resolver->thread, NULL, run_namer, resolver);
    resolver->thread_is_running = errnum == 0;
    if (errnum) {
        error_set(error, errnum, "cannot start a thread");
        resolver_destroy(resolver);
        return NULL;
    }
    return resolver;
}

static void join_namer(struct resolver *resolver)
{
    queue_close(resolver->queue);
    if (resolver->thread_is_running)
        pthread_join(resolver->thread, NULL);
    resolver->thread_is_running = false;
}

void resolver_destroy(struct resolver *resolver)
{
    if (!resolver)
        return;
    join_namer(resolver);
    namer_destroy(resolver->namer);
    queue_destroy(resolver->queue);
    repair_destroy(resolver->repair);
    handover_deinit(&resolver->handover);
    buffer_deinit(&resolver->thread_name);
    array_deinit(&resolver->chain.locations);
    waiting_deinit(&resolver->waiting);
    weaver_destroy(resolver->weaver);
    walk_ahead_destroy(resolver->ahead);
    walker_destroy(resolver->walker);
    leaks_deinit(&resolver->leaks);
    shortfalls_deinit(&resolver->shortfalls);
    tasks_deinit(&resolver->tasks);
    objects_destroy(resolver->tasks.objects);
    free(resolver);
}

struct record_sink *resolver_sink(struct resolver *resolver)
{
    return &resolver->sink;
}

static uint64_t find_function(void *walker, struct process *process, uint64_t address)
{
    return walker_find_function(walker, process, address);
}

struct known_code resolver_known_code(struct resolver *resolver)
{
    return (struct known_code){&resolver->tasks, find_function, resolver->walker};
}

struct wait_totals resolver_wait_totals(const struct resolver *resolver)
{
    return resolver->waiting.waits.totals;
}

bool resolver_finish(struct resolver *resolver, struct stream_totals *totals, struct error *error)
{
    bool queued = leaks_finish(&resolver->leaks, error) && queue_flush(resolver->queue, error);
    join_namer(resolver);
    if (queued && !resolver->named_all)
        *error = resolver->error;
    *totals = resolver->totals;
    if (resolver->named_all)
        shortfalls_report(&resolver->shortfalls, totals, resolver->options.search.notices);
    return queued && resolver->named_all;
}
