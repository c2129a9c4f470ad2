#include "cli/filter.h"

#include "base/sniff.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/signals.h"
#include "folded/lines.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <unistd.h>

#define GRACE_SECONDS 10
#define TEXT_OF(number) #number
#define GRACE_TEXT(seconds) TEXT_OF(seconds) " s"

static atomic_bool reads_a_pipe;
static atomic_bool input_is_open;

static void on_stop(int signal_number)
{
    if (!reads_a_pipe || signal_is_repeat())
        output_die_of(signal_number);
    if (signal_number != SIGINT)
        alarm(GRACE_SECONDS);
}

static void on_alarm(int signal_number)
{
    (void)signal_number;
    if (input_is_open)
        output_abort(
            "told to stop, but the input had not ended " GRACE_TEXT(GRACE_SECONDS) " later");
}

static void on_bus_error(int signal_number)
{
    (void)signal_number;
    output_abort("a file was cut short, or its disk failed, while it was being read");
}

static void handle(int signal_number, void (*handler)(int))
{
    signal_handle_unless_ignored(
        signal_number, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_RESTART});
}

static bool is_pipe(const char *path)
{
    struct stat status;
    int result = strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &status) : stat(path, &status);
    return result == 0 && (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode));
}

struct cli_words filter_begin(struct cli_words files)
{
    static char *standard_input[] = {(char *)"-", NULL};
    if (!files.count) {
        if (isatty(STDIN_FILENO))
            cli_exit_with_usage();
        files = (struct cli_words){standard_input, 1};
    }
    for (size_t i = 0; i < files.count; i++)
        reads_a_pipe = reads_a_pipe || is_pipe(files.items[i]);
    handle(SIGINT, on_stop);
    handle(SIGTERM, on_stop);
    handle(SIGHUP, on_stop);
    handle(SIGALRM, on_alarm);
    handle(SIGBUS, on_bus_error);
    handle(SIGPIPE, output_die_of);
    input_is_open = true;
    return files;
}

bool filter_read(struct cli_words inputs, filter_read_fn *read, void *context, struct error *error)
{
    bool ok = true;
    input_is_open = true;
    for (size_t i = 0; ok && i < inputs.count; i++) {
        struct input input;
        if (!input_open(&input, inputs.items[i], error))
            return false;
        progress_watch(&input);
        ok = read(context, &input, error);
        progress_stop();
        input_close(&input);
    }
    input_is_open = false;
    return ok;
}

void filter_report_lost(uint64_t lost, uint64_t kept)
{
    if (lost)
        notice(&cli_notices,
               "%" PRIu64 " sample%s lost while recording, beside %" PRIu64
               " kept; record with a larger -m or a lower -F",
               lost, lost == 1 ? " was" : "s were", kept);
}

bool filter_check_samples(const struct sample_reader *reader, struct cli_words inputs,
                          struct error *error)
{
    const char *name = inputs.items[inputs.count - 1];
    if (strcmp(name, "-") == 0)
        name = "stdin";
    filter_report_lost(reader->lost, reader->samples);
    if (reader->samples)
        return true;
    if (reader->junk.count)
        return fail(error,
                    "%s:%" PRIu64 ": no samples; expected the text of prec, pscript or "
                    "perf script, not: %s",
                    name, reader->junk.first_line, reader->junk.first_text);
    if (reader->info.producer)
        return fail(error,
                    "%s: no samples: none were taken or selected; a target that is idle or "
                    "very brief needs prec --wall or a higher -F",
                    name);
    return fail(error, "%s: no samples: the input is empty", name);
}

static bool read_folded(void *reader, struct input *input, struct error *error)
{
    return folded_reader_read(reader, input, error);
}

bool filter_read_folded(struct cli_words inputs, const struct folded_options *options,
                        struct profile_summary *summary, struct error *error)
{
    struct folded_reader *reader = folded_reader_create(options);
    bool ok = filter_read(inputs, read_folded, reader, error) &&
              folded_reader_finish(reader, summary, error);
    folded_reader_destroy(reader);
    return ok;
}

bool filter_input_is_folded(struct input *input, bool *is_folded, struct error *error)
{
    const size_t probe_size = 16 * KIB;
    if (!sniff_expect_text(input, error) || !input_peek(input, probe_size, error))
        return false;
    struct str start = buffer_str(&input->pending);
    /* One folded line can be longer than the probe. */
    *is_folded = !sample_text_is_likely(str_head(start, probe_size)) &&
                 (folded_text_is_likely(str_head(start, probe_size)) ||
                  (start.len >= probe_size && str_find_char(str_head(start, probe_size), ';') &&
                   !str_find(start, STR("\n\n"))));
    return true;
}
