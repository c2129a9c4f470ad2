#include "runtime/hotspot_trust.h"

#include "process/kernel_clock.h"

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
    jvm->collections_address = heap + hotspot_offset(jvm, JVM_JAVA_HEAP_COLLECTIONS);
    jvm->unloads_address = find_counter(jvm, "java.cls.unloadedClasses");
}

typedef bool memory_reader(struct remote *remote, uint64_t address, void *into, size_t size);

/* No change if they cannot be read. */
static void read_counts(struct hotspot *jvm, memory_reader *read, struct hotspot_counts *counts)
{
    /* The tables leave out the count of full collections, which follows that of all. */
    uint32_t both[2], unloaded;
    if (!read(jvm->memory, jvm->collections_address, both, sizeof both))
        return;
    counts->collections = both[0];
    counts->full_collections = both[1];
    if (jvm->unloads_address && read(jvm->memory, jvm->unloads_address, &unloaded, sizeof unloaded))
        counts->unloaded_classes = unloaded;
}

void hotspot_keep_up(struct hotspot *jvm)
{
    if (jvm->read_at_ns == jvm->frame->read_at_ns)
        return;
    jvm->read_at_ns = jvm->frame->read_at_ns;
    if (!jvm->collections_address)
        find_counts(jvm);
    jvm->memory->is_one_off = false;
    read_counts(jvm, remote_try, &jvm->now);
    jvm->memory->is_one_off = true;
    if (jvm->frame->earliest_ns < jvm->next_at_ns)
        return;
    jvm->before_sample = jvm->next_at_ns ? jvm->next : jvm->now;
    jvm->next = jvm->now;
    jvm->next_at_ns = kernel_clock_now_ns();
}

void hotspot_inherit(struct vm *vm, const struct vm *from)
{
    struct hotspot *jvm = (struct hotspot *)vm;
    const struct hotspot *other = (const struct hotspot *)from;
    jvm->now = other->now;
    jvm->before_sample = other->before_sample;
    jvm->next = other->next;
    jvm->next_at_ns = other->next_at_ns;
    jvm->purged_at_ns = other->purged_at_ns;
}

uint32_t hotspot_count_purges(struct hotspot *jvm, enum hotspot_part part, bool has_changed)
{
    const struct hotspot_counts *before = &jvm->before_sample;
    struct hotspot_counts after = jvm->now;
    read_counts(jvm, remote_try_uncached, &after);
    uint32_t all = after.collections - before->collections;
    uint32_t full = after.full_collections - before->full_collections;
    /* One that had begun already cannot take what was running, but can make room for it. */
    uint32_t unloading = all ? MIN(all + 1, after.unloaded_classes - before->unloaded_classes) : 0;
    if (full || unloading)
        jvm->purged_at_ns = jvm->read_at_ns;
    if (part == JVM_CLASSES && jvm->unloads_address)
        return unloading;
    return has_changed ? all : MAX(full, unloading);
}
