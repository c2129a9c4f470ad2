#include "cli/filter.h"
#include "cli/output.h"
#include "export/pprof.h"
#include "export/sqlite.h"
#include "export/trace.h"

#include <unistd.h>

enum {
    OPT_FORMAT = CLI_LONG_ONLY,
    OPT_STRICT
};

static const struct cli_option options[] = {
    {.help = "Options"},
    {OPT_FORMAT, "format", "FORMAT",
     "sqlite or trace, from samples; or pprof, from samples or folded stacks"},
    {OPT_STRICT, "strict", NULL, "fail on lines that make no sense"},
    {'o', "output", "FILE", "write to FILE, as sqlite must"},
};

static const struct cli_command command = {
    .name = "pexport",
    .usage = "--format FORMAT [OPTION]... [FILE]...",
    .about =
        "Writes a profile as an SQLite database with perf's tables, for pprof, or for Perfetto.",
    .examples =
        "  prec --functions 'order_*' -- ./app | pexport --format sqlite -o calls.db\n"
        "  prec -- ./app | pexport --format pprof > app.pb.gz && go tool pprof -top app.pb.gz\n"
        "  prec --wall -- ./app | pexport --format trace > app.json\n",
    .options = options,
    .option_count = COUNT_OF(options),
};

enum export_format {
    EXPORT_SQLITE,
    EXPORT_PPROF,
    EXPORT_TRACE,
    EXPORT_NONE
};

struct job {
    enum export_format format;
    const char *output;
    struct loader loader;
};

static void take_option(void *context, int key, const char *argument)
{
    struct job *job = context;
    job->loader.strict |= key == OPT_STRICT;
    if (key == OPT_FORMAT)
        job->format = (enum export_format)cli_choice(str_from(argument), "sqlite pprof trace");
    else if (key == 'o')
        job->output = argument;
}

static bool write_pprof(struct job *job, struct cli_words inputs, struct writer *out,
                        struct error *error)
{
    struct loader *loader = &job->loader;
    struct pprof *pprof = pprof_create();
    loader->sample_sink = pprof_sink(pprof);
    loader->stack_sink = pprof_stack_sink(pprof);
    bool ok = filter_load(inputs, loader, error) &&
              pprof_write(pprof, &loader->samples.info, loader->folded ? &loader->summary : NULL,
                          out, error);
    pprof_destroy(pprof);
    return ok;
}

/* Before the output is opened, which would wait for a FIFO's loader. */
static bool check_database_path(const char *path, struct error *error)
{
    struct destination *destination =
        destination_find(strcmp(path, "-") == 0 ? DESTINATION_STDOUT : path, error);
    if (!destination)
        return false;
    bool is_file = destination->kind == DESTINATION_FILE;
    destination_destroy(destination);
    return is_file ||
           fail(error, "%s: a database needs a regular file; give -o the name of one", path);
}

static bool write_sqlite(struct job *job, struct cli_words inputs, struct writer *out,
                         struct error *error)
{
    struct database *database = database_create(out->fd, out->name, error);
    if (!database)
        return false;
    struct sqlite_export *rows = sqlite_export_create(database, &job->loader.samples.info);
    job->loader.sample_sink = sqlite_export_sink(rows);
    bool ok = filter_load(inputs, &job->loader, error);
    if (ok)
        sqlite_export_finish(rows, &cli_notices);
    ok = ok && database_finish(database, error);
    sqlite_export_destroy(rows);
    database_destroy(database);
    return ok;
}

static bool write_trace(struct job *job, struct cli_words inputs, struct writer *out,
                        struct error *error)
{
    struct trace_export *trace = trace_export_create(out, &job->loader.samples.info);
    job->loader.sample_sink = trace_export_sink(trace);
    bool ok = filter_load(inputs, &job->loader, error);
    if (ok)
        trace_export_finish(trace, &cli_notices);
    trace_export_destroy(trace);
    return ok;
}

int main(int argc, char **argv)
{
    struct job job = {
        .format = EXPORT_NONE,
        .loader = {.notices = &cli_notices,
                   .folded_refusal =
                       "these are folded stacks, and this needs samples, from prec or pscript"}};
    struct cli_words inputs = filter_begin(cli_parse(&command, argc, argv, take_option, &job));
    if (job.format == EXPORT_NONE)
        cli_usage_error(
            "say which format to write: --format sqlite or --format pprof or --format trace");
    if (!job.output && (job.format == EXPORT_SQLITE || isatty(STDOUT_FILENO)))
        cli_usage_error("name the file to write with -o");

    struct writer out;
    struct error error;
    if (job.format == EXPORT_SQLITE && !check_database_path(job.output, &error))
        return cli_failure(&error);
    output_open(&out, job.output);
    bool ok = (job.format == EXPORT_SQLITE  ? write_sqlite
               : job.format == EXPORT_PPROF ? write_pprof
                                            : write_trace)(&job, inputs, &out, &error);
    loader_deinit(&job.loader);
    return output_finish(&out, ok, &error);
}
