#include "cli/recording.h"

#include "base/clock.h"
#include "cli/cut_files.h"
#include "cli/describe.h"
#include "cli/output.h"
#include "live/probes.h"
#include "live/recorder.h"
#include "live/tracefs.h"
#include "perfdata/output.h"
#include "perfdata/writer.h"
#include "resolve/quality.h"
#include "resolve/resolver.h"
#include "samples/stream.h"

#include <poll.h>
#include <stdatomic.h>
#include <sys/utsname.h>
#include <unistd.h>

/* A JVM writes its map as it shuts down. */
#define EXIT_PATIENCE_NS (5 * NS_PER_S)

enum {
    FEWEST_EXPECTED_SAMPLES = 50
};

struct session {
    struct recording_request *request;
    struct buffer description, tracing_data;
    struct tracepoints *tracepoints;
    struct recorder *recorder;
    struct resolver *resolver;
    struct perfdata_writer *file; /* or else these two: */
    struct writer out;
    struct stream stream;

    bool user_only;
    struct cpu_times times_before, times_after;
    struct stream_totals totals;
};

static struct probes *_Atomic probes;

static void remove_probes_on_abort(void)
{
    if (probes)
        probes_remove_abruptly(probes);
}

static bool set_probes(struct recording_request *request, struct error *error)
{
    const struct run *run = &request->run;
    if (!request->function_specs.count)
        return true;
    output_call_on_abort(remove_probes_on_abort);
    probes = probes_create(&cli_notices, error);
    bool ok = probes;
    array_each (spec, &request->function_specs)
        ok = ok && probes_add(probes, str_from(*spec), &run->target,
                              target_is_tasks(&run->target) && !run->target.starts_at_exec
                                  ? NULL
                                  : run->command.items[0],
                              &request->events, error);
    return ok;
}

static bool open_events(struct session *session, struct error *error)
{
    struct recording_request *request = session->request;
    struct recorder_options options = {.target = &request->run.target,
                                       .events = &request->events,
                                       .ring_size = request->ring_size,
                                       .starts_late = request->run.delay_ns > 0,
                                       .exclude_idle = request->plan.exclude_idle,
                                       .list_modules = request->output != NULL,
                                       .command_name = request->run.command.items[0]};
    if (!plan_events(&request->plan, &request->events, &session->user_only, error) ||
        !tracefs_add_tracing_data(&session->tracing_data, &request->events, error))
        return false;
    if (session->tracing_data.len) {
        session->tracepoints = tracepoints_create();
        if (!tracepoints_add_data(session->tracepoints, buffer_str(&session->tracing_data)))
            return fail(error, "cannot make sense of the kernel's tracepoint formats");
    }
    session->recorder = recorder_create(&options, error);
    return session->recorder;
}

static bool open_output(struct session *session, struct error *error)
{
    const struct recording_request *request = session->request;
    run_describe(&request->run, &session->description);
    if (request->output) {
        struct perfdata_writer_options options = {
            request->output, &request->events, buffer_str(&session->tracing_data),
            buffer_cstr(&session->description), request->compress};
        session->file = perfdata_writer_create(&options, error);
        return session->file;
    }
    struct utsname host;
    uname(&host);
    struct stream_info info = {.command = buffer_cstr(&session->description),
                               .hostname = host.nodename,
                               .os_release = host.release,
                               .arch = host.machine,
                               .signatures = request->names.signatures};
    describe_stream(&info, &request->events);
    output_open(&session->out, NULL);
    session->stream.out = &session->out;
    bool ok = stream_begin(&session->stream, &info, error);
    stream_info_deinit(&info);
    return ok;
}

