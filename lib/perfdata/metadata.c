#include "perfdata/metadata.h"

#include "base/cursor.h"
#include "perfdata/format.h"

#include <sys/param.h>

#define MISC_BUILD_ID_HAS_SIZE (1 << 15)
enum {
    BUILD_ID_FIELD_SIZE = 24,
    EVENT_UPDATE_NAME = 2
};

bool metadata_add_event(struct metadata *metadata, struct str bytes, struct str ids)
{
    /* perf_event_attr only grows at its end, so a shorter or longer one is read as far as it goes.
     */
    struct perf_event_attr attr = {0};
    if (bytes.len < PERF_ATTR_SIZE_VER0)
        return false;
    memcpy(&attr, bytes.ptr, MIN(bytes.len, sizeof attr));
    struct event *event = event_list_add(&metadata->events, &attr, STR(""));
    for (struct cursor cursor = cursor_over(ids); cursor.rest.len >= sizeof(uint64_t);)
        event_list_add_id(&metadata->events, event, cursor_u64(&cursor));
    return true;
}

static struct str take_string(struct cursor *cursor)
{
    return cursor_text(cursor, cursor_u32(cursor));
}

static void set_text(char **text, struct str value)
{
    free(*text);
    *text = value.len ? str_dup(value) : NULL;
}

static void take_build_id(struct metadata *metadata, struct cursor *cursor)
{
    struct perf_event_header header;
    cursor_copy(cursor, &header, sizeof header);
    struct cursor entry = cursor_over(cursor_bytes(cursor, header.size - (uint64_t)sizeof header));
    cursor_u32(&entry); /* the pid of a guest, or -1 */
    struct str id = cursor_bytes(&entry, BUILD_ID_FIELD_SIZE);
    cursor->overrun |= entry.overrun;
    unsigned mode = header.misc & PERF_RECORD_MISC_CPUMODE_MASK;
    if (entry.overrun || mode == PERF_RECORD_MISC_GUEST_KERNEL ||
        mode == PERF_RECORD_MISC_GUEST_USER)
        return;
    if (header.misc & MISC_BUILD_ID_HAS_SIZE)
        id = str_head(id, (uint8_t)id.ptr[BUILD_ID_SIZE]);
    /* If perf found a vmlinux it lists the kernel under that path, but mappings use this name. */
    struct str path = cursor_text(&entry, entry.rest.len);
    if (mode == PERF_RECORD_MISC_KERNEL && str_starts(str_basename(path), STR("vmlinux")))
        path = STR("[kernel.kallsyms]");
    array_push(&metadata->build_ids, (struct listed_build_id){build_id_from(id), str_dup(path)});
}

/* Keeps what follows "--", which is the profiled command; without one, the whole command line. */
static void take_command(struct metadata *metadata, struct cursor *cursor)
{
    SCOPED_BUFFER(command);
    bool after_dashes = false;
    uint32_t count = cursor_u32(cursor);
    for (uint32_t i = 0; i < count && !cursor->overrun; i++) {
        struct str word = take_string(cursor);
        if (!after_dashes && str_equal(word, STR("--"))) {
            after_dashes = true;
            command.len = 0;
            continue;
        }
        metadata->has_argv |= !after_dashes && i == 1 && str_equal(word, STR(PREC_ARGV_OPTION));
        buffer_add_text(&command, command.len ? " " : "");
        buffer_add_str(&command, i ? word : str_basename(word));
    }
    set_text(&metadata->command, buffer_str(&command));
}

static void name_event(struct event *event, struct str name)
{
    if (event && name.len) {
        event_rename(event, name);
        event->has_recorded_name = true;
    }
}

static void take_event_names(struct metadata *metadata, struct cursor *cursor)
{
    struct event_list *events = &metadata->events;
    uint32_t count = cursor_u32(cursor);
    uint32_t attr_size = cursor_u32(cursor);
    for (uint32_t i = 0; i < count && !cursor->overrun; i++) {
        cursor_bytes(cursor, attr_size);
        uint32_t id_count = cursor_u32(cursor);
        struct str name = take_string(cursor);
        struct str ids = cursor_array(cursor, id_count, sizeof(uint64_t));
        struct event *event =
            ids.len ? table_get(&events->by_id, bytes_u64_at(ids, 0)).pointer : NULL;
        name_event(event || count != events->events.count ? event : events->events.items[i], name);
    }
}

bool metadata_is_from_prec(const struct metadata *metadata)
{
    return metadata->version && str_starts(str_from(metadata->version), STR(PREC_VERSION_PREFIX));
}

