#include "pmu/descriptors.h"

#include <sys/ioctl.h>
#include <unistd.h>

struct descriptor_totals descriptor_read(const struct descriptor *descriptor)
{
    struct descriptor_totals totals = {0};
    (void)!read(descriptor->fd, &totals, sizeof totals);
    return totals;
}

static void switch_once(const struct descriptors *descriptors, unsigned long request, bool dummies)
{
    /* Backwards, so that a group's members are ready when its leader starts. */
    for (size_t i = descriptors->all.count; i-- > 0;) {
        const struct descriptor *descriptor = &descriptors->all.items[i];
        if (event_is_dummy(descriptor->event) == dummies &&
            !(descriptor->stands_by && request == PERF_EVENT_IOC_ENABLE))
            ioctl(descriptor->fd, request, 0);
    }
}

/*
 * A thread that is being started misses the request, and inherits the state from before it. The
 * kernel then swaps its events with its parent's, to save work at a context switch, so the old
 * state can pass to all later threads. Of a process that does nothing but start threads, one pass
 * left 13% of requests without effect, and four left 0.2%.
 */
void descriptors_switch(const struct descriptors *descriptors, unsigned long request, bool dummies)
{
    const int passes = 4;
    for (int i = 0; i < passes; i++)
        switch_once(descriptors, request, dummies);
}

void descriptors_deinit(struct descriptors *descriptors)
{
    array_each (descriptor, &descriptors->all)
        close(descriptor->fd);
    array_deinit(&descriptors->all);
}
