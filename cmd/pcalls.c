#include "calls/paths.h"
#include "calls/trace_stat.h"
#include "cli/filter.h"
#include "cli/output.h"
#include "folded/heading.h"
#include "load/format.h"
#include "samples/event_name.h"

#include <inttypes.h>

enum {
    OPT_FUNCTION_TABLE = CLI_LONG_ONLY,
    OPT_SUMMARY,
    OPT_TREE,
    OPT_GRAPH,
    OPT_FOLDED,
    OPT_BY,
    OPT_MAX_DEPTH,
    OPT_MIN_TIME,
    OPT_ORDERED,
    OPT_ARCH,
    OPT_STRICT,
};

static const struct cli_option options[] = {
    {.help = "What to print (default: hits, time, mean and variance of each function)"},
    {OPT_BY, "by", "cpu|thread", "that table for each CPU or thread"},
    {OPT_SUMMARY, "summary", NULL, "each thread's system calls, as perf trace -s has them"},
    {OPT_TREE, "tree", NULL, "every call, under its process and thread"},
    {OPT_GRAPH, "graph", NULL, "the calls merged by their path"},
    {OPT_MAX_DEPTH, "max-depth", "N", "of either, only N levels"},
    {OPT_MIN_TIME, "min-time", "TIME", "and only what took this long; in us, or as in 2ms"},
    {OPT_FOLDED, "folded", NULL, "exact self times, for pflame"},
    {OPT_ORDERED, "ordered", NULL, "those in time order, for pflame --flamechart"},
    {.help = "Input and output"},
    {OPT_ARCH, "arch", "x86_64|aarch64",
     "whose system call numbers these are, if the input does not say"},
    {OPT_STRICT, "strict", NULL, "fail on lines that make no sense"},
    {'x', "field-separator", "SEP", "separate the columns with SEP, for scripts"},
    {'o', "output", "FILE", "write to FILE"},
};

static const struct cli_command command = {
    .name = "pcalls",
    .usage = "[OPTION]... [FILE]...",
    .about = "Pairs entries with exits, and prints exact call counts and times.",
    .examples = "  prec --syscalls -- ./app | pcalls --summary\n"
                "  prec --functions 'order_*' -- ./app | pcalls --tree --min-time 1ms\n"
                "  pscript --itrace=cr perf.data | pcalls --graph\n"
                "  pcalls /sys/kernel/tracing/trace_stat/function*\n",
    .options = options,
    .option_count = COUNT_OF(options),
};

struct job {
    int mode; /* one of the first five keys */
    enum grouping grouping;
    struct call_limits limits;
    bool ordered, has_kernel_files;
    const char *separator, *output;

    struct sample_reader samples;
    struct pairing pairing;
    struct statistics statistics;
    struct call_listing listing;
    struct call_paths paths;
};

static void take_option(void *context, int key, const char *argument)
{
    struct job *job = context;
    job->ordered |= key == OPT_ORDERED;
    job->samples.strict |= key == OPT_STRICT;
    if (key >= OPT_SUMMARY && key <= OPT_FOLDED) {
        if (job->mode != OPT_FUNCTION_TABLE && job->mode != key)
            cli_usage_error(
                "--summary, --tree, --graph and --folded each choose what to print; give one");
        job->mode = key;
    } else if (key == OPT_BY) {
        job->grouping = (enum grouping)cli_choice(str_from(argument), GROUPING_NAMES);
    } else if (key == OPT_MAX_DEPTH) {
        job->limits.max_depth = cli_integer(argument, 1, INT32_MAX);
    } else if (key == OPT_MIN_TIME) {
        job->limits.min_time_ns = cli_duration_ns(argument, NS_PER_US);
    } else if (key == OPT_ARCH) {
        cli_choice(str_from(argument), "x86_64 aarch64");
        job->samples.info.arch = argument;
    } else if (key == 'x') {
        job->separator = cli_separator(argument);
    } else if (key == 'o') {
        job->output = argument;
    }
}

static struct call_observer *choose_observer(struct job *job)
{
    if (job->ordered && job->mode == OPT_FUNCTION_TABLE)
        job->mode = OPT_FOLDED;
    bool is_tree = job->mode == OPT_TREE || job->mode == OPT_GRAPH;
    if ((job->grouping && job->mode != OPT_FUNCTION_TABLE) ||
        (job->ordered && job->mode != OPT_FOLDED) ||
        ((job->limits.max_depth || job->limits.min_time_ns) && !is_tree))
        cli_usage_error("--by goes with the default table, --ordered with --folded, and "
                        "--max-depth and --min-time with --tree or --graph");
    statistics_init(&job->statistics, job->mode == OPT_SUMMARY ? GROUP_THREAD : job->grouping);
    call_listing_init(&job->listing, job->limits);
    call_paths_init(&job->paths, &job->pairing, job->ordered);
    if (job->mode == OPT_TREE)
        return &job->listing.observer;
    return job->mode <= OPT_SUMMARY ? &job->statistics.observer : &job->paths.observer;
}

