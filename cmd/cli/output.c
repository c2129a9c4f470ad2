#include "cli/output.h"

#include "cli/cli.h"

#include <signal.h>
#include <stdatomic.h>
#include <sys/uio.h>
#include <unistd.h>

struct unfinished {
    struct unfinished *next;
    char path[];
};

static struct unfinished *_Atomic unfinished_files;
enum {
    MOST_CLEAN_UPS = 4
};
static void (*_Atomic clean_ups[MOST_CLEAN_UPS])(void);

void output_remove_on_abort(const char *path)
{
    size_t size = strlen(path) + 1;
    struct unfinished *file = memory_resize(NULL, 1, sizeof *file + size);
    memcpy(file->path, path, size);
    file->next = unfinished_files;
    unfinished_files = file;
}

void output_call_on_abort(void (*clean_up)(void))
{
    static size_t count;
    if (count < MOST_CLEAN_UPS)
        clean_ups[count++] = clean_up;
}

static void clean_up(void)
{
    for (const struct unfinished *file = unfinished_files; file; file = file->next)
        unlink(file->path);
    for (size_t i = 0; i < MOST_CLEAN_UPS && clean_ups[i]; i++)
        clean_ups[i]();
}

void output_abort(const char *message)
{
    /* Several threads may run out of memory at once, and the first is about to end them all. */
    static atomic_flag is_aborting = ATOMIC_FLAG_INIT;
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    while (atomic_flag_test_and_set(&is_aborting))
        pause();
    clean_up();
    struct iovec parts[] = {
        {(char *)cli_name(), strlen(cli_name())},
        {(char *)": ", 2},
        {(char *)message, strlen(message)},
        {(char *)"\n", 1},
    };
    (void)!writev(STDERR_FILENO, parts, COUNT_OF(parts));
    _exit(EXIT_FAILURE);
}

void output_die_of(int signal_number)
{
    clean_up();
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, signal_number);
    signal(signal_number, SIG_DFL);
    pthread_sigmask(SIG_UNBLOCK, &set, NULL);
    raise(signal_number);
}

void out_of_memory(void)
{
    output_abort("out of memory");
}

bool output_try_open(struct writer *out, const char *path, struct error *error)
{
    if (!writer_open(out, path, error))
        return false;
    if (out->temporary_path)
        output_remove_on_abort(out->temporary_path);
    /* Past `ulimit -f`, fail like any other write. */
    signal(SIGXFSZ, SIG_IGN);
    return true;
}

void output_open(struct writer *out, const char *path)
{
    struct error error;
    if (!output_try_open(out, path, &error))
        exit(cli_failure(&error));
}

int output_finish(struct writer *out, bool ok, struct error *error)
{
    if (ok)
        ok = writer_close(out, error);
    else
        writer_abandon(out);
    return ok ? EXIT_SUCCESS : cli_failure(error);
}
