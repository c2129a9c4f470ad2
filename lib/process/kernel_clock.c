#include "process/kernel_clock.h"

#include "base/file.h"

#include <fcntl.h>
#include <pthread.h>

static uint64_t namespace_offset_ns;

/* "monotonic   -3600   0", in seconds and nanoseconds. */
static void read_offset(void)
{
    SCOPED_BUFFER(text);
    const char *line = NULL;
    if (file_read(AT_FDCWD, &text, "/proc/self/timens_offsets"))
        line = strstr(buffer_cstr(&text), "monotonic");
    if (!line)
        return;
    char *rest;
    uint64_t seconds = (uint64_t)strtoll(line + strlen("monotonic"), &rest, 10);
    namespace_offset_ns = seconds * NS_PER_S + strtoull(rest, NULL, 10);
}

uint64_t kernel_clock_offset_ns(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_offset);
    return namespace_offset_ns;
}

uint64_t kernel_clock_now_ns(void)
{
    uint64_t offset_ns = kernel_clock_offset_ns();
    return clock_now_ns() - offset_ns;
}

/* The thread may be preempted between two readings, so the closest of a few pairs is taken. */
struct clock_reference kernel_clock_reference(void)
{
    const int tries = 3;
    struct clock_reference best = {0};
    uint64_t least_gap_ns = UINT64_MAX;
    for (int i = 0; i < tries; i++) {
        uint64_t time_ns = kernel_clock_now_ns();
        uint64_t wall_ns = clock_read_ns(CLOCK_REALTIME);
        uint64_t gap_ns = kernel_clock_now_ns() - time_ns;
        if (gap_ns < least_gap_ns) {
            least_gap_ns = gap_ns;
            best = (struct clock_reference){time_ns + gap_ns / 2, wall_ns};
        }
    }
    return best;
}

uint64_t kernel_clock_to_wall_ns(uint64_t time_ns)
{
    uint64_t age_ns = kernel_clock_now_ns() - time_ns;
    return clock_read_ns(CLOCK_REALTIME) - age_ns;
}

uint64_t kernel_clock_from_wall_ns(uint64_t wall_ns)
{
    uint64_t boot_ns = kernel_clock_to_wall_ns(0);
    return wall_ns > boot_ns ? wall_ns - boot_ns : 0;
}
