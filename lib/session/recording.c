#include "session/recording.h"

#include "base/clock.h"
#include "live/recorder.h"
#include "pmu/tracefs.h"
#include "probe/probes.h"
#include "process/kernel_clock.h"
#include "resolve/resolver.h"
#include "samples/stream.h"
#include "session/closing_report.h"
#include "session/describe.h"

#include <poll.h>
#include <sys/utsname.h>

/* A JVM writes its map as it shuts down. */
#define EXIT_PATIENCE_NS (5 * NS_PER_S)
/* The kernel's rings get no samples of the heap. */
#define RING_SIZE_FOR_HEAP (128 * KIB)

struct recording {
    struct name_sink name_tap;
    struct recording_request *request;
    struct run *run;
    struct search search;
    struct buffer description, tracing_data;
    struct tracepoints *tracepoints;
    struct probes *_Atomic probes;
    struct held_reads *held_reads;             /* NULL if stacks are limited to the copy */
    struct interpreted_processes *interpreted; /* NULL unless their frames are read */
    struct titles *titles; /* NULL unless processes are named by their command lines */
    struct recorder *recorder;
    struct resolver *resolver;
    struct rotation *files; /* or else: */
    struct stream stream;
    atomic_bool wants_next_file;
    struct recording_outcome outcome;
    uint64_t times_read_ns; /* when those of `outcome` last were, or 0 */
};

struct recording *recording_create(struct recording_request *request, struct run *run,
                                   struct writer *text)
{
    struct recording *recording = memory_new(struct recording);
    recording->request = request;
    recording->run = run;
    recording->stream.out = text;
    recording->held_reads = request->limits_stacks ? NULL : held_reads_create();
    recording->interpreted =
        request->no_runtimes ? NULL : interpreted_processes_create(run->wake_fd);
    recording->titles = request->argv ? titles_create() : NULL;
    if (request->argv && run->target.starts_at_exec)
        titles_expect(recording->titles, run->target.processes.items[0], run->command);
    recording->search = (struct search){
        .live = true, .downloads = downloads_create(request->notices), .notices = request->notices};
    return recording;
}

void recording_destroy(struct recording *recording)
{
    if (!recording)
        return;
    resolver_destroy(recording->resolver);
    held_reads_destroy(recording->held_reads);
    interpreted_processes_destroy(recording->interpreted);
    rotation_destroy(recording->files);
    titles_destroy(recording->titles);
    stream_deinit(&recording->stream);
    tracepoints_destroy(recording->tracepoints);
    buffer_deinit(&recording->description);
    buffer_deinit(&recording->tracing_data);
    downloads_destroy(recording->search.downloads);
    free(recording);
}

void recording_skip_downloads(struct recording *recording)
{
    downloads_skip(recording->search.downloads);
}

void recording_switch_output(struct recording *recording)
{
    recording->wants_next_file = recording->request->rotation.on_request;
    run_wake(recording->run);
}

void recording_abort(struct recording *recording)
{
    const struct probes *probes = recording->probes;
    if (probes)
        probes_remove_abruptly(probes);
}

static bool set_probes(struct recording *recording, struct error *error)
{
    struct recording_request *request = recording->request;
    const struct run *run = recording->run;
    if (!request->function_specs.count)
        return true;
    bool is_attached = target_is_tasks(&run->target) && !run->target.starts_at_exec;
    const char *program = run->command && !is_attached ? run->command[0] : NULL;
    recording->probes = probes_create(&recording->search, error);
    bool ok = recording->probes;
    array_each (spec, &request->function_specs)
        ok = ok && probes_add(recording->probes, str_from(*spec), &run->target, program,
                              &request->events, error);
    return ok;
}

static bool open_events(struct recording *recording, struct error *error)
{
    struct recording_request *request = recording->request;
    const struct run *run = recording->run;
    struct recorder_options options = {
        .target = &run->target,
        .events = &request->events,
        .wait_budget = plan_wait_budget(&request->plan, &request->events),
        .ring_size = request->heap ? RING_SIZE_FOR_HEAP : request->ring_size,
        .workers = request->workers,
        .starts_late = run_starts_late(run),
        .exclude_idle = request->plan.exclude_idle,
        .list_modules = request->output != NULL,
        .command_name = run->command ? run->command[0] : NULL,
        .held_reads = recording->held_reads,
        .interpreters = {recording->interpreted, request->names.lines || request->output},
        .titles = recording->titles,
        .wake_fd = run->wake_fd};
    request->plan.is_of_tasks = target_is_tasks(&run->target);
    if (!plan_events(&request->plan, &request->events, &recording->outcome.user_only, error) ||
        !tracefs_add_tracing_data(&recording->tracing_data, &request->events, error))
        return false;
    if (recording->tracing_data.len) {
        recording->tracepoints = tracepoints_create();
        if (!tracepoints_add_data(recording->tracepoints, buffer_str(&recording->tracing_data)))
            return fail(error, "cannot make sense of the kernel's tracepoint formats");
    }
    recording->recorder = recorder_create(&options, error);
    return recording->recorder;
}

