#include "base/clock.h"
#include "cli/measuring.h"
#include "cli/output.h"
#include "live/attach.h"
#include "pmu/counters.h"
#include "pmu/event_syntax.h"
#include "pstat/kernel_functions.h"
#include "report/counts.h"

#include <sys/param.h>

#define USUAL_EVENTS                                                                               \
    ",context-switches,cpu-migrations,page-faults,cycles,instructions,branches,branch-misses"

#define DETAILED_EVENTS "L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses"

enum {
    OPT_KERNEL_FUNCTIONS = CLI_LONG_ONLY
};

static const struct cli_option options[] = {
    {.help = "Target"},
    TARGET_OPTIONS,
    {.help = "What to count"},
    {'e', "event", "EVENT[,EVENT]", "as in prec --list; those in {braces} count together"},
    {'d', "detailed", NULL, "add the loads and misses of the data caches"},
    {'I', "interval-print", "MS", "print the counts of each interval"},
    {'r', "repeat", "N", "run the command N times; print the mean and its error"},
    {OPT_KERNEL_FUNCTIONS, "kernel-functions", "GLOB[,GLOB]",
     "count and time these kernel functions instead, on all CPUs"},
    {.help = "Output, which goes to stderr"},
    {'x', "field-separator", "SEP", "separate the columns with SEP, for scripts"},
    {'j', "json", NULL, "print a JSON object for each count"},
    {'o', "output", "FILE", "write to FILE; - is stdout"},
};

static const struct cli_command command = {
    .name = "pstat",
    .usage = "[OPTION]... [--] [COMMAND [ARGUMENT]...]",
    .about = "Counts events in a program or the whole system, as perf stat does.",
    .examples =
        "  pstat -r 10 -- ./app\n"
        "  pstat -e '{cycles,instructions}',syscalls:sys_enter_write -I 1000 -p $(pgrep -n nginx)\n"
        "  pstat -x, -o counts.csv -a --duration 5\n",
    .options = options,
    .option_count = COUNT_OF(options),
    .runs_a_command = true,
};

struct job {
    struct run run;
    ARRAY(const char *) event_lists;
    bool detailed;
    struct counts_style style;
    uint64_t interval_ns, repeats;
    const char *kernel_functions, *output;

    struct event_list events;
    struct counters counters;
    struct counts counts;
    struct buffer description;
    struct writer out;
};

static void take_option(void *context, int key, const char *argument)
{
    struct job *job = context;
    job->style.json |= key == 'j';
    job->detailed |= key == 'd';
    if (key == 'e')
        array_push(&job->event_lists, argument);
    else if (key == 'I' && (job->interval_ns = cli_duration_ns(argument, NS_PER_MS)) < NS_PER_MS)
        cli_usage_error("-I takes at least 1 ms, not '%s'", argument);
    else if (key == 'r')
        job->repeats = cli_integer(argument, 1, INT32_MAX);
    else if (key == 'x')
        job->style.separator = cli_separator(argument);
    else if (key == OPT_KERNEL_FUNCTIONS)
        job->kernel_functions = argument;
    else if (key == 'o')
        job->output = argument;
    else
        measuring_take_option(&job->run, key, argument);
}

static void check_options(const struct job *job)
{
    const struct run *run = &job->run;
    if (run_has_no_target(run) && !job->kernel_functions)
        cli_exit_with_usage();
    if (job->kernel_functions &&
        (job->event_lists.count || job->detailed || job->interval_ns || job->repeats > 1 ||
         job->style.json || run->delay_ns || run->control.fd >= 0 || run->cgroup ||
         run->target.cpus.count || target_is_tasks(&run->target)))
        cli_usage_error("--kernel-functions sees the whole machine, and takes only a command, "
                        "--duration, -x and -o");
    if (job->repeats > 1 && (!job->run.command || job->interval_ns))
        cli_usage_error("-r repeats a command, and does not go with -I");
    if (job->style.json && job->style.separator)
        cli_usage_error("-x and --json each choose a format; give one");
}

static bool plan(struct job *job, struct error *error)
{
    const struct run *run = &job->run;
    if (!job->event_lists.count)
        array_push(&job->event_lists, target_is_tasks(&run->target) ? "task-clock" USUAL_EVENTS
                                                                    : "cpu-clock" USUAL_EVENTS);
    if (job->detailed)
        array_push(&job->event_lists, DETAILED_EVENTS);
    array_each (list, &job->event_lists)
        if (!event_syntax_parse(&job->events, str_from(*list), error))
            return false;
    struct counting how = {.on_tasks = target_is_tasks(&run->target),
                           .from_exec = run->target.starts_at_exec && !run_starts_late(run)};
    counters_plan(&job->events, how, &cli_notices);
    array_each (event, &job->events.events)
        array_push(&job->counts.all,
                   (struct count){(*event)->name, (*event)->unit ? (*event)->unit : "",
                                  (*event)->unsupported,
                                  .is_partial = (*event)->refusing_core_types});
    run_describe(run, &job->description);
    job->counts.target = buffer_cstr(&job->description);
    return true;
}