static bool read_kernel_file(struct job *job, struct input *input, struct error *error)
{
    struct junk junk = {0};
    if (job->mode != OPT_FUNCTION_TABLE || job->grouping == GROUP_THREAD)
        return fail(error,
                    "%s: the kernel's profiler keeps only totals for each CPU, so only the default "
                    "table can be made",
                    input->name);
    if (!input_peek(input, INPUT_UNIT_LIMIT, error))
        return false;
    if (!input->ended)
        return fail(error, "%s: longer than the limit of %zu MiB", input->name,
                    INPUT_UNIT_LIMIT / MIB);
    job->has_kernel_files = true;
    trace_stat_add(&job->statistics, &job->pairing, input->name, buffer_str(&input->pending),
                   &junk);
    return junk_report(&junk, input->name, job->samples.strict, &cli_notices, error);
}

static bool read_input(void *context, struct input *input, struct error *error)
{
    struct job *job = context;
    bool is_trace_stat;
    if (!format_detect(input, FORMAT_TRACE_STAT, &is_trace_stat, error))
        return false;
    if (is_trace_stat)
        return read_kernel_file(job, input, error);
    bool ok = sample_reader_read(&job->samples, input, &job->pairing.sink, error);
    pairing_finish(&job->pairing);
    return ok;
}

static bool read_calls(struct job *job, struct cli_words inputs, struct error *error)
{
    const struct pairing *pairing = &job->pairing;
    if (!filter_read(inputs, read_input, job, error))
        return false;
    if (job->has_kernel_files && !job->samples.samples)
        return job->statistics.all.count ||
               fail(error, "the kernel's profiler lists no function; was function_profile_enabled "
                           "set?");
    bool is_complete =
        job->samples.info.producer && !job->samples.lost && !job->samples.cut_inputs.count;
    if (is_complete && !job->samples.samples)
        return fail(error, "no call was made while the trace ran, or none was selected");
    if (!sample_reader_finish(&job->samples, error))
        return false;
    if (!pairing->boundaries && pairing->branches_of_no_kind)
        return fail(error, "none of the samples is an entry or an exit; if they are the branches "
                           "of a hardware trace, print them with -F +flags,+addr");
    if (!pairing->boundaries)
        return fail(error, "none of the samples is an entry or an exit; record them with prec "
                           "--syscalls or --functions");
    if (pairing->other_samples)
        notice(&cli_notices, "left out %" PRIu64 " samples that are neither entries nor exits",
               pairing->other_samples);
    pairing_report(pairing, &cli_notices);
    if (job->mode == OPT_TREE || job->mode == OPT_GRAPH)
        pairing_report_branches(pairing, &cli_notices);
    return true;
}

static bool print(struct job *job, struct writer *out, struct error *error)
{
    const struct measure measure = {(char *)job->samples.info.command, (char *)"calls",
                                    (char *)UNIT_NANOSECONDS};
    switch (job->mode) {
    case OPT_SUMMARY:
        if (job->pairing.branches == job->pairing.boundaries)
            return fail(error, "--summary is of system calls, which a hardware trace does not "
                               "name; leave it out for a summary of each function");
        return statistics_print_summary(&job->statistics, &job->pairing, job->separator, out) ||
               fail(error, "--summary is of system calls, and there are none; record them with "
                           "prec --syscalls");
    case OPT_TREE:
        call_listing_print(&job->listing, &job->pairing, job->separator, out);
        return true;
    case OPT_GRAPH:
        call_paths_print_graph(&job->paths, job->limits, job->separator, out);
        return true;
    case OPT_FOLDED:
        heading_print(&out->buffer, &measure);
        call_paths_print_folded(&job->paths, out);
        return true;
    default:
        statistics_print_functions(&job->statistics, &job->pairing, job->separator, out);
        return true;
    }
}

int main(int argc, char **argv)
{
    struct job job = {.mode = OPT_FUNCTION_TABLE, .samples.notices = &cli_notices};
    struct cli_words operands = cli_parse(&command, argc, argv, take_option, &job);
    pairing_init(&job.pairing, &job.samples.info, choose_observer(&job));
    struct cli_words inputs = filter_begin(operands);

    struct writer out;
    struct error error;
    output_open(&out, job.output);
    bool ok = read_calls(&job, inputs, &error) && print(&job, &out, &error);
    statistics_deinit(&job.statistics);
    call_listing_deinit(&job.listing);
    call_paths_deinit(&job.paths);
    pairing_deinit(&job.pairing);
    sample_reader_deinit(&job.samples);
    return output_finish(&out, ok, &error);
}
