#include "base/crew.h"
#include "base/file.h"
#include "base/version.h"
#include "cli/downloads.h"
#include "cli/filter.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/truncated_files.h"
#include "load/format.h"
#include "samples/text_extent.h"
#include "session/file_choice.h"
#include "session/replay.h"

#include <sys/stat.h>
#include <unistd.h>

#define DEFAULT_FILE "perf.data"

enum {
    OPT_NS = CLI_LONG_ONLY,
    OPT_INLINE,
    OPT_NO_INLINE,
    OPT_SIGNATURES,
    OPT_SRCLINE,
    OPT_FULL_SOURCE_PATH,
    OPT_MAX_STACK,
    OPT_HEADER,
    OPT_HEADER_ONLY,
    OPT_PER_EVENT_DUMP,
    OPT_PID,
    OPT_TID,
    OPT_TIME,
    OPT_SYMFS,
    OPT_KALLSYMS,
    OPT_STRICT,
    OPT_ITRACE,
};

static const struct cli_option options[] = {
    {.help = "What to print"},
    {'F', "fields", "FIELDS",
     "comm, pid, tid, cpu, time, period, event, trace, ip, sym, symoff,\n"
     "dso, srcline, flags, addr; or changes to the usual, as in +pid,-period"},
    {OPT_SRCLINE, "srcline", NULL, "show source lines with full paths, here and in the filters"},
    {OPT_FULL_SOURCE_PATH, "full-source-path", NULL, "give -F +srcline full paths"},
    {OPT_NS, "ns", NULL, "print times in nanoseconds"},
    {OPT_INLINE, "inline", NULL, "show inlined calls, as is the default"},
    {OPT_NO_INLINE, "no-inline", NULL, "do not"},
    {OPT_SIGNATURES, "signatures", NULL, "show the argument lists of C++ functions"},
    {OPT_MAX_STACK, "max-stack", "N", "print at most N frames, from the leaf"},
    {OPT_HEADER, "header", NULL, "print the opening comments, as is the default"},
    {OPT_HEADER_ONLY, "header-only", NULL, "print nothing else"},
    {OPT_ITRACE, "itrace", "[LETTERS]",
     "decode Intel PT into b branches, c calls, r returns, e errors,\n"
     "i instructions, as in i100us or i1000i, and g their stacks"},
    {.help = "Which samples"},
    {OPT_PID, "pid", "PID[,PID]", "of these processes"},
    {OPT_TID, "tid", "TID[,TID]", "of these threads"},
    {'c', "comms", "NAME[,NAME]", "of threads with these names"},
    {'C', "cpu", "CPUS", "on these CPUs, as in 0-3,8"},
    {OPT_TIME, "time", "START,END",
     "between these times; either may be left out. Each is seconds as\n"
     "the samples show them, +30s from the start, -5m from the end, or\n"
     "14:30 or 2026-03-01T14:30:05Z. Or slices: 10%/2 or 0%-10%"},
    {'e', "event", "EVENT[,EVENT]", "of these events"},
    {.help = "Where symbols are"},
    {OPT_SYMFS, "symfs", "FOLDER", "a copy of the recording machine's files"},
    {OPT_KALLSYMS, "kallsyms", "FILE", "a copy of its /proc/kallsyms"},
    {'k', "vmlinux", "FILE", "its kernel, with symbols"},
    {.help = "Input and output"},
    {'i', "input", "FILE", "read FILE (default: stdin, or perf.data if that is a terminal)"},
    {OPT_STRICT, "strict", NULL, "fail on lines of text that make no sense"},
    {OPT_PER_EVENT_DUMP, "per-event-dump", NULL, "write FILE.EVENT.dump for each event"},
    {'o', "output", "FILE", "write to FILE; with --per-event-dump, to FILE.EVENT.dump"},
    CLI_WORKERS_OPTION,
};

static const struct cli_command command = {
    .name = "pscript",
    .usage = "[OPTION]... [[-i] FILE]...",
    .about = "Prints the samples of a perf.data, unwound and named, or selects from samples text.\n"
             "Several files are read as one recording, in time order.",
    .examples = "  pscript perf.data | pcollapse | pflame > out.svg\n"
                "  pscript -F +pid,+srcline --comms worker --time 1529.8,1530.2\n"
                "  pscript --time -5m, /var/lib/prec/perf.data* | pcollapse | pflame > last.svg\n"
                "  pscript --itrace=cr --ns perf.data | pcalls --tree\n"
                "  pscript -i two.data --per-event-dump\n",
    .options = options,
    .option_count = COUNT_OF(options),
};

