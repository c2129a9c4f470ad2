#include "cli/filter.h"

#include "cli/output.h"
#include "cli/progress.h"
#include "cli/signals.h"

#include <stdatomic.h>
#include <sys/stat.h>
#include <unistd.h>

#define GRACE_SECONDS 10
#define TEXT_OF(number) #number
#define GRACE_TEXT(seconds) TEXT_OF(seconds) " s"

static atomic_bool reads_a_pipe;
static atomic_bool input_is_open;
static bool (*_Atomic stop_hook)(void);

void filter_call_on_stop(bool (*end_wait)(void))
{
    stop_hook = end_wait;
}

static void on_stop(int signal_number)
{
    static atomic_bool has_ended_wait;
    if (stop_hook && stop_hook())
        has_ended_wait = true;
    if (!(reads_a_pipe || has_ended_wait) || signal_is_repeat())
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

static bool load_input(void *loader, struct input *input, struct error *error)
{
    return loader_read(loader, input, error);
}

bool filter_load(struct cli_words inputs, struct loader *loader, struct error *error)
{
    return filter_read(inputs, load_input, loader, error) && loader_finish(loader, error);
}
