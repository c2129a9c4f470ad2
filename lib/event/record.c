#include "event/record.h"

#include "base/cursor.h"

#include <sys/mman.h>
#include <sys/param.h>

#define WORD sizeof(uint64_t)
#define TRAILER_FIELDS                                                                             \
    (PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |                 \
     PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

static size_t count_bits(uint64_t bits)
{
    return (size_t)__builtin_popcountll(bits);
}

/* All events agree on where the id is, though on little else. */
static uint64_t find_id(uint32_t type, struct str body, const struct perf_event_attr *attr)
{
    uint64_t fields = attr->sample_type;
    size_t before = 0;
    size_t after = 0;
    if (!(fields & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)))
        return 0;
    if (!(fields & PERF_SAMPLE_IDENTIFIER)) {
        before = count_bits(
            fields & (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR));
        after = count_bits(fields & (PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU));
    }
    if (type == PERF_RECORD_SAMPLE)
        return bytes_u64_at(body, before);
    size_t from_end = (after + 1) * WORD;
    return attr->sample_id_all && body.len >= from_end
               ? bytes_u64_at(str_skip(body, body.len - from_end), 0)
               : 0;
}

static uint64_t take_if(struct cursor *cursor, uint64_t present)
{
    return present ? cursor_u64(cursor) : 0;
}

static void take_task(struct cursor *cursor, struct record *record)
{
    record->pid = (int32_t)cursor_u32(cursor);
    record->tid = (int32_t)cursor_u32(cursor);
}

/* These come in the same order in a sample and in a trailer, which has no address. */
static void take_identity(struct cursor *cursor, uint64_t fields, struct record *record)
{
    if (fields & PERF_SAMPLE_TID)
        take_task(cursor, record);
    record->time_ns = take_if(cursor, fields & PERF_SAMPLE_TIME);
    cursor_array(cursor,
                 count_bits(fields & (PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID)),
                 WORD);
    if (fields & PERF_SAMPLE_CPU)
        record->cpu = (int32_t)(uint32_t)cursor_u64(cursor);
}

static struct str take_counters(struct cursor *cursor, uint64_t format)
{
    struct str start = cursor->rest;
    uint64_t members = format & PERF_FORMAT_GROUP ? cursor_u64(cursor) : 1;
    cursor_array(
        cursor,
        count_bits(format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)),
        WORD);
    cursor_array(cursor, members,
                 WORD * (1 + count_bits(format & (PERF_FORMAT_ID | PERF_FORMAT_LOST))));
    return str_head(start, start.len - cursor->rest.len);
}

static struct str take_branches(struct cursor *cursor, uint64_t kind)
{
    uint64_t count = cursor_u64(cursor);
    take_if(cursor, kind & PERF_SAMPLE_BRANCH_HW_INDEX);
    struct str entries = cursor_array(cursor, count, sizeof(struct perf_branch_entry));
    if (kind & SAMPLE_BRANCH_COUNTERS)
        cursor_array(cursor, count, WORD);
    return entries;
}

static void take_stack(struct cursor *cursor, struct record_sample *sample)
{
    struct str start = cursor->rest;
    struct str copy = cursor_bytes(cursor, cursor_u64(cursor));
    sample->stack = str_head(copy, take_if(cursor, copy.len));
    sample->stack_field = str_head(start, start.len - cursor->rest.len);
}

/* The fields after the stack copy are of no use here. */
static void decode_sample(struct cursor *cursor, struct record *record)
{
    const struct perf_event_attr *attr = &record->event->attr;
    uint64_t fields = attr->sample_type;
    struct record_sample *sample = &record->sample;
    take_if(cursor, fields & PERF_SAMPLE_IDENTIFIER);
    sample->ip = take_if(cursor, fields & PERF_SAMPLE_IP);
    take_identity(cursor, fields, record);
    sample->period = fields & PERF_SAMPLE_PERIOD ? cursor_u64(cursor) : attr->sample_period;
    if (fields & PERF_SAMPLE_READ)
        sample->counters = take_counters(cursor, attr->read_format);
    if (fields & PERF_SAMPLE_CALLCHAIN)
        sample->chain = cursor_array(cursor, cursor_u64(cursor), WORD);
    if (fields & PERF_SAMPLE_RAW)
        sample->raw = cursor_bytes(cursor, cursor_u32(cursor));
    if (fields & PERF_SAMPLE_BRANCH_STACK)
        sample->branches = take_branches(cursor, attr->branch_sample_type);
    sample->register_abi = take_if(cursor, fields & PERF_SAMPLE_REGS_USER);
    if (sample->register_abi)
        sample->registers = cursor_array(cursor, count_bits(attr->sample_regs_user), WORD);
    if (fields & PERF_SAMPLE_STACK_USER)
        take_stack(cursor, sample);
}

static void decode_map(struct cursor *cursor, struct record *record)
{
    struct record_map *map = &record->map;
    take_task(cursor, record);
    map->start = cursor_u64(cursor);
    map->size = cursor_u64(cursor);
    map->file_offset = cursor_u64(cursor);
    map->is_code = !(record->misc & PERF_RECORD_MISC_MMAP_DATA);
    if (record->type == PERF_RECORD_MMAP2 && record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
        uint8_t len = (uint8_t)cursor_u32(cursor);
        map->build_id = build_id_from(str_head(cursor_bytes(cursor, BUILD_ID_SIZE), len));
    } else if (record->type == PERF_RECORD_MMAP2) {
        map->device = cursor_u64(cursor);
        map->inode = cursor_u64(cursor);
        map->generation = cursor_u64(cursor);
    }
    if (record->type == PERF_RECORD_MMAP2) {
        cursor_u32(cursor); /* prot, which perf 3.x left out of what it made up */
        map->is_shared = cursor_u32(cursor) & MAP_SHARED;
    }
    map->path = cursor_text(cursor, cursor->rest.len);
}

