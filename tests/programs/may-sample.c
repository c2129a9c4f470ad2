/* may-sample user|kernel|system|cycles: succeeds if the kernel lets this user sample that. */
#include <linux/perf_event.h>
#include <stdbool.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    const char *what = argc > 1 ? argv[1] : "user";
    bool whole_system = strcmp(what, "system") == 0;
    bool cycles = strcmp(what, "cycles") == 0;
    struct perf_event_attr attr = {
        .size = sizeof attr,
        .type = cycles ? PERF_TYPE_HARDWARE : PERF_TYPE_SOFTWARE,
        .config = cycles ? PERF_COUNT_HW_CPU_CYCLES : PERF_COUNT_SW_CPU_CLOCK,
        .sample_period = 1000000,
        .disabled = 1,
        .exclude_kernel = !whole_system && strcmp(what, "kernel") != 0,
    };
    int pid = whole_system ? -1 : 0;
    int cpu = whole_system ? 0 : -1;
    return syscall(SYS_perf_event_open, &attr, pid, cpu, -1, 0) < 0;
}
