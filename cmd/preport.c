#include "cli/filter.h"
#include "cli/output.h"
#include "folded/heading.h"
#include "preport/annotate.h"
#include "preport/live_table.h"

#include <inttypes.h>

enum {
    OPT_CHILDREN = CLI_LONG_ONLY,
    OPT_NO_CHILDREN,
    OPT_PERCENT_LIMIT,
    OPT_NO_IDLE,
    OPT_STDIO,
    OPT_ANNOTATE,
    OPT_SYMFS,
    OPT_LIVE,
    OPT_STRICT
};

static const struct cli_option options[] = {
    {.help = "The table"},
    {'s', "sort", "KEY[,KEY]",
     "a row for each distinct comm, pid, cpu, dso, sym or srcline\n(default: comm,dso,sym, and "
     "srcline after prec --srcline)"},
    {OPT_CHILDREN, "children", NULL,
     "count what a function calls, as the table does unless --live"},
    {OPT_NO_CHILDREN, "no-children", NULL, "count only its own time"},
    {'n', "show-nr-samples", NULL, "show the number of samples"},
    {OPT_PERCENT_LIMIT, "percent-limit", "P", "leave out rows and branches under P percent"},
    {OPT_NO_IDLE, "no-idle", NULL,
     "leave out threads that only idled, after prec --wall or --off-cpu"},
    {'K', "hide-kernel-symbols", NULL, "leave out the kernel's rows"},
    {'U', "hide-user-symbols", NULL, "leave out the others"},
    {'g', "call-graph", "TYPE,THRESHOLD,ORDER",
     "graph, fractal, flat, folded or none; a percentage; caller\nor callee; then percent, period "
     "or count\n(default: graph,0.5,caller,percent)"},
    {.help = "One function"},
    {OPT_ANNOTATE, "annotate", "FUNCTION",
     "print its source and instructions, each with its share"},
    {OPT_SYMFS, "symfs", "FOLDER", "a copy of the recording machine's programs and sources"},
    {.help = "Live"},
    {OPT_LIVE, "live", NULL, "redraw the hottest functions as samples arrive; q quits"},
    {'d', "delay", "SECONDS", "between redraws (default: 1)"},
    {.help = "Input and output"},
    {'i', "input", "FILE", "read FILE"},
    {OPT_STRICT, "strict", NULL, "fail on lines that make no sense"},
    {OPT_STDIO, "stdio", NULL, "print text, as is the default"},
    {'t', "field-separator", "SEP", "separate the columns with SEP, for scripts"},
    {'o', "output", "FILE", "write to FILE"},
};

static const struct cli_command command = {
    .name = "preport",
    .usage = "[OPTION]... [FILE]...",
    .about = "Prints the table and call graphs of perf report, from samples or folded stacks.",
    .examples = "  prec -- ./app | preport -g none --percent-limit 1\n"
                "  pscript perf.data | preport --no-children -g fractal,0.5,callee\n"
                "  prec --srcline -- ./app | preport --annotate knead\n"
                "  prec -p $(pgrep -n nginx) | preport --live\n",
    .options = options,
    .option_count = COUNT_OF(options),
};

struct job {
    struct section_style style;
    struct sort_order order;
    bool has_children, has_graph, has_graph_order, live, hide_kernel, hide_user, no_idle;
    uint64_t interval_ns;
    ARRAY(char *) files;
    const char *output, *annotated, *symfs;

    struct report report;
    struct loader loader;
};

static void take_sort(struct sort_order *order, struct str list)
{
    order->count = 0;
    do {
        struct str name = str_take_until(&list, ',');
        enum sort_key key = (enum sort_key)cli_choice(
            str_equal(name, STR("symbol")) ? STR("sym") : name, SORT_KEY_NAMES);
        if (!sort_order_has(order, key))
            order->keys[order->count++] = key;
    } while (list.len);
}

