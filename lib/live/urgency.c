#include "live/urgency.h"

#include "base/str.h"

#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SHORTEST_SLICE_NS (100 * NS_PER_US)
enum {
    URGENT_NICENESS = -10
};

/* The first version of the kernel's struct sched_attr, which only recent C libraries declare. */
struct scheduler_attributes {
    uint32_t size, policy;
    uint64_t flags;
    int32_t nice;
    uint32_t priority;
    uint64_t runtime_ns, deadline_ns, period_ns;
};

void urgency_raise(void)
{
    /* This takes privilege. */
    setpriority(PRIO_PROCESS, 0, URGENT_NICENESS);
    /* This takes none. From Linux 6.12, a thread with a shorter slice preempts as it wakes. */
    struct scheduler_attributes scheduling;
    if (syscall(SYS_sched_getattr, 0, &scheduling, sizeof scheduling, 0) < 0 ||
        scheduling.policy != SCHED_OTHER)
        return;
    scheduling.runtime_ns = SHORTEST_SLICE_NS;
    syscall(SYS_sched_setattr, 0, &scheduling, 0);
}

bool urgency_raise_to_real_time(void)
{
    struct sched_param lowest = {.sched_priority = sched_get_priority_min(SCHED_FIFO)};
    if (sched_setscheduler(0, SCHED_FIFO, &lowest) == 0)
        return true;
    urgency_raise();
    return false;
}
