#include "cli/truncated_files.h"

#include "cli/cli.h"
#include "cli/output.h"

#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

static atomic_bool has_happened;

static void on_bus_error(int signal_number, siginfo_t *info, void *context)
{
    (void)context;
    size_t size = (size_t)getpagesize();
    char *page = (char *)info->si_addr - (uintptr_t)info->si_addr % size;
    if (info->si_code != BUS_ADRERR ||
        mmap(page, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) ==
            MAP_FAILED)
        output_die_of(signal_number);
    has_happened = true;
}

void truncated_files_survive(void)
{
    sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO},
              NULL);
}

void truncated_files_report(void)
{
    if (has_happened)
        notice(&cli_notices, "a file was cut short, or its disk failed, while it was being read; "
                             "some frames may be unnamed or missing");
}
