#include "perfdata/encode.h"

#include <sys/mman.h>

#define WORD_SIZE sizeof(uint64_t)
#define KEPT_FIELDS                                                                                \
    (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD |  \
     PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW)

struct perf_event_attr encoded_attr(const struct event *event, bool with_id)
{
    struct perf_event_attr attr = event->attr;
    /* perf refuses an attr longer than its own, and nothing past this size is used. */
    attr.size = PERF_ATTR_SIZE_VER5;
    attr.sample_type = (attr.sample_type & KEPT_FIELDS) | (with_id ? PERF_SAMPLE_IDENTIFIER : 0);
    attr.read_format = with_id ? PERF_FORMAT_ID : 0;
    attr.sample_regs_user = attr.branch_sample_type = 0;
    attr.sample_stack_user = 0;
    attr.context_switch = false;
    attr.sample_max_stack = UINT16_MAX;
    attr.mmap = attr.mmap2 = attr.comm = attr.comm_exec = attr.task = event->index == 0;
    return attr;
}

static void add_pair(struct buffer *out, int32_t first, int32_t second)
{
    buffer_add_u32(out, (uint32_t)first);
    buffer_add_u32(out, (uint32_t)second);
}

static void add_thread_time_and_cpu(struct buffer *out, const struct record *record)
{
    add_pair(out, record->pid, record->tid);
    buffer_add_u64(out, record->time_ns);
    add_pair(out, record->cpu, 0);
}

static void add_padded_text(struct buffer *out, struct str text)
{
    buffer_add_str(out, text);
    buffer_fill(out, 0, WORD_SIZE - text.len % WORD_SIZE);
}

static void add_chain(struct buffer *out, struct str chain, size_t room)
{
    bool fits = chain.len <= room;
    if (!fits)
        chain.len = room - room % WORD_SIZE - WORD_SIZE;
    buffer_add_u64(out, chain.len / WORD_SIZE + !fits);
    buffer_add_str(out, chain);
    if (!fits)
        buffer_add_u64(out, ADDRESS_TRUNCATED);
}

static void add_sample(struct buffer *out, const struct record *record, uint64_t fields,
                       uint64_t id)
{
    const size_t largest_fixed_part = 16 * WORD_SIZE;
    const struct record_sample *sample = &record->sample;
    if (fields & PERF_SAMPLE_IDENTIFIER)
        buffer_add_u64(out, id);
    buffer_add_u64(out, sample->ip);
    add_thread_time_and_cpu(out, record);
    if (fields & PERF_SAMPLE_PERIOD)
        buffer_add_u64(out, sample->period);
    if (fields & PERF_SAMPLE_CALLCHAIN)
        add_chain(out, sample->chain, UINT16_MAX - largest_fixed_part - sample->raw.len);
    if (fields & PERF_SAMPLE_RAW) {
        buffer_add_u32(out, (uint32_t)sample->raw.len);
        buffer_add_str(out, sample->raw);
    }
}

static void add_map(struct buffer *out, const struct record *record,
                    struct perf_event_header *header)
{
    const struct record_map *map = &record->map;
    add_pair(out, record->pid, record->tid);
    buffer_add_u64(out, map->start);
    buffer_add_u64(out, map->size);
    buffer_add_u64(out, map->file_offset);
    if (map->build_id.len) {
        header->misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
        buffer_add_u32(out, map->build_id.len);
        buffer_add(out, map->build_id.bytes, BUILD_ID_SIZE);
    } else {
        header->misc &= (uint16_t)~PERF_RECORD_MISC_MMAP_BUILD_ID;
        buffer_add_u64(out, map->device);
        buffer_add_u64(out, map->inode);
        buffer_add_u64(out, map->generation);
    }
    add_pair(out, PROT_READ | PROT_EXEC, MAP_PRIVATE);
    add_padded_text(out, map->path);
}

static void add_kernel_symbol(struct buffer *out, const struct record_map *map)
{
    uint32_t flags = map->is_code ? 0 : PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER;
    buffer_add_u64(out, map->start);
    buffer_add_u32(out, (uint32_t)map->size);
    buffer_add_u32(out, PERF_RECORD_KSYMBOL_TYPE_BPF | flags << 16);
    add_padded_text(out, map->path);
}

static bool add_side_band(struct buffer *out, const struct record *record,
                          struct perf_event_header *header, uint64_t id)
{
    switch (record->type) {
    case PERF_RECORD_MMAP2:
        add_map(out, record, header);
        return true;
    case PERF_RECORD_KSYMBOL:
        add_kernel_symbol(out, &record->map);
        return true;
    case PERF_RECORD_COMM:
        add_pair(out, record->pid, record->tid);
        add_padded_text(out, record->task.comm);
        return true;
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        add_pair(out, record->pid, record->task.parent_pid);
        add_pair(out, record->tid, record->task.parent_tid);
        buffer_add_u64(out, record->time_ns);
        return true;
    case PERF_RECORD_LOST:
        buffer_add_u64(out, id);
        buffer_add_u64(out, record->lost);
        return true;
    case PERF_RECORD_LOST_SAMPLES:
        buffer_add_u64(out, record->lost);
        return true;
    case PERF_RECORD_THROTTLE:
        buffer_add_u64(out, record->time_ns);
        buffer_add_u64(out, id);
        buffer_add_u64(out, id);
        return true;
    default:
        return false;
    }
}

void record_encode(struct buffer *out, const struct record *record,
                   const struct perf_event_attr *attr, uint64_t id)
{
    size_t start = out->len;
    struct perf_event_header header = {record->type, record->misc};
    buffer_add(out, &header, sizeof header);
    if (record->type == PERF_RECORD_SAMPLE) {
        add_sample(out, record, attr->sample_type, id);
    } else if (add_side_band(out, record, &header, id)) {
        add_thread_time_and_cpu(out, record);
        if (attr->sample_type & PERF_SAMPLE_IDENTIFIER)
            buffer_add_u64(out, id);
    } else {
        out->len = start;
        return;
    }
    header.size = (uint16_t)(out->len - start);
    memcpy(out->bytes + start, &header, sizeof header);
}