/* An interval stands alone; a whole run joins the runs before it. */
static void take_readings(struct job *job, uint64_t elapsed_ns)
{
    struct reading *readings = memory_zeroed(job->counts.all.count, sizeof *readings);
    counters_read(&job->counters, readings);
    if (job->interval_ns)
        job->counts.elapsed_ns = (struct series){0};
    series_add(&job->counts.elapsed_ns, (double)elapsed_ns);
    for (size_t i = 0; i < job->counts.all.count; i++) {
        struct count *count = &job->counts.all.items[i];
        if (job->interval_ns)
            count->value = count->enabled_ns = count->running_ns = (struct series){0};
        series_add(&count->value, readings[i].value);
        series_add(&count->enabled_ns, (double)readings[i].enabled_ns);
        series_add(&count->running_ns, (double)readings[i].running_ns);
    }
    free(readings);
}

static void count_until_over(struct job *job, uint64_t begun_ns)
{
    uint64_t last_ns = begun_ns;
    uint64_t due_ns = job->interval_ns ? begun_ns + job->interval_ns : UINT64_MAX;
    for (bool over = false; !over && !job->out.errnum;) {
        over = run_wait(&job->run, due_ns);
        uint64_t now_ns = clock_now_ns();
        take_readings(job, job->interval_ns ? now_ns - last_ns : run_measured_ns(&job->run));
        if (job->interval_ns)
            counts_print_interval(&job->out.buffer, &job->counts, &job->style, now_ns - begun_ns,
                                  last_ns == begun_ns);
        writer_flush(&job->out);
        last_ns = now_ns;
        due_ns = MAX(due_ns + job->interval_ns, now_ns);
    }
}

static void switch_counting(void *counters, bool enable)
{
    counters_switch(counters, enable);
}

static bool count_once(struct job *job, struct error *error)
{
    struct run *run = &job->run;
    if (!measuring_prepare(run, false, error) || (!job->counts.all.count && !plan(job, error)) ||
        !attach_counters(&job->counters, &run->target, &job->events, error))
        return false;
    if (!run->target.starts_at_exec && !run_starts_late(run))
        counters_switch(&job->counters, true);
    if (!run_start(run, error))
        return false;
    run->on_switch = switch_counting;
    run->context = &job->counters;
    if (run->delay_ns && !run_wait(run, run->started_ns + run->delay_ns))
        run_obey(run);
    count_until_over(job, MIN(run->started_ns + run->delay_ns, clock_now_ns()));
    run->on_switch = NULL;

    job->counts.has_times = run->target.starts_at_exec && !run->child.pid;
    series_add(&job->counts.user_ns, (double)run->child.times.user_ns);
    series_add(&job->counts.kernel_ns, (double)run->child.times.kernel_ns);
    return writer_check(&job->out, error);
}

int main(int argc, char **argv)
{
    struct job job = {.run = RUN_INITIAL, .repeats = 1};
    measuring_take_command(&job.run, cli_parse(&command, argc, argv, take_option, &job));
    check_options(&job);
    output_open(&job.out, job.output ? job.output : DESTINATION_STDERR);

    struct error error;
    bool ok = true;
    int status = EXIT_SUCCESS;
    for (uint64_t i = 0; ok && i < job.repeats && !job.run.stop_signal && !job.run.was_told_to_stop;
         i++) {
        ok = job.kernel_functions ? kernel_functions_run(&job.run, job.kernel_functions,
                                                         job.style.separator, &job.out, &error)
                                  : count_once(&job, &error);
        counters_close(&job.counters);
        if (!ok) {
            cli_failure(&error);
            run_outlast_failure(&job.run, &error, &cli_notices);
        }
        int own = run_finish(&job.run);
        status = own ? own : status;
    }
    if (ok && !job.interval_ns && !job.kernel_functions)
        counts_print_summary(&job.out.buffer, &job.counts, &job.style);
    if (!ok)
        writer_abandon(&job.out);
    if (ok ? output_finish(&job.out, true, &error) != EXIT_SUCCESS : !job.run.child.failed_to_exec)
        status = EXIT_FAILURE;

    array_deinit(&job.counts.all);
    buffer_deinit(&job.description);
    event_list_deinit(&job.events);
    array_deinit(&job.event_lists);
    target_deinit(&job.run.target);
    return status;
}