static bool open_output(struct recording *recording, struct error *error)
{
    const struct recording_request *request = recording->request;
    run_describe(recording->run, &recording->description);
    if (request->output) {
        struct perfdata_writer_options options = {request->output,
                                                  &request->events,
                                                  buffer_str(&recording->tracing_data),
                                                  buffer_cstr(&recording->description),
                                                  request->compress,
                                                  kernel_clock_reference,
                                                  .argv = request->argv,
                                                  .writes_behind = request->workers > 1};
        recording->files = rotation_create(&request->rotation, &options, request->notices, error);
        return recording->files;
    }
    struct utsname host;
    uname(&host);
    struct stream_info info = {.producer = request->producer,
                               .command = buffer_cstr(&recording->description),
                               .hostname = host.nodename,
                               .os_release = host.release,
                               .arch = host.machine,
                               .clock = kernel_clock_reference(),
                               .signatures = request->names.signatures,
                               .lines = request->names.lines,
                               .argv = request->argv};
    describe_events(&info, &request->events);
    bool ok = stream_begin(&recording->stream, &info, error);
    stream_info_deinit(&info);
    return ok;
}

static bool store_names(struct name_sink *sink, struct str entries, struct error *error)
{
    return rotation_add_names(((struct recording *)sink)->files, entries, error);
}

static bool start_resolving(struct recording *recording, struct error *error)
{
    const struct recording_request *request = recording->request;
    struct resolver_options options = {
        .search = recording->search,
        .names = request->names,
        .judge_chains = true,
        .workers = request->workers,
        .events = &request->events,
        .starts_at_exec = recording->run->target.starts_at_exec,
        .holding = recording->run->target.starts_at_exec ? HOLD_ALL : HOLD_ANNOUNCED,
        .extra_fields = FIELD_PID | (request->traces_calls ? 0U : FIELD_PERIOD) |
                        (request->names.lines ? FIELD_SRCLINE : 0U),
        .precise_times = request->traces_calls,
        .tracepoints = recording->tracepoints,
        .held_reads = recording->held_reads,
        .interpreted = recording->interpreted,
        .titles = recording->titles,
    };
    if (request->no_hold || recording->files)
        options.holding = HOLD_NONE;
    if (recording->files) {
        /* Its reader chooses what to show. */
        options.names.inlines = options.names.lines = true;
        recording->name_tap.take = store_names;
        options.name_tap = &recording->name_tap;
        options.tap = rotation_sink(recording->files);
        options.seams = rotation_seams(recording->files);
    } else {
        options.sink = stream_sink(&recording->stream);
    }
    recording->resolver = resolver_create(&options, error);
    if (!recording->resolver)
        return false;
    struct record_sink *sink = resolver_sink(recording->resolver);
    return recorder_start(recording->recorder,
                          request->heap ? heap_source_sink(request->heap, sink) : sink, error);
}

static bool attach_to_heap(struct recording *recording, struct error *error)
{
    const struct recording_request *request = recording->request;
    if (!request->heap)
        return true;
    struct collector_options options = {
        .event = request->events.events.items[0],
        .held_reads = recording->held_reads,
        .interpreters = {recording->interpreted, request->names.lines || request->output},
        .wake_fd = recording->run->wake_fd};
    heap_source_switch(request->heap, !run_starts_late(recording->run));
    return heap_source_attach(request->heap, options, error);
}

static bool start(struct recording *recording, struct error *error)
{
    struct run *run = recording->run;
    /* The command first, so that nothing is written if it cannot run. The rings keep its start. */
    if (run->target.starts_at_exec)
        return run_start(run, error) && open_output(recording, error) &&
               start_resolving(recording, error);
    if (!open_output(recording, error) || !start_resolving(recording, error))
        return false;
    recorder_switch(recording->recorder, !run_starts_late(run));
    return run_start(run, error);
}

