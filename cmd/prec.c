#include "base/crew.h"
#include "base/version.h"
#include "cli/measuring.h"
#include "cli/output.h"
#include "cli/truncated_files.h"
#include "perfdata/output.h"
#include "pmu/catalog.h"
#include "pmu/event_syntax.h"
#include "session/recording.h"
#include "unwind/cpu.h"

#include <sys/param.h>
#include <unistd.h>

enum {
    OPT_CALL_GRAPH = CLI_LONG_ONLY,
    OPT_NO_INLINE,
    OPT_SIGNATURES,
    OPT_SRCLINE,
    OPT_ARGV,
    OPT_NO_HOLD,
    OPT_NO_RUNTIMES,
    OPT_LIST,
    OPT_OFF_CPU,
    OPT_WALL,
    OPT_WAKERS,
    OPT_HEAP,
    OPT_LEAKS,
    OPT_SYSCALLS,
    OPT_FUNCTIONS,
    OPT_SWITCH_OUTPUT,
    OPT_SWITCH_MAX_FILES,
    OPT_MAX_SIZE,
};

static const struct cli_option options[] = {
    {.help = "Target (with none: every CPU that is not idle, until Ctrl-C)"},
    TARGET_OPTIONS,
    {.help = "Events"},
    {'e', "event", "EVENT[,EVENT]", "what to sample (default: cpu-clock)"},
    {'F', "freq", "HZ", "samples a second (default: 997)"},
    {'c', "count", "PERIOD", "take a sample every PERIOD events instead, or bytes such as 16K"},
    {OPT_OFF_CPU, "off-cpu", NULL, "weigh stacks by the time that threads were blocked at them"},
    {OPT_WALL, "wall", NULL, "weigh them by all elapsed time, running or waiting"},
    {OPT_WAKERS, "wakers", NULL, "with either, join each wait to the stack that ended it"},
    {OPT_HEAP, "heap", NULL, "weigh stacks by the bytes that a command allocates"},
    {OPT_LEAKS, "leaks", NULL, "weigh them by the bytes that it still holds at the end"},
    {OPT_SYSCALLS, "syscalls", NULL, "trace each system call, for pcalls"},
    {OPT_FUNCTIONS, "functions", "GLOB[,GLOB][@OBJECT]",
     "trace each call of these functions; may be repeated"},
    {OPT_LIST, "list", NULL, "list this machine's events, or those that match a glob"},
    {.help = "Stacks and names"},
    {'g', NULL, NULL, "record stacks, as is the default unless tracing calls"},
    {OPT_CALL_GRAPH, "call-graph", "METHOD",
     "dwarf (default), dwarf,SIZE to unwind only so many bytes, fp, lbr or none"},
    {OPT_NO_INLINE, "no-inline", NULL, "do not show inlined calls"},
    {OPT_SIGNATURES, "signatures", NULL, "show the argument lists of C++ functions"},
    {OPT_SRCLINE, "srcline", NULL, "show source lines with full paths, here and in the filters"},
    {OPT_ARGV, "argv", NULL, "name processes by their command lines, which may hold secrets"},
    {OPT_NO_HOLD, "no-hold", NULL, "do not keep unnamed JIT samples for a map written at exit"},
    {OPT_NO_RUNTIMES, "no-runtimes", NULL, "show a runtime's native frames, not its language's"},
    {.help = "Output"},
    {'o', "output", "FILE", "write a perf.data, not samples text"},
    {'z', "compress", NULL, "compress it"},
    {OPT_SWITCH_OUTPUT, "switch-output", "[=WHEN]",
     "start a new file on SIGUSR2, or at a time or size such as 1m or 100M"},
    {OPT_SWITCH_MAX_FILES, "switch-max-files", "N", "keep only the last N of those files"},
    {OPT_MAX_SIZE, "max-size", "SIZE", "stop when the file is this large"},
    {'m', "mmap-pages", "PAGES", "each CPU's ring buffer, in pages or with K, M or G"},
    CLI_WORKERS_OPTION,
};

static const struct cli_command command = {
    .name = "prec",
    .usage = "[OPTION]... [--] [COMMAND [ARGUMENT]...]",
    .about =
        "Samples a program or the whole system, and prints each sample's stack, unwound and named.",
    .examples =
        "  prec -- ./app | pcollapse | pflame > app.svg\n"
        "  prec -p $(pgrep -o nginx) --tree --duration 10 | pcollapse | pflame > nginx.svg\n"
        "  prec --leaks -- ./app | pcollapse | pflame > leaks.svg\n"
        "  prec -z -o app.data -e cpu-clock,page-faults -- ./app\n",
    .options = options,
    .option_count = COUNT_OF(options),
    .runs_a_command = true,
};

