#include "pmu/descriptors.h"

#include <sys/ioctl.h>
#include <unistd.h>

struct descriptor_totals descriptor_read(const struct descriptor *descriptor)
{
    struct descriptor_totals totals = {0};
    (void)!read(descriptor->fd, &totals, sizeof totals);
    return totals;
}

void descriptors_switch(const struct descriptors *descriptors, unsigned long request, bool dummies)
{
    /* Backwards, so that a group's members are ready when its leader starts. */
    for (size_t i = descriptors->all.count; i-- > 0;) {
        const struct descriptor *descriptor = &descriptors->all.items[i];
        if (event_is_dummy(descriptor->event) == dummies &&
            !(descriptor->stands_by && request == PERF_EVENT_IOC_ENABLE))
            ioctl(descriptor->fd, request, 0);
    }
}

void descriptors_deinit(struct descriptors *descriptors)
{
    array_each (descriptor, &descriptors->all)
        close(descriptor->fd);
    array_deinit(&descriptors->all);
}