/* Keeps the last good reading, as a process takes its times with it when it goes. */
static void read_times(const struct target *target, struct cpu_times *times)
{
    struct cpu_times now = {0};
    array_each (pid, &target->processes)
        proc_add_cpu_times(*pid, &now);
    if (now.user_ns >= times->user_ns && now.kernel_ns >= times->kernel_ns)
        *times = now;
}

/* With an idle target, no write would fail to show it. */
static bool reader_has_gone(const struct recording *recording)
{
    struct pollfd out = {.fd = recording->stream.out ? recording->stream.out->fd : -1};
    return poll(&out, 1, 0) > 0 && out.revents & POLLERR;
}

static void update_times(struct recording *recording)
{
    struct recording_outcome *outcome = &recording->outcome;
    if (!recording->request->events.events.items[0]->attr.exclude_kernel && !outcome->user_only)
        return;
    read_times(&recording->run->target, &outcome->times_after);
    if (!recording->times_read_ns)
        outcome->times_before = outcome->times_after;
    recording->times_read_ns = clock_now_ns();
}

static void switch_sampling(void *context, bool enable)
{
    struct recording *recording = context;
    struct cpu_times *before = &recording->outcome.times_before;
    const struct cpu_times *after = &recording->outcome.times_after;
    struct cpu_times sampled = {after->user_ns - before->user_ns,
                                after->kernel_ns - before->kernel_ns};
    update_times(recording);
    recording->outcome.switches++;
    /* What the target used while sampling was disabled is left out. */
    if (enable)
        *before = (struct cpu_times){after->user_ns - sampled.user_ns,
                                     after->kernel_ns - sampled.kernel_ns};
    recorder_switch(recording->recorder, enable);
    if (recording->request->heap)
        heap_source_switch(recording->request->heap, enable);
}

static bool follow_run(struct recording *recording, struct error *error)
{
    struct run *run = recording->run;
    struct recording_outcome *outcome = &recording->outcome;
    for (;;) {
        if (run->is_enabled && clock_now_ns() > recording->times_read_ns + RUN_TICK_NS)
            update_times(recording);
        outcome->is_full = recording->files && rotation_is_full(recording->files);
        if (run_is_over(run) || reader_has_gone(recording) || outcome->is_full)
            return true;
        if (atomic_exchange(&recording->wants_next_file, false) &&
            !recorder_switch_output(recording->recorder, error))
            return false;
        if (recorder_may_switch(recording->recorder))
            run_obey(run);
        if (!recorder_pump(recording->recorder, run->control.fd, run_timeout_ns(run, RUN_TICK_NS),
                           error))
            return false;
    }
}

static bool record_until_over(struct recording *recording, struct error *error)
{
    recording->run->on_switch = switch_sampling;
    recording->run->context = recording;
    bool ok = follow_run(recording, error);
    recording->run->on_switch = NULL;
    return ok;
}

static bool finish(struct recording *recording, struct error *error)
{
    struct run *run = recording->run;
    struct stream_totals *totals = &recording->outcome.totals;
    uint64_t measured_ns = run_measured_ns(run);
    if (recording->request->heap)
        heap_source_stop(recording->request->heap);
    if (!recorder_stop(recording->recorder, &recording->outcome.losses, error))
        return false;
    run_stop_command(run, EXIT_PATIENCE_NS);
    if (!resolver_finish(recording->resolver, totals, error))
        return false;

    totals->duration_ns = measured_ns;
    recording->outcome.waits = resolver_wait_totals(recording->resolver);
    if (recording->files)
        return rotation_finish(recording->files, error);
    stream_end(&recording->stream, totals);
    return writer_close(recording->stream.out, error);
}

bool recording_run(struct recording *recording, struct error *error)
{
    bool ok = set_probes(recording, error) && open_events(recording, error) &&
              attach_to_heap(recording, error) && start(recording, error) &&
              record_until_over(recording, error) && finish(recording, error);
    recorder_destroy(recording->recorder);
    recording->recorder = NULL;
    if (recording->request->heap)
        recording->outcome.heap = heap_source_detach(recording->request->heap);
    probes_destroy(atomic_exchange(&recording->probes, NULL));
    return ok;
}

void recording_report(const struct recording *recording)
{
    closing_report(recording->request, recording->run, &recording->outcome);
}