struct settings {
    struct run run;
    struct recording_request request;
    ARRAY(const char *) event_lists;
    bool list, off_cpu, syscalls, asks_for_stacks;
    bool heap, leaks, period_is_size;
};

static void take_call_graph(struct recording_request *request, const char *argument)
{
    struct plan *plan = &request->plan;
    struct str size_text = str_from(argument);
    uint64_t size = DEFAULT_STACK_COPY;
    plan->stacks =
        (enum stack_method)cli_choice(str_take_until(&size_text, ','), "dwarf fp lbr none");
    if (size_text.len && (plan->stacks != STACKS_CFI || !str_to_decimal(size_text, &size) ||
                          !size || size > LARGEST_STACK_COPY + sizeof(uint64_t)))
        cli_usage_error("--call-graph takes a size only after dwarf, from 8 to %d bytes",
                        LARGEST_STACK_COPY);
    plan->stack_copy = (uint32_t)MIN(roundup(size, sizeof(uint64_t)), LARGEST_STACK_COPY);
    request->limits_stacks = size_text.len;
}

static size_t parse_ring_size(const char *argument)
{
    const size_t largest = 1024 * MIB;
    struct str text = str_from(argument);
    uint64_t count = 0;
    size_t unit = (size_t)getpagesize();
    str_take_decimal(&text, &count);
    if (text.len)
        unit = (size_t)1 << 10 * cli_choice(text, "B K M G");
    if (!count || count > largest / unit)
        cli_usage_error("-m takes a number of pages, or a size up to 1G, not '%s'", argument);
    size_t size = (size_t)getpagesize();
    while (size < count * unit)
        size *= 2;
    return size;
}

/* As perf takes it: "signal", a size, a time, or several with commas. */
static void take_switch_output(struct rotation_rules *rules, const char *argument)
{
    SCOPED_BUFFER(text);
    struct str rest = str_from(argument ? argument : "signal");
    do {
        struct str word = str_take_until(&rest, ',');
        char unit = word.len ? str_end(word)[-1] : '?';
        text.len = 0;
        buffer_add_str(&text, word);
        if (str_equal(word, STR("signal")))
            rules->on_request = true;
        else if (char_is_one_of(unit, "BKMG"))
            rules->size = cli_size(buffer_cstr(&text));
        else if (!char_is_one_of(unit, "smhd") ||
                 (rules->interval_ns = cli_duration_ns(buffer_cstr(&text), 0)) < RUN_TICK_NS)
            cli_usage_error("--switch-output takes 'signal', a size such as 100M, or a time such "
                            "as 30s and at least 100ms, not '%s'",
                            argument);
    } while (rest.len);
}

static void take_period(struct settings *settings, const char *argument)
{
    settings->period_is_size = *argument && strchr("BKMG", argument[strlen(argument) - 1]);
    settings->request.plan.period =
        settings->period_is_size ? cli_size(argument) : cli_integer(argument, 1, INT64_MAX);
}

static void take_option(void *context, int key, const char *argument)
{
    struct settings *settings = context;
    struct recording_request *request = &settings->request;
    if (measuring_take_option(&settings->run, key, argument))
        return;
    request->names.inlines &= key != OPT_NO_INLINE;
    request->names.signatures |= key == OPT_SIGNATURES;
    request->names.full_paths = request->names.lines |= key == OPT_SRCLINE;
    request->argv |= key == OPT_ARGV;
    request->no_hold |= key == OPT_NO_HOLD;
    request->no_runtimes |= key == OPT_NO_RUNTIMES;
    request->compress |= key == 'z';
    settings->list |= key == OPT_LIST;
    settings->syscalls |= key == OPT_SYSCALLS;
    settings->asks_for_stacks |= key == 'g' || key == OPT_CALL_GRAPH;
    settings->off_cpu |= key == OPT_OFF_CPU;
    request->wall |= key == OPT_WALL;
    request->wakers |= key == OPT_WAKERS;
    settings->heap |= key == OPT_HEAP;
    settings->leaks |= key == OPT_LEAKS;
    if (key == 'e')
        array_push(&settings->event_lists, argument);
    else if (key == OPT_FUNCTIONS)
        array_push(&request->function_specs, argument);
    else if (key == 'F')
        request->plan.frequency =
            strcmp(argument, "max") ? cli_integer(argument, 1, INT32_MAX) : INT32_MAX;
    else if (key == 'c')
        take_period(settings, argument);
    else if (key == OPT_CALL_GRAPH)
        take_call_graph(request, argument);
    else if (key == 'o')
        request->output = strcmp(argument, "-") ? argument : NULL;
    else if (key == 'j')
        request->workers = (unsigned)cli_integer(argument, 1, LARGEST_CREW);
    else if (key == 'm')
        request->ring_size = parse_ring_size(argument);
    else if (key == OPT_SWITCH_OUTPUT)
        take_switch_output(&request->rotation, argument);
    else if (key == OPT_SWITCH_MAX_FILES)
        request->rotation.most_files = cli_integer(argument, 1, INT32_MAX);
    else if (key == OPT_MAX_SIZE)
        request->rotation.full_size = cli_size(argument);
}

