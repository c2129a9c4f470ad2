#include "cli/filter.h"
#include "cli/output.h"
#include "folded/heading.h"
#include "folded/printer.h"
#include "profile/fold.h"

enum {
    MOST_DEFAULT_THREADS = 8,
    MOST_THREADS = 256
};

enum {
    OPT_PID = CLI_LONG_ONLY,
    OPT_TID,
    OPT_NO_COMM,
    OPT_MERGE_THREADS,
    OPT_KERNEL,
    OPT_JIT,
    OPT_ALL,
    OPT_INLINED,
    OPT_ADDRS,
    OPT_SRCLINE,
    OPT_SHORT,
    OPT_SIGNATURES,
    OPT_INLINE,
    OPT_CONTEXT,
    OPT_COUNT,
    OPT_NO_IDLE,
    OPT_SKIP_AFTER,
    OPT_RECURSION,
    OPT_ORDERED,
    OPT_TIMELINE,
    OPT_FROM,
    OPT_STRICT,
    OPT_BARE,
};

static const struct cli_option options[] = {
    {.help = "Roots"},
    {OPT_PID, "pid", NULL, "add the process id to the thread's name"},
    {OPT_TID, "tid", NULL, "add the process and thread ids"},
    {OPT_NO_COMM, "no-comm", NULL, "leave the thread's name out"},
    {OPT_MERGE_THREADS, "merge-threads", NULL, "make worker-1 and worker-2 one root"},
    {.help = "Names"},
    {OPT_KERNEL, "kernel", NULL, "mark kernel functions with _[k]"},
    {OPT_JIT, "jit", NULL, "mark JIT-compiled functions with _[j]"},
    {OPT_ALL, "all", NULL, "both --kernel and --jit"},
    {OPT_INLINED, "inlined", NULL, "mark inlined calls with _[i]"},
    {OPT_ADDRS, "addrs", NULL, "give the address of a frame that has no name"},
    {OPT_SRCLINE, "srcline", NULL, "add file and line, as is the default after prec --srcline"},
    {OPT_SHORT, "short", NULL, "drop template arguments"},
    {OPT_SIGNATURES, "signatures", NULL, "keep argument lists"},
    {OPT_INLINE, "inline", NULL, "no effect: inlined calls come from pscript"},
    {OPT_CONTEXT, "context", NULL, "no effect, likewise"},
    {.help = "Stacks"},
    {'e', "event-filter", "EVENT", "fold this event (default: the first) or pprof sample type"},
    {OPT_COUNT, "count", NULL, "weigh each sample 1, not its period"},
    {OPT_NO_IDLE, "no-idle", NULL,
     "leave out threads that only idled, after prec --wall or --off-cpu"},
    {OPT_SKIP_AFTER, "skip-after", "NAME", "drop the callers of NAME; may be repeated"},
    {OPT_RECURSION, "recursion", NULL, "fold a function's calls to itself"},
    {OPT_ORDERED, "ordered", NULL, "keep time order, for pflame --flamechart"},
    {OPT_TIMELINE, "timeline", NULL, "add comments that say when, and in which thread"},
    {.help = "Input and output"},
    {OPT_FROM, "from", "FORMAT",
     "samples folded bpftrace dtrace gdb jstack bcc pprof cpuprofile speedscope"},
    {OPT_STRICT, "strict", NULL, "fail on lines that make no sense"},
    {OPT_BARE, "bare", NULL, "omit the first line, which gives event and unit"},
    {'j', "threads", "N", "use N threads (default: one a CPU, up to 8)"},
    {'o', "output", "FILE", "write to FILE"},
};

static const struct cli_command command = {
    .name = "pcollapse",
    .usage = "[OPTION]... [FILE]...",
    .about = "Folds samples into one line for each distinct stack: root;caller;leaf WEIGHT.",
    .examples = "  prec -- ./app | pcollapse | pflame > app.svg\n"
                "  prec -- ./server | pcollapse --timeline | pflame > server.svg\n"
                "  prec --wall -p $(pgrep -n java) | pcollapse --no-idle | pflame > wall.svg\n"
                "  pscript perf.data | pcollapse --all | grep -e '^#' -e malloc | pflame > m.svg\n"
                "  pcollapse --from folded host*.folded > fleet.folded\n"
                "  pcollapse --from pprof -e alloc_space heap.pb.gz | pflame > heap.svg\n",
    .options = options,
    .option_count = COUNT_OF(options),
    .single_dash_long = true,
};

struct job {
    struct fold_options options;
    ARRAY(const char *) skip_after;
    bool from_folded;
    bool bare, wants_inlines;
    const char *output;

    struct fold *fold;
    struct loader loader;
};

static void take_naming_option(struct naming *naming, int key)
{
    naming->pid |= key == OPT_PID;
    naming->tid |= key == OPT_TID;
    naming->merge_threads |= key == OPT_MERGE_THREADS;
    naming->mark_kernel |= key == OPT_KERNEL || key == OPT_ALL;
    naming->mark_jit |= key == OPT_JIT || key == OPT_ALL;
    naming->mark_inlined |= key == OPT_INLINED;
    naming->addresses |= key == OPT_ADDRS;
    naming->srcline |= key == OPT_SRCLINE;
    naming->no_templates |= key == OPT_SHORT;
    naming->signatures |= key == OPT_SIGNATURES;
}

