#include "event/generic.h"

#include <stdio.h>
#include <strings.h>

struct event_names {
    const char *name, *alias;
};

/* Each table is in the order of the kernel's numbers. */
static const struct event_names hardware[] = {
    {"cycles", "cpu-cycles"},
    {"instructions"},
    {"cache-references"},
    {"cache-misses"},
    {"branches", "branch-instructions"},
    {"branch-misses"},
    {"bus-cycles"},
    {"stalled-cycles-frontend", "idle-cycles-frontend"},
    {"stalled-cycles-backend", "idle-cycles-backend"},
    {"ref-cycles"},
};

static const struct event_names software[] = {
    {"cpu-clock"},
    {"task-clock"},
    {"page-faults", "faults"},
    {"context-switches", "cs"},
    {"cpu-migrations", "migrations"},
    {"minor-faults"},
    {"major-faults"},
    {"alignment-faults"},
    {"emulation-faults"},
    {"dummy"},
    {"bpf-output"},
    {"cgroup-switches"},
};

enum {
    LOADS = 1,
    STORES = 2,
    PREFETCHES = 4,
    ALL = 7,
    OPERATIONS = 3,
    RESULTS = 2
};

static const struct {
    const char *name;
    unsigned operations;
} caches[] = {{"L1-dcache", ALL}, {"L1-icache", LOADS | PREFETCHES},
              {"LLC", ALL},       {"dTLB", ALL},
              {"iTLB", LOADS},    {"branch", LOADS},
              {"node", ALL}};

static const char *const cache_suffixes[OPERATIONS][RESULTS] = {
    {"loads", "load-misses"}, {"stores", "store-misses"}, {"prefetches", "prefetch-misses"}};

/* If `*index` is past the table, these two subtract the table's size from it and return false. */
static bool table_event_at(const struct event_names *table, size_t count, uint32_t type,
                           size_t *index, struct generic_event *event)
{
    if (*index >= count) {
        *index -= count;
        return false;
    }
    *event = (struct generic_event){.alias = table[*index].alias, .type = type, .config = *index};
    snprintf(event->name, sizeof event->name, "%s", table[*index].name);
    return true;
}

static bool cache_event_at(size_t *index, struct generic_event *event)
{
    for (size_t cache = 0; cache < COUNT_OF(caches); cache++) {
        for (size_t operation = 0; operation < OPERATIONS; operation++) {
            if (!(caches[cache].operations >> operation & 1))
                continue;
            if (*index >= RESULTS) {
                *index -= RESULTS;
                continue;
            }
            *event = (struct generic_event){.type = PERF_TYPE_HW_CACHE,
                                            .config = cache | operation << 8 | *index << 16};
            snprintf(event->name, sizeof event->name, "%s-%s", caches[cache].name,
                     cache_suffixes[operation][*index]);
            return true;
        }
    }
    return false;
}

bool generic_event_at(size_t index, struct generic_event *event)
{
    return table_event_at(hardware, COUNT_OF(hardware), PERF_TYPE_HARDWARE, &index, event) ||
           cache_event_at(&index, event) ||
           table_event_at(software, COUNT_OF(software), PERF_TYPE_SOFTWARE, &index, event);
}

static bool matches_name(struct str given, const char *name)
{
    return name && strlen(name) == given.len && strncasecmp(given.ptr, name, given.len) == 0;
}

bool generic_event_find(struct str name, struct perf_event_attr *attr)
{
    struct generic_event event;
    for (size_t i = 0; generic_event_at(i, &event); i++) {
        if (matches_name(name, event.name) || matches_name(name, event.alias)) {
            attr->type = event.type;
            attr->config = event.config;
            return true;
        }
    }
    return false;
}

static void add_base_name(struct buffer *out, const struct perf_event_attr *attr)
{
    struct generic_event event;
    for (size_t i = 0; generic_event_at(i, &event); i++) {
        /* On a hybrid CPU the high half is the core type. */
        if (event.type == attr->type && event.config == (attr->config & UINT32_MAX)) {
            buffer_add_text(out, event.name);
            return;
        }
    }
    if (attr->type == PERF_TYPE_RAW)
        buffer_printf(out, "r%llx", attr->config);
    else
        buffer_printf(out, "type%u/event=%#llx/", attr->type, attr->config);
}

void generic_event_add_name(struct buffer *out, const struct perf_event_attr *attr)
{
    add_base_name(out, attr);
    bool is_limited = attr->exclude_user || attr->exclude_kernel;
    if (is_limited || attr->precise_ip)
        buffer_add_char(out, ':');
    if (is_limited && !attr->exclude_kernel)
        buffer_add_char(out, 'k');
    if (is_limited && !attr->exclude_user)
        buffer_add_char(out, 'u');
    buffer_fill(out, 'p', attr->precise_ip);
}