static void take_graph_word(struct job *job, struct str word)
{
    enum {
        CALLER = GRAPH_FOLDED + 1,
        CALLEE,
        FUNCTION, /* perf's default, and the only way here */
        FIRST_VALUE
    };
    struct graph_style *graph = &job->style.graph;
    size_t choice = cli_choice(word, GRAPH_TYPE_NAMES " caller callee function " GRAPH_VALUE_NAMES);
    if (choice < CALLER) {
        graph->type = (enum graph_type)choice;
    } else if (choice <= CALLEE) {
        graph->from_callee = choice == CALLEE;
        job->has_graph_order = true;
    } else if (choice >= FIRST_VALUE) {
        graph->value = (enum graph_value)(choice - FIRST_VALUE);
    }
}

static void take_graph(struct job *job, struct str list)
{
    size_t numbers = 0;
    job->has_graph = true;
    do {
        struct str word = str_take_until(&list, ',');
        weight_t threshold;
        if (!weight_parse(word, &threshold))
            take_graph_word(job, word);
        else if (numbers++)
            cli_usage_error("-g takes one number, the threshold; there is no print limit");
        else
            job->style.graph.threshold = weight_value(threshold);
    } while (list.len);
}

static void take_option(void *context, int key, const char *argument)
{
    struct job *job = context;
    job->style.show_samples |= key == 'n';
    job->hide_kernel |= key == 'K';
    job->hide_user |= key == 'U';
    job->no_idle |= key == OPT_NO_IDLE;
    job->live |= key == OPT_LIVE;
    job->loader.strict |= key == OPT_STRICT;
    job->has_children |= key == OPT_CHILDREN || key == OPT_NO_CHILDREN;
    if (key == OPT_CHILDREN || key == OPT_NO_CHILDREN)
        job->style.graph.children = key == OPT_CHILDREN;
    else if (key == 's')
        take_sort(&job->order, str_from(argument));
    else if (key == 'g')
        take_graph(job, str_from(argument));
    else if (key == OPT_PERCENT_LIMIT)
        job->style.graph.threshold = job->style.percent_limit = cli_number(argument, 0, 100);
    else if (key == 'd' && (job->interval_ns = cli_duration_ns(argument, NS_PER_S)) < NS_PER_MS)
        cli_usage_error("-d takes at least 1ms, not '%s'", argument);
    else if (key == 't')
        job->style.separator = cli_separator(argument);
    else if (key == 'i')
        array_push(&job->files, (char *)argument);
    else if (key == 'o')
        job->output = argument;
    else if (key == OPT_ANNOTATE)
        job->annotated = argument;
    else if (key == OPT_SYMFS)
        job->symfs = cli_existing_path(argument);
}

static void check_options(const struct job *job)
{
    if (job->symfs && !job->annotated)
        cli_usage_error("--symfs is only for --annotate");
    if (job->no_idle && (job->live || job->annotated))
        cli_usage_error("--no-idle cannot be used with --live or --annotate");
    if (!job->annotated)
        return;
    if (!name_without_marks(str_from(job->annotated)).len)
        cli_usage_error("--annotate takes the name of a function");
    if (job->live || job->order.count || job->has_graph || job->hide_kernel || job->hide_user)
        cli_usage_error("--annotate cannot be used with --live, -s, -g, -K or -U");
}

static void settle_options(struct job *job)
{
    struct graph_style *graph = &job->style.graph;
    if (!job->has_children)
        graph->children = !job->live && !job->annotated;
    if (!job->has_graph_order)
        graph->from_callee = !graph->children;
    if (!job->has_graph && job->style.separator)
        graph->type = GRAPH_NONE;
    report_init(&job->report, job->order.count
                                  ? job->order
                                  : (struct sort_order){{SORT_COMM, SORT_DSO, SORT_SYM}, 3});
    job->report.sorts_by_lines_if_told = !job->order.count;
    job->report.hide_kernel = job->hide_kernel;
    job->report.no_idle = job->no_idle;
    job->report.hide_user = job->hide_user;
}

/* Folded stacks name no objects, and their root need not be a thread. */
static void take_folded(void *context, const struct weighted_stack *weighted)
{
    struct job *job = context;
    if (!job->order.count && !job->report.is_folded)
        job->report.order = (struct sort_order){{SORT_SYM}, 1};
    report_take_folded(&job->report, weighted);
}

