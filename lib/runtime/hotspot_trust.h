/*
 * Whether what is read is what the sample was running, and how long it may be used without reading
 * it again. A class or a compiled method that is running can be freed only by a collection that
 * begins later, and the JVM counts those, and the classes that it unloads. So while those counts
 * are as they were before the sample, all is in place.
 */
#pragma once

#include "runtime/hotspot_jvm.h"

/* Once the process is gone, what was checked this long before a sample still stands. */
#define JVM_RECENT_NS (3 * NS_PER_S)
/* Unless it was purging this soon before, and may have gone on with that. */
#define JVM_RESTLESS_NS (100 * NS_PER_MS)

enum hotspot_part {
    JVM_CODE,
    JVM_CLASSES
};

struct hotspot_check {
    uint64_t time_ns;
    uint32_t count; /* before the sample that it was made for */
};

/* For each frame, before the rest. */
void hotspot_keep_up(struct hotspot *jvm);

/* As struct vm_kind has it. */
void hotspot_inherit(struct vm *vm, const struct vm *from);

/* It changes whenever that part may lose something. */
static inline uint32_t hotspot_count_for(const struct hotspot *jvm, enum hotspot_part part,
                                         const struct hotspot_counts *counts)
{
    return part == JVM_CLASSES && jvm->unloads_address ? counts->unloaded_classes
                                                       : counts->collections;
}

static inline struct hotspot_check hotspot_check_now(const struct hotspot *jvm,
                                                     enum hotspot_part part)
{
    return (struct hotspot_check){jvm->read_at_ns,
                                  hotspot_count_for(jvm, part, &jvm->before_sample)};
}

/* `limit_ns` is for the ways of freeing things that nothing counts. */
static inline bool hotspot_is_trusted(const struct hotspot *jvm, enum hotspot_part part,
                                      struct hotspot_check check, uint64_t limit_ns)
{
    return check.time_ns == jvm->read_at_ns ||
           (check.count == hotspot_count_for(jvm, part, &jvm->now) &&
            jvm->read_at_ns - check.time_ns < limit_ns);
}

/*
 * How many times, from before the sample until this call, that part may have lost something. Call
 * it after reading: what is read may have taken the place of what the sample was running.
 *
 * Most collections free neither code nor classes. So unless `has_changed`, which says that
 * something else was seen in that place before, only those count that are full or have unloaded a
 * class.
 */
uint32_t hotspot_count_purges(struct hotspot *jvm, enum hotspot_part part, bool has_changed);

/* Whether something that can no longer be read may be used all the same. */
static inline bool hotspot_outlives_process(const struct hotspot *jvm, struct hotspot_check check)
{
    uint64_t sampled_at_ns = jvm->frame->sampled_at_ns;
    return jvm->memory->is_gone && sampled_at_ns < check.time_ns + JVM_RECENT_NS &&
           sampled_at_ns > jvm->purged_at_ns + JVM_RESTLESS_NS;
}
