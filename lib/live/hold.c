#include "live/hold.h"

#include "base/procfs.h"
#include "live/urgency.h"
#include "process/kernel_clock.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

/* How long the reader may have been ready to run before it had the CPU. */
#define LONGEST_DELAY_NS (10 * NS_PER_US)
/* Without that figure: from the sample to the waking, which takes two interrupts and a switch. */
#define LONGEST_GAP_NS (60 * NS_PER_US)
/* A real-time one has the CPU as soon as the kernel allows, which may be at the end of a system
 * call. */
#define LONGEST_REAL_TIME_GAP_NS NS_PER_MS

static bool pin_to(int cpu)
{
    size_t size = CPU_ALLOC_SIZE((size_t)cpu + 1);
    cpu_set_t *set = memory_zeroed(1, size);
    CPU_SET_S((size_t)cpu, size, set);
    bool is_pinned = sched_setaffinity(0, size, set) == 0;
    free(set);
    return is_pinned;
}

/* "1520387 4113 12": the time that it has run, the time that it has been kept ready, its turns. */
enum statistic {
    STATISTIC_DELAY_NS = 1,
    STATISTIC_TURNS
};

static uint64_t read_statistic(const struct hold *hold, enum statistic which)
{
    char text[80];
    ssize_t size = pread(hold->statistics_fd, text, sizeof text, 0);
    struct str line = {text, size > 0 ? (size_t)size : 0};
    struct str words = str_take_until(&line, '\n');
    uint64_t value;
    for (unsigned i = 0; i < which; i++)
        str_take_word(&words);
    return str_to_decimal(str_take_word(&words), &value) ? value : 0;
}

bool hold_init(struct hold *hold, int cpu)
{
    *hold = (struct hold){cpu, urgency_raise_to_real_time(),
                          openat(procfs_tasks(), "thread-self/schedstat", O_RDONLY | O_CLOEXEC)};
    /* A kernel that has these figures switched off gives zeros. */
    if (hold->is_real_time || !read_statistic(hold, STATISTIC_TURNS))
        file_close(&hold->statistics_fd);
    return pin_to(cpu);
}

void hold_deinit(struct hold *hold)
{
    scheduling_file_close(&hold->scheduling);
    file_close(&hold->statistics_fd);
}

static uint64_t count_switches(void)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_THREAD, &usage);
    return (uint64_t)(usage.ru_nvcsw + usage.ru_nivcsw);
}

void hold_note_sleeping(struct hold *hold)
{
    hold->switches = count_switches();
    if (hold->statistics_fd >= 0)
        hold->delay_ns = read_statistic(hold, STATISTIC_DELAY_NS);
    hold->slept_at_ns = kernel_clock_now_ns();
}

void hold_note_woken(struct hold *hold)
{
    hold->woke_at_ns = kernel_clock_now_ns();
}

bool hold_has_begun(const struct hold *hold, const struct record *sample)
{
    if (sample->time_ns < hold->slept_at_ns || sample->time_ns > hold->woke_at_ns)
        return false;
    if (hold->statistics_fd >= 0)
        return read_statistic(hold, STATISTIC_DELAY_NS) - hold->delay_ns <= LONGEST_DELAY_NS;
    return hold->woke_at_ns - sample->time_ns <=
           (hold->is_real_time ? LONGEST_REAL_TIME_GAP_NS : LONGEST_GAP_NS);
}

enum hold_end hold_end(struct hold *hold, const struct record *sample)
{
    struct scheduling thread = proc_scheduling(&hold->scheduling, sample->pid, sample->tid);
    /* The one switch is that of the sleep. */
    if (thread.cpu != hold->cpu || thread.is_real_time || count_switches() != hold->switches + 1)
        return HOLD_BROKEN;
    return thread.is_runnable ? HOLD_RUNNABLE : HOLD_BLOCKED;
}