static void take_format(struct job *job, const char *argument)
{
    enum {
        SAMPLES,
        FOLDED,
        FIRST_IMPORTER
    };
    SCOPED_BUFFER(names);
    buffer_add_text(&names, "samples folded");
    for (size_t i = 0; importers[i]; i++)
        buffer_printf(&names, " %s", importers[i]->name);
    size_t choice = cli_choice(str_from(argument), buffer_cstr(&names));
    job->from_folded = choice == FOLDED;
    job->loader.import.importer =
        choice >= FIRST_IMPORTER ? importers[choice - FIRST_IMPORTER] : NULL;
}

static void take_option(void *context, int key, const char *argument)
{
    struct job *job = context;
    take_naming_option(&job->options.naming, key);
    job->options.no_comm |= key == OPT_NO_COMM;
    job->options.count |= key == OPT_COUNT;
    job->options.no_idle |= key == OPT_NO_IDLE;
    job->options.no_recursion |= key == OPT_RECURSION;
    job->options.ordered |= key == OPT_ORDERED;
    job->options.timeline |= key == OPT_TIMELINE;
    job->loader.strict |= key == OPT_STRICT;
    job->bare |= key == OPT_BARE;
    if (key == OPT_INLINE || key == OPT_CONTEXT)
        job->wants_inlines = true;
    else if (key == 'e')
        job->options.event = *argument ? argument : NULL;
    else if (key == OPT_SKIP_AFTER)
        array_push(&job->skip_after, argument);
    else if (key == OPT_FROM)
        take_format(job, argument);
    else if (key == 'j')
        job->loader.threads = (unsigned)cli_integer(argument, 1, MOST_THREADS);
    else if (key == 'o')
        job->output = argument;
}

static bool read_input(void *context, struct input *input, struct error *error)
{
    struct job *job = context;
    bool ok = loader_read(&job->loader, input, error);
    fold_gather(job->fold);
    return ok;
}

static bool collapse(struct job *job, struct cli_words inputs, struct writer *out,
                     struct error *error)
{
    struct loader *loader = &job->loader;
    struct profile_summary *summary = &loader->summary;
    if (job->from_folded)
        loader->stack_sink = fold_stack_sink(job->fold);
    else
        loader->sample_sink = fold_sink(job->fold, &loader->samples.info);
    if (!filter_read(inputs, read_input, job, error) || !loader_finish(loader, error) ||
        (!job->from_folded && !fold_finish_samples(job->fold, summary, error)))
        return false;
    if (job->from_folded && job->options.timeline && !summary->promises_timeline)
        notice(&cli_notices, "the input has no timeline; fold its samples with --timeline");

    measure_merge(&summary->measure, &loader->import.measure);
    if (!job->bare)
        heading_print(&out->buffer, &summary->measure);
    if (summary->timeline)
        folded_print_timeline(fold_stacks(job->fold), summary->timeline, out);
    else
        folded_print_stacks(fold_stacks(job->fold), out);
    return true;
}

static void settle_import(struct import *import, struct fold_options *folding)
{
    const struct importer *importer = import->importer;
    if (folding->count && importer->count_event) {
        if (folding->event)
            cli_usage_error("for %s, --count means --event-filter %s; give only one of them",
                            importer->name, importer->count_event);
        folding->event = importer->count_event;
        folding->count = false;
    }
    if (!folding->event)
        folding->event = importer->default_event;
    if (folding->timeline && !importer->has_times) {
        notice(&cli_notices,
               "dumps from %s have no times, so there is no timeline; for one, record with prec",
               importer->name);
        folding->timeline = false;
    }
    import->wanted_event = folding->event;
    import->wants_lines = folding->naming.srcline;
    import->wants_counts = folding->count;
    if (importer->read)
        folding->event = NULL;
}

static void settle_options(struct job *job)
{
    const struct naming *naming = &job->options.naming;
    if (job->from_folded &&
        (naming->pid || naming->tid || naming->mark_kernel || naming->mark_jit ||
         naming->mark_inlined || naming->addresses || naming->srcline || job->options.count ||
         job->options.no_idle || job->options.event))
        cli_usage_error(
            "folded stacks have no ids, objects, events or samples, so they take only --no-comm, "
            "--merge-threads, --short, --skip-after, --recursion, --ordered and --timeline");
    if (job->loader.import.importer)
        settle_import(&job->loader.import, &job->options);
    job->options.skip_after = job->skip_after.items;
    job->options.skip_after_count = job->skip_after.count;
    if (job->wants_inlines)
        notice(&cli_notices,
               "--inline and --context have no effect: prec and pscript expand "
               "inlined calls; for their lines use pscript -F +srcline and --srcline");
}

int main(int argc, char **argv)
{
    struct job job = {
        .options.notices = &cli_notices,
        .loader = {.threads = cli_default_threads(MOST_DEFAULT_THREADS),
                   .notices = &cli_notices,
                   .folded_refusal = "no samples: these stacks are already folded; give them to "
                                     "pflame, or merge them with --from folded"},
    };
    struct cli_words inputs = filter_begin(cli_parse(&command, argc, argv, take_option, &job));
    settle_options(&job);

    struct writer out;
    struct error error;
    output_open(&out, job.output);
    job.fold = fold_create(&job.options);
    bool ok = collapse(&job, inputs, &out, &error);
    int status = output_finish(&out, ok, &error);

    fold_destroy(job.fold);
    loader_deinit(&job.loader);
    array_deinit(&job.skip_after);
    return status;
}