static void take_clock_data(struct metadata *metadata, struct cursor *cursor)
{
    struct clock_data data;
    cursor_copy(cursor, &data, sizeof data);
    if (cursor->overrun || data.version != CLOCK_DATA_VERSION)
        return;
    metadata->clock = (struct clock_reference){data.time_ns, data.wall_ns};
    if (cursor->rest.len && metadata_is_from_prec(metadata))
        set_text(&metadata->boot_id, take_string(cursor));
}

bool metadata_add_feature(struct metadata *metadata, uint64_t feature, struct str bytes)
{
    struct cursor cursor = cursor_over(bytes);
    char **texts[] = {[FEATURE_HOSTNAME] = &metadata->hostname,
                      [FEATURE_OS_RELEASE] = &metadata->os_release,
                      [FEATURE_VERSION] = &metadata->version,
                      [FEATURE_ARCH] = &metadata->arch};
    if (!bytes.len)
        return true;
    if (feature < COUNT_OF(texts) && texts[feature]) {
        set_text(texts[feature], take_string(&cursor));
    } else if (feature == FEATURE_TRACING_DATA) {
        if (!metadata->tracepoints)
            metadata->tracepoints = tracepoints_create();
        return tracepoints_add_data(metadata->tracepoints, bytes);
    } else if (feature == FEATURE_BUILD_ID) {
        while (cursor.rest.len && !cursor.overrun)
            take_build_id(metadata, &cursor);
    } else if (feature == FEATURE_COMMAND_LINE) {
        take_command(metadata, &cursor);
    } else if (feature == FEATURE_EVENT_NAMES) {
        take_event_names(metadata, &cursor);
    } else if (feature == FEATURE_CLOCK_DATA) {
        take_clock_data(metadata, &cursor);
    } else if (feature == FEATURE_SAMPLE_TIME && metadata_is_from_prec(metadata)) {
        /* perf's may be zero, or after --switch-output begin in an earlier file. */
        cursor_copy(&cursor, &metadata->sample_span, sizeof metadata->sample_span);
    }
    return !cursor.overrun;
}

static bool take_attr_record(struct metadata *metadata, struct str body)
{
    struct cursor cursor = cursor_over(str_skip(body, offsetof(struct perf_event_attr, size)));
    uint32_t size = cursor_u32(&cursor);
    size = size ? size : PERF_ATTR_SIZE_VER0;
    return size <= body.len &&
           metadata_add_event(metadata, str_head(body, size), str_skip(body, size));
}

bool metadata_add_record(struct metadata *metadata, struct str record, struct str payload)
{
    struct cursor cursor = cursor_over(record);
    struct perf_event_header header;
    cursor_copy(&cursor, &header, sizeof header);
    if (header.type == RECORD_ATTR)
        return take_attr_record(metadata, cursor.rest);
    if (header.type == RECORD_TRACING_DATA)
        return metadata_add_feature(metadata, FEATURE_TRACING_DATA, payload);
    if (header.type == RECORD_FEATURE) {
        uint64_t feature = cursor_u64(&cursor);
        return !cursor.overrun && metadata_add_feature(metadata, feature, cursor.rest);
    }
    if (header.type == RECORD_BUILD_ID)
        return metadata_add_feature(metadata, FEATURE_BUILD_ID, record);
    if (header.type == RECORD_EVENT_UPDATE && cursor_u64(&cursor) == EVENT_UPDATE_NAME) {
        struct event *event = event_list_find(&metadata->events, cursor_u64(&cursor));
        name_event(event, cursor_text(&cursor, cursor.rest.len));
    }
    return !cursor.overrun;
}

void metadata_finish(struct metadata *metadata)
{
    SCOPED_BUFFER(name);
    array_each (item, &metadata->events.events) {
        struct event *event = *item;
        name.len = 0;
        if (!event->has_recorded_name && event->attr.type == PERF_TYPE_TRACEPOINT &&
            metadata->tracepoints &&
            tracepoints_add_name(metadata->tracepoints, event->attr.config, &name))
            name_event(event, buffer_str(&name));
    }
}

void metadata_deinit(struct metadata *metadata)
{
    event_list_deinit(&metadata->events);
    tracepoints_destroy(metadata->tracepoints);
    free(metadata->hostname);
    free(metadata->os_release);
    free(metadata->version);
    free(metadata->arch);
    free(metadata->command);
    free(metadata->boot_id);
    array_each (entry, &metadata->build_ids)
        free(entry->path);
    array_deinit(&metadata->build_ids);
}