struct job {
    struct replay_request replay;
    struct itrace_options itrace;
    struct stream stream;
    struct sample_reader text;
    char *input;
    const char *folder; /* if the one input is of the directory form */
    const char *output;
    bool per_event;
    ARRAY(char *) inputs;
    enum replay_result result;
};

static void take_selection(struct selection *selection, int key, const char *argument)
{
    struct str list = str_from(argument);
    ranges *set = key == OPT_PID   ? &selection->pids
                  : key == OPT_TID ? &selection->tids
                                   : &selection->cpus;
    if (key == 'c' || key == 'e')
        selection_add_names(key == 'c' ? &selection->comms : &selection->events, list, key == 'e');
    else if (key == OPT_TIME && !time_windows_parse(&selection->times, list))
        cli_usage_error("--time takes START,END in that order, as in 1529.8,1530.2 or +10s,+20s or "
                        "-5m, or 14:30,14:35, or slices such as 10%%/2 or 0%%-10%%, not '%s'",
                        argument);
    else if (key != OPT_TIME && !ranges_parse(set, list))
        cli_usage_error("%s takes numbers such as 1-3,8, not '%s'", cli_current_option(), argument);
}

static void take_option(void *context, int key, const char *argument)
{
    struct job *job = context;
    struct sample_style *style = &job->stream.style;
    struct error error;
    style->nanoseconds |= key == OPT_NS;
    job->replay.names.signatures |= key == OPT_SIGNATURES;
    style->added |= key == OPT_SRCLINE ? FIELD_SRCLINE : 0;
    job->replay.announces_lines |= key == OPT_SRCLINE;
    job->replay.names.full_paths |= key == OPT_SRCLINE || key == OPT_FULL_SOURCE_PATH;
    job->replay.header_only |= key == OPT_HEADER_ONLY;
    job->per_event |= key == OPT_PER_EVENT_DUMP;
    job->text.strict |= key == OPT_STRICT;
    if (key == 'F' && !sample_style_parse_fields(style, str_from(argument), &error))
        cli_usage_error("-F: %s", error.message);
    else if (key == OPT_ITRACE && !itrace_options_parse(&job->itrace, argument, &error))
        cli_usage_error("--itrace: %s", error.message);
    else if (key == OPT_ITRACE)
        job->replay.itrace = &job->itrace;
    else if (key == OPT_INLINE || key == OPT_NO_INLINE)
        style->no_inline = key == OPT_NO_INLINE;
    else if (key == OPT_MAX_STACK)
        style->max_stack = cli_integer(argument, 1, INT32_MAX);
    else if (key == OPT_SYMFS)
        job->replay.search.symfs = cli_existing_path(argument);
    else if (key == OPT_KALLSYMS)
        job->replay.search.kallsyms = cli_existing_path(argument);
    else if (key == 'k')
        job->replay.search.vmlinux = cli_existing_path(argument);
    else if (key == 'j')
        job->replay.workers = (unsigned)cli_integer(argument, 1, LARGEST_CREW);
    else if (key == 'i')
        job->input = (char *)argument;
    else if (key == 'o')
        job->output = argument;
    else if (argument && key != 'F')
        take_selection(&job->stream.selection, key, argument);
}

static bool read_recording(struct job *job, struct input *input, struct error *error)
{
    truncated_files_survive();
    job->result = replay_run(&job->replay, input, job->folder, &job->stream, error);
    if (job->result == REPLAY_WHOLE)
        truncated_files_report();
    return job->result != REPLAY_FAILED;
}

static bool read_recordings(struct job *job, struct error *error)
{
    struct recording_files files = {.notices = &cli_notices};
    truncated_files_survive();
    job->result = REPLAY_FAILED;
    if (recording_files_open(&files, job->inputs.items, job->inputs.count, error) &&
        file_choice_make(&files, &job->stream.selection.times, error)) {
        progress_watch_bytes(&files.bytes_read, files.bytes_chosen);
        job->result = replay_run_files(&job->replay, &files, &job->stream, error);
        progress_stop();
    }
    if (job->result == REPLAY_WHOLE)
        truncated_files_report();
    recording_files_deinit(&files);
    return job->result != REPLAY_FAILED;
}

static bool prepare_times_for_text(struct time_windows *times, struct input *input,
                                   struct error *error)
{
    struct extent extent;
    if ((times->list.count > 1 || time_windows_count_from_start(times)) &&
        !text_extent_may_have_waits(input, &times->expects_waits, error))
        return false;
    return !time_windows_need_extent(times) ||
           (text_extent_find(input, &extent, error) && time_windows_settle(times, &extent, error));
}

