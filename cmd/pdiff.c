#include "cli/filter.h"
#include "cli/output.h"
#include "folded/heading.h"
#include "folded/printer.h"
#include "gate/markdown.h"
#include "pdiff/runs.h"
#include "pdiff/verdicts.h"

enum {
    EXIT_REGRESSION = 3
};
enum {
    OPT_FAIL_OVER = CLI_LONG_ONLY,
    OPT_FAIL_SLOWER,
    OPT_SUMMARY,
    OPT_STRICT,
    OPT_BARE
};

static const struct cli_option options[] = {
    {.help = "Options"},
    {'n', "normalize", NULL, "scale the old counts to the new total"},
    {'s', "strip-hex", NULL, "make 0x7f12 in names 0x..."},
    {OPT_FAIL_SLOWER, "fail-slower", "P%",
     "exit 3 if the total or a function grew by more than P% of\n"
     "the old total and more than noise; name the cause"},
    {OPT_FAIL_OVER, "fail-over", "P%",
     "name the functions whose share grew by more than P points\n"
     "and more than sampling noise; exit 3 if there are any"},
    {OPT_SUMMARY, "summary", "FILE", "write the verdict and the largest changes as Markdown"},
    {OPT_STRICT, "strict", NULL, "fail on lines that make no sense"},
    {OPT_BARE, "bare", NULL, "omit the first line, which gives event and unit"},
    {'o', "output", "FILE", "write to FILE"},
};

static const struct cli_command command = {
    .name = "pdiff",
    .usage = "[OPTION]... OLD NEW",
    .about = "Puts two folded profiles side by side: stack old new.\n"
             "OLD and NEW may each be a folder of runs, which stands for their mean.",
    .examples = "  pdiff -n old.folded new.folded | pflame > change.svg\n"
                "  pdiff --fail-slower 10% --summary pr.md main/ branch/ | pflame > change.svg\n"
                "  pdiff --fail-over 5% main.folded branch.folded > /dev/null\n",
    .options = options,
    .option_count = COUNT_OF(options),
};

struct job {
    bool normalise, strict, bare, gates_shares, gates_slowdown;
    double points, percent;
    const char *output, *summary;

    file_names runs[SIDES];
    struct comparison comparison;
    growths grown_shares;
    struct slowdown slowdown;
};

/* False unless it is like "5%" or "2.5", and at most `most`. */
static bool parse_percent(const char *argument, uint64_t most, double *value)
{
    struct str text = str_from(argument);
    weight_t percent;
    str_drop(&text, STR("%"));
    if (!weight_parse(text, &percent) || percent > weight_of(most))
        return false;
    *value = weight_value(percent);
    return true;
}

static void take_option(void *context, int key, const char *argument)
{
    struct job *job = context;
    job->normalise |= key == 'n';
    job->comparison.strip_hex |= key == 's';
    job->strict |= key == OPT_STRICT;
    job->bare |= key == OPT_BARE;
    job->gates_shares |= key == OPT_FAIL_OVER;
    job->gates_slowdown |= key == OPT_FAIL_SLOWER;
    if (key == 'o')
        job->output = argument;
    if (key == OPT_SUMMARY)
        job->summary = argument;
    if (key == OPT_FAIL_OVER && !parse_percent(argument, 100, &job->points))
        cli_usage_error("--fail-over takes percentage points, such as 5%%, not '%s'", argument);
    if (key == OPT_FAIL_SLOWER && !parse_percent(argument, UINT32_MAX, &job->percent))
        cli_usage_error("--fail-slower takes a percentage, such as 10%%, not '%s'", argument);
}

static bool load_run(struct job *job, enum side side, char **path, struct error *error)
{
    struct loader loader = {.strict = job->strict,
                            .notices = &cli_notices,
                            .stack_sink = comparison_begin_run(&job->comparison, side, *path)};
    bool ok = filter_load((struct cli_words){path, 1}, &loader, error) &&
              comparison_end_run(&job->comparison, &loader.summary, error);
    loader_deinit(&loader);
    return ok;
}

static bool compare(struct job *job, struct error *error)
{
    for (enum side side = 0; side < SIDES; side++)
        array_each (path, &job->runs[side])
            if (!load_run(job, side, path, error))
                return false;
    comparison_finish(&job->comparison);
    if (job->gates_shares)
        share_growth_find(&job->comparison, job->points, &job->grown_shares);
    return !job->gates_slowdown ||
           slowdown_find(&job->slowdown, &job->comparison, job->percent, error);
}

static void print_columns(const struct job *job, struct writer *out)
{
    struct measure measure = job->comparison.measure;
    weight_t old = job->comparison.totals.of[SIDE_OLD], new = job->comparison.totals.of[SIDE_NEW];
    measure.old_scale = job->normalise && old && old != new ? (double)new / (double)old : 0;
    if (!job->bare)
        heading_print(&out->buffer, &measure);
    folded_print_comparison(&job->comparison, job->normalise, out);
}

/* The summary comes first, so that it is there even if the reader of the columns goes away. */
static int compare_and_write(struct job *job)
{
    struct writer out, summary;
    struct error error;
    output_open(&out, job->output);
    if (job->summary && !output_try_open(&summary, job->summary, &error))
        return output_finish(&out, false, &error);
    bool ok = compare(job, &error);
    if (job->summary && ok) {
        markdown_print(&summary.buffer, &job->comparison,
                       job->gates_slowdown ? &job->slowdown : NULL,
                       job->gates_shares ? &job->grown_shares : NULL, job->points);
        ok = writer_close(&summary, &error);
    } else if (job->summary) {
        writer_abandon(&summary);
    }
    if (ok)
        print_columns(job, &out);
    return output_finish(&out, ok, &error);
}

static int run(struct job *job, struct cli_words operands)
{
    struct error error;
    for (enum side side = 0; side < SIDES; side++)
        if (!runs_list(operands.items[side], &job->runs[side], &error))
            return cli_failure(&error);
    int status = compare_and_write(job);
    if (status != EXIT_SUCCESS)
        return status;
    if (job->gates_shares)
        verdicts_tell_shares(&job->comparison, &job->grown_shares, operands);
    if (job->gates_slowdown)
        verdicts_tell_slowdown(&job->comparison, &job->slowdown, operands);
    bool failed = job->grown_shares.count || job->slowdown.verdict == VERDICT_SLOWER;
    return failed ? EXIT_REGRESSION : EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    struct job job = {0};
    struct cli_words operands = cli_parse(&command, argc, argv, take_option, &job);
    if (!operands.count)
        cli_exit_with_usage();
    if (operands.count != SIDES ||
        (strcmp(operands.items[SIDE_OLD], "-") == 0 && strcmp(operands.items[SIDE_NEW], "-") == 0))
        cli_usage_error("expected two files or folders, OLD and NEW; one may be - for stdin");
    if (job.summary && strcmp(job.summary, job.output ? job.output : "-") == 0)
        cli_usage_error("the summary and the stacks would both go to '%s'; send the stacks "
                        "elsewhere with -o",
                        job.summary);
    filter_begin(operands);

    int status = run(&job, operands);
    for (enum side side = 0; side < SIDES; side++)
        file_names_deinit(&job.runs[side]);
    slowdown_deinit(&job.slowdown);
    array_deinit(&job.grown_shares);
    comparison_deinit(&job.comparison);
    return status;
}
