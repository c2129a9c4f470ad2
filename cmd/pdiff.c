#include "cli/filter.h"
#include "cli/output.h"
#include "folded/heading.h"
#include "folded/printer.h"

enum {
    EXIT_REGRESSION = 3
};
enum {
    OPT_FAIL_OVER = CLI_LONG_ONLY,
    OPT_STRICT,
    OPT_BARE
};

static const struct cli_option options[] = {
    {.help = "Options"},
    {'n', "normalize", NULL, "scale the old counts to the new total"},
    {'s', "strip-hex", NULL, "make 0x7f12 in names 0x..."},
    {OPT_FAIL_OVER, "fail-over", "P%",
     "name the functions whose share grew by more than P points\n"
     "and more than sampling noise; exit 3 if there are any"},
    {OPT_STRICT, "strict", NULL, "fail on lines that make no sense"},
    {OPT_BARE, "bare", NULL, "omit the first line, which gives event and unit"},
    {'o', "output", "FILE", "write to FILE"},
};

static const struct cli_command command = {
    .name = "pdiff",
    .usage = "[OPTION]... OLD NEW",
    .about = "Puts two folded profiles side by side: stack old new.",
    .examples = "  pdiff -n old.folded new.folded | pflame > change.svg\n"
                "  pdiff --fail-over 5% main.folded branch.folded > /dev/null\n",
    .options = options,
    .option_count = COUNT_OF(options),
};

struct job {
    struct comparison comparison;
    bool normalise, strict, bare, has_gate;
    double points;
    const char *output;
};

static void take_option(void *context, int key, const char *argument)
{
    struct job *job = context;
    job->normalise |= key == 'n';
    job->comparison.strip_hex |= key == 's';
    job->strict |= key == OPT_STRICT;
    job->bare |= key == OPT_BARE;
    if (key == 'o')
        job->output = argument;
    if (key == OPT_FAIL_OVER) {
        struct str text = str_from(argument);
        weight_t points;
        str_drop(&text, STR("%"));
        if (!weight_parse(text, &points) || points > weight_of(100))
            cli_usage_error("--fail-over takes percentage points, such as 5%%, not '%s'", argument);
        job->has_gate = true;
        job->points = weight_value(points);
    }
}

static bool load_side(struct job *job, enum side side, struct cli_words inputs, struct error *error)
{
    struct loader loader = {.strict = job->strict,
                            .notices = &cli_notices,
                            .stack_sink = comparison_sink(&job->comparison, side)};
    bool ok = filter_load((struct cli_words){inputs.items + side, 1}, &loader, error);
    /* The comparison takes over the summary's strings. */
    job->comparison.summaries[side] = loader.summary;
    loader.summary = (struct profile_summary){0};
    loader_deinit(&loader);
    return ok;
}

static bool compare(struct job *job, struct cli_words inputs, struct writer *out,
                    struct error *error)
{
    struct profile_summary *summaries = job->comparison.summaries;
    for (enum side side = 0; side < SIDES; side++)
        if (!load_side(job, side, inputs, error))
            return false;
    if (!measure_check_alike(&summaries[SIDE_OLD].measure, &summaries[SIDE_NEW].measure,
                             inputs.items[SIDE_NEW], error))
        return false;

    struct measure both = {0};
    for (enum side side = 0; side < SIDES && !job->bare; side++)
        measure_merge(&both, &summaries[side].measure);
    weight_t old = summaries[SIDE_OLD].total, new = summaries[SIDE_NEW].total;
    both.old_scale = job->normalise && old && old != new ? (double)new / (double)old : 0;
    heading_print(&out->buffer, &both);
    measure_deinit(&both);
    folded_print_comparison(&job->comparison, job->normalise, out);
    return true;
}

static bool report_growth(const struct job *job, struct cli_words inputs)
{
    for (enum side side = 0; side < SIDES; side++)
        if (comparison_samples(&job->comparison, side) <= 0)
            notice(&cli_notices,
                   "%s: its number of samples is unknown, so noise is not allowed for and the "
                   "threshold alone decides; keep pcollapse's first line, or fold with --count",
                   inputs.items[side]);
    growths found = {0};
    comparison_find_growth(&job->comparison, job->points, &found);
    array_each (growth, &found) {
        SCOPED_BUFFER(noise);
        if (growth->noise > 0)
            buffer_printf(&noise, ", noise %.2f", growth->noise);
        cli_message("grew from %.2f%% to %.2f%% (%s, +%.2f points%s): %.*s",
                    growth->shares[SIDE_OLD], growth->shares[SIDE_NEW],
                    growth->is_self ? "self" : "total",
                    growth->shares[SIDE_NEW] - growth->shares[SIDE_OLD], buffer_cstr(&noise),
                    STR_ARG(growth->function));
    }
    bool any = found.count > 0;
    array_deinit(&found);
    return any;
}

int main(int argc, char **argv)
{
    struct job job = {0};
    struct cli_words inputs = cli_parse(&command, argc, argv, take_option, &job);
    if (!inputs.count)
        cli_exit_with_usage();
    if (inputs.count != SIDES ||
        (strcmp(inputs.items[SIDE_OLD], "-") == 0 && strcmp(inputs.items[SIDE_NEW], "-") == 0))
        cli_usage_error("expected two files, OLD and NEW; one may be - for stdin");
    filter_begin(inputs);

    struct writer out;
    struct error error;
    output_open(&out, job.output);
    bool ok = compare(&job, inputs, &out, &error);
    int status = output_finish(&out, ok, &error);
    if (status == EXIT_SUCCESS && job.has_gate && report_growth(&job, inputs))
        status = EXIT_REGRESSION;
    comparison_deinit(&job.comparison);
    return status;
}