static void check_heap_settings(const struct settings *settings)
{
    const struct recording_request *request = &settings->request;
    const struct run *run = &settings->run;
    const char *option = settings->heap ? "--heap" : "--leaks";
    if (settings->heap + settings->leaks + settings->off_cpu + request->wall +
            (settings->event_lists.count || request->traces_calls) >
        1)
        cli_usage_error("%s says what to measure, and goes with no other event", option);
    if (!run->command || run_names_target(run))
        cli_usage_error("%s preloads a library, so it needs a command to start, and no other "
                        "target; for what is running already, use -e page-faults",
                        option);
    if (request->plan.frequency)
        cli_usage_error("%s samples by bytes; in place of -F, give their number with -c", option);
    if (request->plan.period > LARGEST_HEAP_INTERVAL)
        cli_usage_error("with %s, -c takes a number of bytes up to 1G", option);
    if (request->plan.stacks != STACKS_CFI)
        cli_usage_error("%s unwinds a copy of the stack, so it needs --call-graph dwarf", option);
}

static void check_settings(const struct settings *settings)
{
    const struct recording_request *request = &settings->request;
    const struct plan *plan = &request->plan;
    if (settings->heap || settings->leaks)
        check_heap_settings(settings);
    else if (settings->period_is_size)
        cli_usage_error("-c takes a size only with --heap or --leaks; give a number of events");
    if (plan->frequency && plan->period)
        cli_usage_error("-F and -c both set the rate; give one");
    if (settings->off_cpu + request->wall + (settings->event_lists.count || request->traces_calls) >
        1)
        cli_usage_error(
            "--off-cpu and --wall each say what to measure, and go with no other event");
    if (request->wakers && !settings->off_cpu && !request->wall)
        cli_usage_error("--wakers tells what ended each wait, so it needs --off-cpu or --wall");
    if (request->wakers && plan->stacks == STACKS_NONE)
        cli_usage_error("--wakers joins two stacks, so it does not go with --call-graph none");
    if (request->traces_calls && plan->period)
        cli_usage_error("tracing takes every call, so it does not go with -c");
    if (request->names.lines && request->output)
        notice(&cli_notices,
               "--srcline changes only text; give it to pscript, to read the recording");
    if (request->compress && !request->output)
        cli_usage_error("-z compresses a recording, so it needs -o FILE");
    if ((rotation_is_wanted(&request->rotation) || request->rotation.full_size) && !request->output)
        cli_usage_error("--switch-output and --max-size are for a recording, so they need -o FILE");
    if (request->rotation.most_files && !rotation_is_wanted(&request->rotation))
        cli_usage_error("--switch-max-files needs --switch-output");
    if (request->ring_size && plan->stacks == STACKS_CFI &&
        request->ring_size < 2 * (size_t)plan->stack_copy)
        cli_usage_error("-m leaves no room for a sample, which has %u bytes of stack",
                        plan->stack_copy);
}

static bool choose_heap(struct settings *settings, struct error *error)
{
    struct recording_request *request = &settings->request;
    struct heap_options heap = {.seeks_leaks = settings->leaks,
                                .interval = request->plan.period ? request->plan.period
                                                                 : DEFAULT_HEAP_INTERVAL,
                                .slots_size = request->ring_size,
                                .stack_copy = request->plan.stack_copy,
                                .reads = (request->limits_stacks ? 0U : HEAP_READS_STACKS) |
                                         (request->no_runtimes ? 0U : HEAP_READS_INTERPRETERS)};
    heap_event_add(&request->events, heap.seeks_leaks, heap.interval);
    request->plan.period = heap.interval;
    request->plan.register_mask = heap_register_mask();
    request->plan.extended_mask = 0;
    request->heap = heap_source_create(&heap, &cli_notices, error);
    if (request->heap)
        settings->run.environment = heap_source_environment(request->heap);
    return request->heap;
}

