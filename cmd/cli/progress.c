#include "cli/progress.h"

#include "cli/cli.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"

static pthread_t watcher;
static bool watching;
static atomic_bool shown;
static uint64_t total;

void progress_erase(void)
{
    if (atomic_exchange(&shown, false))
        fputs(ERASE_LINE, stderr);
}

static void *watch(void *context)
{
    const _Atomic uint64_t *done = context;
    for (sleep(1);; nanosleep(&(struct timespec){.tv_nsec = 200 * NS_PER_MS}, NULL)) {
        pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
        fprintf(stderr, ERASE_LINE "%s: %.0f%% of %ju MiB\r", cli_name(),
                100 * (double)*done / (double)total, (uintmax_t)(total / MIB));
        shown = true;
        pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, NULL);
    }
    return NULL;
}

void progress_watch_bytes(const _Atomic uint64_t *done, uint64_t size)
{
    total = size;
    if (size && !cli_is_quiet() && isatty(STDERR_FILENO))
        watching = pthread_create(&watcher, NULL, watch, (void *)done) == 0;
}

void progress_watch(const struct input *input)
{
    if (input->mappable)
        progress_watch_bytes(&input->offset, input->size);
}

void progress_stop(void)
{
    if (watching) {
        pthread_cancel(watcher);
        pthread_join(watcher, NULL);
    }
    watching = false;
    progress_erase();
}
