#include "runtime/hotspot_trust.h"

#include <sys/param.h>

#define MOST_COUNTER_BYTES (64 * KIB)

/* Among those that jstat shows. A value follows its name, aligned. 0 if they are turned off. */
static uint64_t find_counter(struct hotspot *jvm, const char *name)
{
    SCOPED_BUFFER(bytes);
    uint64_t start = hotspot_read(jvm, 0, JVM_COUNTERS_START);
    uint64_t size = hotspot_read(jvm, 0, JVM_COUNTERS_END) - start;
    remote_add(jvm->memory, start, MIN(size, MOST_COUNTER_BYTES), &bytes);
    struct str with_end = {name, strlen(name) + 1};
    const char *found = str_find(buffer_str(&bytes), with_end);
    if (!found)
        return 0;
    return start + howmany((size_t)(found - bytes.bytes) + with_end.len, JVM_WORD) * JVM_WORD;
}

static void find_counts(struct hotspot *jvm)
{
    uint64_t heap = hotspot_read(jvm, 0, JVM_JAVA_HEAP);
    if (!heap)
        return;
    jvm->collections.address = heap + hotspot_offset(jvm, JVM_JAVA_HEAP_COLLECTIONS);
    uint64_t unloads = find_counter(jvm, "java.cls.unloadedClasses");
    jvm->unloads.address = unloads ? unloads : jvm->collections.address;
}

static void read_count(struct hotspot *jvm, struct hotspot_count *count)
{
    count->earlier = count->now;
    count->now = remote_u32(jvm->memory, count->address);
}

void hotspot_keep_up(struct hotspot *jvm)
{
    if (jvm->read_at_ns == jvm->frame->read_at_ns)
        return;
    jvm->read_at_ns = jvm->frame->read_at_ns;
    if (!jvm->collections.address)
        find_counts(jvm);
    jvm->memory->is_one_off = false;
    read_count(jvm, &jvm->collections);
    read_count(jvm, &jvm->unloads);
    jvm->memory->is_one_off = true;
}