static bool read_input(void *context, struct input *input, struct error *error)
{
    struct job *job = context;
    bool is_recording;
    if (!format_detect(input, FORMAT_RECORDING, &is_recording, error))
        return false;
    if (is_recording)
        return read_recording(job, input, error);
    if (job->replay.itrace)
        return fail(error, "%s: --itrace decodes a recording, and this is text", input->name);
    if (!prepare_times_for_text(&job->stream.selection.times, input, error))
        return false;
    job->stream.header_only = job->replay.header_only;
    bool ok = sample_reader_read(&job->text, input, stream_sink(&job->stream), error) &&
              sample_reader_finish(&job->text, error);
    if (ok && job->replay.announces_lines && !job->text.info.lines)
        notice(&cli_notices,
               "%s: text has only the lines that it was printed with; give --srcline to prec, or "
               "to the pscript that reads the recording",
               input->name);
    return ok;
}

static void add_input(struct job *job, char *path)
{
    for (size_t len = strlen(path); len > 1 && path[len - 1] == '/';)
        path[--len] = '\0';
    array_push(&job->inputs, path);
}

static void choose_inputs(struct job *job, struct cli_words operands)
{
    if (job->input)
        add_input(job, job->input);
    for (size_t i = 0; i < operands.count; i++)
        add_input(job, operands.items[i]);
    if (!job->inputs.count && isatty(STDIN_FILENO) && access(DEFAULT_FILE, F_OK) < 0)
        cli_exit_with_usage();
    if (!job->inputs.count)
        add_input(job, (char *)(isatty(STDIN_FILENO) ? DEFAULT_FILE : "-"));
    if (job->inputs.count > 1 && job->replay.itrace)
        cli_usage_error("--itrace decodes one recording at a time");
    if (job->inputs.count > 1 && job->per_event && !job->output)
        cli_usage_error("--per-event-dump of several files needs -o, to name the dumps after");
}

static void remove_dump_on_abort(const struct writer *dump)
{
    if (dump->temporary_path)
        output_remove_on_abort(dump->temporary_path);
}

static bool read_one(struct job *job, const char *name, struct error *error)
{
    struct stat status;
    SCOPED_BUFFER(path);
    if (stat(name, &status) == 0 && S_ISDIR(status.st_mode))
        job->folder = name;
    buffer_printf(&path, job->folder ? "%s/data" : "%s", name);
    char *words[] = {buffer_cstr(&path), NULL};
    return filter_read((struct cli_words){words, 1}, read_input, job, error);
}

static bool print(struct job *job, struct writer *out, struct error *error)
{
    const char *first = job->inputs.items[0];
    filter_begin((struct cli_words){job->inputs.items, job->inputs.count});
    job->stream.out = job->per_event ? NULL : out;
    job->stream.dump_prefix = job->output ? job->output : strcmp(first, "-") ? first : "stdin";
    job->stream.dump_opened = remove_dump_on_abort;
    return (job->inputs.count > 1 ? read_recordings(job, error) : read_one(job, first, error)) &&
           stream_finish(&job->stream, &cli_notices, error);
}

int main(int argc, char **argv)
{
    struct job job = {.replay = {.search.notices = &cli_notices,
                                 .workers = cli_default_workers(),
                                 .producer = "pscript " PFLAME_VERSION},
                      .text.notices = &cli_notices};
    choose_inputs(&job, cli_parse(&command, argc, argv, take_option, &job));
    if (job.per_event && job.replay.header_only)
        cli_usage_error("--header-only prints no samples, so it does not go with --per-event-dump");
    job.replay.names.inlines = !job.stream.style.no_inline;
    job.replay.names.lines = sample_style_asks_for(&job.stream.style, FIELD_SRCLINE);
    job.stream.style.no_branch_notes = !job.output && !job.per_event && isatty(STDOUT_FILENO);
    job.replay.names.may_download = true;
    job.replay.search.downloads = cli_downloads_start();
    file_raise_limit();

    struct writer out;
    struct error error;
    output_open(&out, job.per_event ? NULL : job.output);
    bool ok = print(&job, &out, &error);
    int status = output_finish(&out, ok, &error);
    if (status == EXIT_SUCCESS && job.result == REPLAY_DAMAGED)
        status = cli_failure(&error);
    cli_downloads_end();
    stream_deinit(&job.stream);
    sample_reader_deinit(&job.text);
    array_deinit(&job.inputs);
    return status;
}
