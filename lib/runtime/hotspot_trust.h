/*
 * How long what was read may be used without reading it again. A class or a compiled method that is
 * running can be freed only by a collection that begins later, and the JVM counts those, and the
 * classes that it unloads. So while such a count is as it was before the sample, all is in place.
 */
#pragma once

#include "runtime/hotspot_jvm.h"

/* Once the process is gone, what was checked this long before a sample still stands. */
#define JVM_RECENT_NS (3 * NS_PER_S)

struct hotspot_check {
    uint64_t time_ns;
    uint32_t count; /* before the sample that it was made for */
};

/* For each frame, before the rest. */
void hotspot_keep_up(struct hotspot *jvm);

static inline struct hotspot_check hotspot_check_now(const struct hotspot *jvm,
                                                     const struct hotspot_count *count)
{
    return (struct hotspot_check){jvm->read_at_ns, count->earlier};
}

/* `limit_ns` is for the ways of freeing things that nothing counts. */
static inline bool hotspot_is_trusted(const struct hotspot *jvm, const struct hotspot_count *count,
                                      struct hotspot_check check, uint64_t limit_ns)
{
    return check.time_ns == jvm->read_at_ns ||
           (check.count == count->now && jvm->read_at_ns - check.time_ns < limit_ns);
}

/* If so, and one thing is found in the place of another, the sample may have been in either. */
static inline bool hotspot_may_have_freed(const struct hotspot_count *count)
{
    return count->now != count->earlier;
}

/* Whether something that can no longer be read may be used all the same. */
static inline bool hotspot_outlives_process(const struct hotspot *jvm, struct hotspot_check check)
{
    return jvm->memory->is_gone && jvm->frame->sampled_at_ns < check.time_ns + JVM_RECENT_NS;
}
