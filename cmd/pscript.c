#include "base/file.h"
if (is_recording)
    return read_recording(job, input, error);
job->stream.header_only = job->replay.header_only;
return sample_reader_read(&job->text, input, stream_sink(&job->stream), error) &&
       sample_reader_finish(&job->text, error);
}

static void choose_input(struct job *job, struct cli_words operands)
{
    if (operands.count + (job->input != NULL) > 1)
        cli_usage_error("expected one input");
    if (operands.count)
        job->input = operands.items[0];
    if (!job->input && isatty(STDIN_FILENO) && access(DEFAULT_FILE, F_OK) < 0)
        cli_exit_with_usage();
    if (!job->input)
        job->input = (char *)(isatty(STDIN_FILENO) ? DEFAULT_FILE : "-");
    for (size_t len = strlen(job->input); len > 1 && job->input[len - 1] == '/';)
        job->input[--len] = '\0';
}

static void remove_dump_on_abort(const struct writer *dump)
{
    if (dump->temporary_path)
        output_remove_on_abort(dump->temporary_path);
}

static bool print(struct job *job, struct writer *out, struct error *error)
{
    struct stat status;
    SCOPED_BUFFER(path);
    if (stat(job->input, &status) == 0 && S_ISDIR(status.st_mode))
        job->replay.folder = job->input;
    buffer_printf(&path, job->replay.folder ? "%s/data" : "%s", job->input);
    char *words[] = {buffer_cstr(&path), NULL};
    job->inputs = filter_begin((struct cli_words){words, 1});

    job->stream.out = job->per_event ? NULL : out;
    job->stream.dump_prefix = job->output               ? job->output
                              : strcmp(job->input, "-") ? job->input
                                                        : "stdin";
    job->stream.dump_opened = remove_dump_on_abort;
    return filter_read(job->inputs, read_input, job, error) &&
           stream_finish(&job->stream, &cli_notices, error);
}

int main(int argc, char **argv)
{
    struct job job = {
        .replay = {.search.notices = &cli_notices, .producer = "pscript " PFLAME_VERSION},
        .text.notices = &cli_notices};
    choose_input(&job, cli_parse(&command, argc, argv, take_option, &job));
    if (job.per_event && job.replay.header_only)
        cli_usage_error("--header-only prints no samples, so it does not go with --per-event-dump");
    job.replay.names.inlines = !job.stream.style.no_inline;
    job.replay.names.lines = sample_style_asks_for(&job.stream.style, FIELD_SRCLINE);
    job.replay.names.may_download = true;
    file_raise_limit();

    struct writer out;
    struct error error;
    output_open(&out, job.per_event ? NULL : job.output);
    bool ok = print(&job, &out, &error);
    int status = output_finish(&out, ok, &error);
    if (status == EXIT_SUCCESS && job.result == REPLAY_DAMAGED)
        status = cli_failure(&error);
    stream_deinit(&job.stream);
    sample_reader_deinit(&job.text);
    return status;
}