static void report_missing_keys(const struct job *job)
{
    const struct report *report = &job->report;
    if (sort_order_has(&job->order, SORT_SRCLINE) && !(report->fields & FIELD_SRCLINE))
        notice(&cli_notices, "the input has no source lines; print them with pscript -F +srcline");
    if (sort_order_has(&job->order, SORT_CPU) && !(report->fields & FIELD_CPU))
        notice(&cli_notices, "the input has no CPU numbers; perf records them with --sample-cpu");
    if (report->is_folded &&
        (sort_order_has(&job->order, SORT_DSO) || sort_order_has(&job->order, SORT_PID) ||
         job->style.show_samples || job->style.graph.value == GRAPH_COUNT))
        notice(&cli_notices, "folded stacks have no objects, thread ids or numbers of samples; "
                             "report on the samples");
    if (report->has_left_out_wakers)
        notice(&cli_notices,
               "the table says where threads waited; pflame also draws who woke them");
}

static bool read_input(void *context, struct input *input, struct error *error)
{
    struct job *job = context;
    bool ok = loader_read(&job->loader, input, error);
    idle_filter_end_input(&job->report.idle);
    return ok;
}

static bool report_idle(const struct job *job, struct error *error)
{
    if (job->loader.folded)
        return fail(error, "--no-idle needs samples; give it to the pcollapse that folds them");
    return idle_filter_report(&job->report.idle, &cli_notices, error);
}

static bool print_report(struct job *job, struct cli_words inputs, struct writer *out,
                         struct error *error)
{
    job->loader.sample_sink = &job->report.sink;
    job->loader.stack_sink =
        (struct stack_sink){&job->report.folded.names, take_folded, job, .takes_lines = true};
    if (!filter_read(inputs, read_input, job, error) || !loader_finish(&job->loader, error) ||
        (job->no_idle && !report_idle(job, error)))
        return false;
    report_missing_keys(job);
    heading_print(&out->buffer, &job->loader.summary.measure);
    job->style.show_samples &= !job->loader.folded;
    if (job->loader.folded && job->style.graph.value == GRAPH_COUNT)
        job->style.graph.value = GRAPH_PERIOD;
    if (!job->loader.folded)
        buffer_printf(&out->buffer, "# Total Lost Samples: %" PRIu64 "\n#\n",
                      job->loader.samples.lost);
    array_each (section, &job->report.sections) {
        buffer_add_text(&out->buffer, section == job->report.sections.items ? "" : "\n");
        section->counts_bytes |= measure_is_size(&job->loader.summary.measure);
        section_tally(section, &job->report);
        section_print(&job->report, section, &job->style, out);
    }
    return true;
}

static bool report_live(struct job *job, struct cli_words inputs, struct writer *out,
                        struct error *error)
{
    struct live_options live = {job->style, job->interval_ns, job->loader.strict};
    return live_table_run(inputs, &job->report, &live, out, error);
}

static bool annotate(const struct job *job, struct cli_words inputs, struct writer *out,
                     struct error *error)
{
    const struct section_style *style = &job->style;
    struct annotate_options annotation = {
        job->annotated,
        job->symfs,
        {style->graph.children, style->show_samples, style->percent_limit, style->separator},
        job->loader.strict};
    return annotate_run(inputs, &annotation, out, error);
}

int main(int argc, char **argv)
{
    struct job job = {.style.graph = {.type = GRAPH_ABSOLUTE, .threshold = 0.5},
                      .interval_ns = NS_PER_S,
                      .loader.notices = &cli_notices};
    struct cli_words operands = cli_parse(&command, argc, argv, take_option, &job);
    check_options(&job);
    for (size_t i = 0; i < operands.count; i++)
        array_push(&job.files, operands.items[i]);
    struct cli_words inputs = filter_begin((struct cli_words){job.files.items, job.files.count});
    settle_options(&job);

    struct writer out;
    struct error error;
    output_open(&out, job.output);
    bool ok = job.annotated ? annotate(&job, inputs, &out, &error)
              : job.live    ? report_live(&job, inputs, &out, &error)
                            : print_report(&job, inputs, &out, &error);
    int status = output_finish(&out, ok, &error);
    loader_deinit(&job.loader);
    report_deinit(&job.report);
    array_deinit(&job.files);
    return status;
}