static bool choose_events(struct settings *settings, struct error *error)
{
    struct recording_request *request = &settings->request;
    if (settings->heap || settings->leaks)
        return choose_heap(settings, error);
    if (settings->off_cpu || request->wall) {
        plan_add_waiting(&request->events, request->wall);
        return !request->wakers || plan_add_wakers(&request->events, error);
    }
    if (settings->syscalls)
        array_push(&settings->event_lists, "raw_syscalls:sys_enter,raw_syscalls:sys_exit");
    if (request->traces_calls && !settings->asks_for_stacks)
        request->plan.stacks = STACKS_NONE;
    if (!settings->event_lists.count && !request->traces_calls)
        array_push(&settings->event_lists,
                   request->plan.stacks == STACKS_LBR ? "cycles" : "cpu-clock");
    array_each (list, &settings->event_lists)
        if (!event_syntax_parse(&request->events, str_from(*list), error))
            return false;
    array_each (event, &request->events.events)
        if (event_is_dummy(*event))
            return fail(error, "the event dummy never fires, so there would be no samples");
    return true;
}

static int list_events(struct cli_words globs)
{
    struct writer out;
    struct error error;
    if (globs.count > 1)
        cli_usage_error("--list takes one glob; quote it from the shell");
    const char *glob = globs.count ? globs.items[0] : "*";
    output_open(&out, NULL);
    bool ok = catalog_print(&out.buffer, glob, &cli_notices) ||
              fail(&error, "no event matches '%s'", glob);
    return output_finish(&out, ok, &error);
}

static struct recording *_Atomic current_recording;

static void abort_recording(void)
{
    struct recording *recording = current_recording;
    if (recording)
        recording_abort(recording);
}

static void skip_downloads(void)
{
    struct recording *recording = current_recording;
    if (recording)
        recording_skip_downloads(recording);
}

static void switch_output(void)
{
    struct recording *recording = current_recording;
    if (recording)
        recording_switch_output(recording);
}

/* Returns the exit status. */
static int record(struct recording_request *request, struct run *run)
{
    struct error error;
    struct writer text = {.fd = -1};
    bool takes_stdout = !request->output;
    if ((request->output && !perfdata_output_check(request->output, &takes_stdout, &error)) ||
        (rotation_is_wanted(&request->rotation) &&
         !perfdata_series_check(request->output, &error)) ||
        !measuring_prepare(run, takes_stdout, &error))
        return cli_failure(&error);
    if (!request->output)
        output_open(&text, NULL);
    truncated_files_survive();
    current_recording = recording_create(request, run, request->output ? NULL : &text);
    output_call_on_abort(abort_recording);
    measuring_call_on_stop(skip_downloads);
    measuring_call_on_sigusr2(switch_output);

    bool ok = recording_run(current_recording, &error);
    if (ok) {
        truncated_files_report();
        recording_report(current_recording);
    } else {
        cli_failure(&error);
    }
    recording_destroy(atomic_exchange(&current_recording, NULL));
    writer_abandon(&text);
    if (!ok)
        run_outlast_failure(run, &error, &cli_notices);
    int status = run_finish(run);
    return ok || run->child.failed_to_exec ? status : EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    struct settings settings = {
        .run = RUN_INITIAL,
        .request = {.plan = {.stack_copy = DEFAULT_STACK_COPY,
                             .register_mask = cpu_host()->perf_mask,
                             .extended_mask = cpu_host()->perf_extended_mask,
                             .link_mask = cpu_host()->perf_link_mask,
                             .notices = &cli_notices},
                    .names = {.inlines = true, .may_download = true},
                    .workers = cli_default_workers(),
                    .producer = "prec " PFLAME_VERSION,
                    .notices = &cli_notices},
    };
    struct recording_request *request = &settings.request;
    memory_keep_large_blocks_apart();
    struct cli_words operands = cli_parse(&command, argc, argv, take_option, &settings);
    measuring_take_command(&settings.run, operands);
    request->plan.exclude_idle = run_has_no_target(&settings.run);
    request->traces_calls = settings.syscalls || request->function_specs.count;
    check_settings(&settings);
    if (settings.list)
        return list_events(operands);

    struct error error;
    int status =
        choose_events(&settings, &error) ? record(request, &settings.run) : cli_failure(&error);
    heap_source_destroy(request->heap);
    event_list_deinit(&request->events);
    target_deinit(&settings.run.target);
    array_deinit(&settings.event_lists);
    array_deinit(&request->function_specs);
    return status;
}