static void decode_kernel_symbol(struct cursor *cursor, struct record_map *map)
{
    map->start = cursor_u64(cursor);
    map->size = cursor_u32(cursor);
    uint32_t flags = cursor_u32(cursor) >> 16;
    map->is_code = !(flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER);
    map->path = cursor_text(cursor, cursor->rest.len);
}

static void decode_task(struct cursor *cursor, struct record *record)
{
    record->pid = (int32_t)cursor_u32(cursor);
    record->task.parent_pid = (int32_t)cursor_u32(cursor);
    record->tid = (int32_t)cursor_u32(cursor);
    record->task.parent_tid = (int32_t)cursor_u32(cursor);
}

static void decode_side_band(struct cursor *cursor, struct record *record)
{
    const struct perf_event_attr *attr = &record->event->attr;
    uint64_t fields = attr->sample_id_all ? attr->sample_type & TRAILER_FIELDS : 0;
    size_t trailer_size = count_bits(fields) * WORD;
    if (cursor->rest.len >= trailer_size) {
        struct cursor trailer =
            cursor_over(str_skip(cursor->rest, cursor->rest.len - trailer_size));
        take_identity(&trailer, fields, record);
    }

    switch (record->type) {
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
        decode_map(cursor, record);
        break;
    case PERF_RECORD_KSYMBOL:
        decode_kernel_symbol(cursor, &record->map);
        break;
    case PERF_RECORD_COMM:
        take_task(cursor, record);
        record->task.comm = cursor_text(cursor, cursor->rest.len);
        break;
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        decode_task(cursor, record);
        break;
    case PERF_RECORD_ITRACE_START:
        take_task(cursor, record);
        break;
    case PERF_RECORD_SWITCH_CPU_WIDE:
        record->other_task.pid = (int32_t)cursor_u32(cursor);
        record->other_task.tid = (int32_t)cursor_u32(cursor);
        break;
    case PERF_RECORD_LOST:
    case PERF_RECORD_LOST_SAMPLES:
        take_if(cursor, record->type == PERF_RECORD_LOST);
        record->lost = cursor_u64(cursor);
        break;
    case RECORD_CALLCHAIN_DEFERRED:
        record->deferred.cookie = cursor_u64(cursor);
        record->deferred.chain = cursor_array(cursor, cursor_u64(cursor), WORD);
        break;
    default:
        break;
    }
}

const char *record_decode(struct record *record, struct str bytes, const struct event_list *events)
{
    struct cursor cursor = cursor_over(bytes);
    struct perf_event_header header;
    cursor_copy(&cursor, &header, sizeof header);
    *record =
        (struct record){.type = header.type, .misc = header.misc, .pid = -1, .tid = -1, .cpu = -1};
    if (!events->events.count)
        return "a record comes before any event is described";

    const struct event *first = events->events.items[0];
    record->id = find_id(header.type, cursor.rest, &first->attr);
    record->event = event_list_find(events, record->id);
    if (header.type == PERF_RECORD_SAMPLE) {
        if (!record->event)
            return "a sample has an id that no event owns";
        decode_sample(&cursor, record);
    } else {
        record->event = record->event ? record->event : first;
        decode_side_band(&cursor, record);
    }
    return cursor.overrun ? "a record is too short for its fields" : NULL;
}

static bool has_unfilled_stack(const struct record *record)
{
    return record->type == PERF_RECORD_SAMPLE &&
           record->sample.stack_field.len > record->sample.stack.len + 3 * WORD;
}

size_t record_compact_size(const struct record *record, struct str bytes)
{
    if (!has_unfilled_stack(record))
        return bytes.len;
    size_t kept = roundup(record->sample.stack.len, WORD);
    return (size_t)(record->sample.stack_field.ptr - bytes.ptr) + WORD + (kept ? kept + WORD : 0);
}

void record_copy_compact(char *to, const struct record *record, struct str bytes)
{
    if (!has_unfilled_stack(record)) {
        memcpy(to, bytes.ptr, bytes.len);
        return;
    }
    const struct record_sample *sample = &record->sample;
    uint64_t filled = sample->stack.len, kept = roundup(filled, WORD);
    char *at = mempcpy(to, bytes.ptr, (size_t)(sample->stack_field.ptr - bytes.ptr));
    at = mempcpy(at, &kept, WORD);
    if (kept)
        at = mempcpy(mempcpy(at, sample->stack.ptr, kept), &filled, WORD);
    uint16_t size = (uint16_t)(at - to);
    memcpy(to + offsetof(struct perf_event_header, size), &size, sizeof size);
}

struct str record_whole_stack(const struct record *sample, struct buffer *scratch)
{
    if (!sample->sample.beyond_copy)
        return sample->sample.held_stack.len ? sample->sample.held_stack : sample->sample.stack;
    scratch->len = 0;
    buffer_add_str(scratch, sample->sample.stack);
    kept_stack_add_to(scratch, sample->sample.beyond_copy);
    return buffer_str(scratch);
}

size_t record_whole_stack_size(const struct record *sample)
{
    const struct kept_stack *beyond = sample->sample.beyond_copy;
    return MAX(sample->sample.stack.len + (beyond ? beyond->size : 0),
               sample->sample.held_stack.len);
}
