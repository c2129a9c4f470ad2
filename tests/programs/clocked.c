/*
 * clocked FILE COMMAND...: runs the command, and writes to the file the task-clock of it and its
 * descendants, in milliseconds rounded up. That clock runs on while a host stalls the virtual
 * machine, so the work that a program was given sets no limit to a count of it. This does.
 */
#include <linux/perf_event.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    /* Any user may ask for this, and the clock counts the kernel's time all the same. */
    struct perf_event_attr attr = {
        .size = sizeof attr,
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_TASK_CLOCK,
        .inherit = 1,
        .exclude_kernel = 1,
    };
    int counter = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    pid_t command;
    int status;
    unsigned long long ns;
    if (argc < 3 || counter < 0 || posix_spawnp(&command, argv[2], NULL, NULL, argv + 2, environ) ||
        waitpid(command, &status, 0) < 0 || read(counter, &ns, sizeof ns) != sizeof ns)
        return 1;
    FILE *file = fopen(argv[1], "w");
    if (!file)
        return 1;
    fprintf(file, "%llu\n", (ns + 999999) / 1000000);
    return fclose(file) || status;
}