static bool start_resolving(struct session *session, struct error *error)
{
    const struct recording_request *request = session->request;
    struct resolver_options options = {
        .search = {.live = true, .notices = &cli_notices},
        .names = request->names,
        .judge_chains = true,
        .waits_include_preemption = request->wall,
        .holding = request->run.target.starts_at_exec ? HOLD_ALL : HOLD_ANNOUNCED,
        .extra_fields = FIELD_PID | (request->traces_calls ? 0 : FIELD_PERIOD),
        .precise_times = request->traces_calls,
        .tracepoints = session->tracepoints,
    };
    if (request->no_hold)
        options.holding = HOLD_NONE;
    if (session->file) {
        /* Names are only counted, for the report. */
        options.names = (struct name_options){0};
        options.tap = perfdata_writer_sink(session->file);
    } else {
        options.sink = stream_sink(&session->stream);
    }
    session->resolver = resolver_create(&options, error);
    return session->resolver &&
           recorder_start(session->recorder, resolver_sink(session->resolver), error);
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
static bool reader_has_gone(const struct session *session)
{
    struct pollfd out = {.fd = session->out.fd};
    return poll(&out, 1, 0) > 0 && out.revents & POLLERR;
}

static bool record_until_over(struct session *session, struct error *error)
{
    struct run *run = &session->request->run;
    bool enabled = run->target.starts_at_exec && !run->delay_ns;
    uint64_t checked_ns = 0;
    for (;;) {
        if (!enabled && run_delay_has_passed(run)) {
            recorder_enable(session->recorder);
            enabled = true;
        }
        if (session->user_only && clock_now_ns() > checked_ns + RUN_TICK_NS) {
            read_times(&run->target, checked_ns ? &session->times_after : &session->times_before);
            checked_ns = clock_now_ns();
        }
        if (run_is_over(run) || reader_has_gone(session))
            return true;
        if (!recorder_pump(session->recorder, run_wake_fd(), run_timeout_ns(run, RUN_TICK_NS),
                           error))
            return false;
    }
}

static bool start(struct session *session, struct error *error)
{
    struct run *run = &session->request->run;
    /* The command first, so that nothing is written if it cannot run. The rings keep its start. */
    if (run->target.starts_at_exec)
        return run_start(run, error) && open_output(session, error) &&
               start_resolving(session, error);
    if (!open_output(session, error) || !start_resolving(session, error))
        return false;
    if (!run->delay_ns)
        recorder_enable(session->recorder);
    return run_start(run, error);
}

static bool record(struct session *session, struct error *error)
{
    struct run *run = &session->request->run;
    const char *output = session->request->output;
    bool takes_stdout = !output;
    if ((output && !perfdata_output_check(output, &takes_stdout, error)) ||
        !run_prepare(run, takes_stdout, error) || !set_probes(session->request, error) ||
        !open_events(session, error) || !start(session, error) ||
        !record_until_over(session, error))
        return false;
    uint64_t elapsed_ns = clock_now_ns() - run->started_ns;
    if (!recorder_stop(session->recorder, error))
        return false;
    run_stop_command(run, EXIT_PATIENCE_NS);
    if (!resolver_finish(session->resolver, &session->totals, error))
        return false;

    session->totals.duration_ns = elapsed_ns > run->delay_ns ? elapsed_ns - run->delay_ns : 0;
    if (session->file)
        return perfdata_writer_finish(session->file, error);
    stream_end(&session->stream, &session->totals);
    return writer_close(&session->out, error);
}

static void add_unseen_share(struct buffer *out, const struct session *session)
{
    const struct run *run = &session->request->run;
    struct cpu_times before = session->times_before;
    struct cpu_times after = session->times_after;
    if (run->target.starts_at_exec && !run->child.pid) {
        before = (struct cpu_times){0};
        after = run->child.times;
    }
    buffer_add_text(out, "; user space only");
    if (after.user_ns + after.kernel_ns > before.user_ns + before.kernel_ns) {
        double kernel = (double)(after.kernel_ns - before.kernel_ns);
        buffer_printf(out, ", so the %.0f%% of CPU time spent in the kernel is unseen",
                      100 * kernel / (kernel + (double)(after.user_ns - before.user_ns)));
    }
}

/* A new process starts a period of its own, so one that is over before that is never sampled. */
static void report_unsampled_time(const struct session *session)
{
    const struct recording_request *request = session->request;
    const struct run *run = &request->run;
    const struct event *event = request->events.events.items[0];
    if (!run->target.starts_at_exec || run->delay_ns || run->sent_signal ||
        run->target.cpus.count || !event_is_clock(event) || !event->attr.freq ||
        event->attr.exclude_user)
        return;
    uint64_t used_ns =
        run->child.times.user_ns + (event->attr.exclude_kernel ? 0 : run->child.times.kernel_ns);
    uint64_t period_ns = NS_PER_S / event->attr.sample_freq;
    uint64_t sampled_ns = (session->totals.samples + session->totals.lost) * period_ns;
    if (used_ns > FEWEST_EXPECTED_SAMPLES * period_ns && 2 * sampled_ns < used_ns)
        notice(&cli_notices,
               "only %.2f s of the command's %.2f s of CPU time was sampled; for processes briefer "
               "than a period use a higher -F or -a, and for setuid ones sudo",
               clock_seconds(sampled_ns), clock_seconds(used_ns));
}

static void report(const struct session *session)
{
    cut_files_report();
    report_unsampled_time(session);
    if (session->totals.lost)
        notice(&cli_notices,
               "samples came faster than they could be taken; use a larger -m, a lower -F, "
               "or a smaller copy with --call-graph dwarf,SIZE");
    SCOPED_BUFFER(line);
    quality_add_summary(&line, &session->totals);
    if (session->user_only)
        add_unseen_share(&line, session);
    notice(&cli_notices, "%s", buffer_cstr(&line));
}

int recording_run(struct recording_request *request)
{
    struct session session = {.request = request, .out.fd = -1};
    struct error error;
    cut_files_survive();
    bool ok = record(&session, &error);

    recorder_destroy(session.recorder);
    probes_destroy(atomic_exchange(&probes, NULL));
    /* Before waiting for a stalled reader to take the samples that are queued. */
    if (!ok) {
        cli_failure(&error);
        run_stop_command(&request->run, 0);
    }
    resolver_destroy(session.resolver);
    perfdata_writer_destroy(session.file);
    writer_abandon(&session.out);
    stream_deinit(&session.stream);
    tracepoints_destroy(session.tracepoints);
    buffer_deinit(&session.description);
    buffer_deinit(&session.tracing_data);

    if (ok)
        report(&session);
    int status = run_finish(&request->run);
    return ok || request->run.child.failed_to_exec ? status : EXIT_FAILURE;
}
