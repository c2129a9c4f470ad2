#include "perfdata/auxtrace.h"

#include "base/cursor.h"
#include "event/record.h"
#include "perfdata/format.h"

static struct aux_stream *stream_of(struct auxtrace *trace, int32_t cpu, int32_t tid)
{
    array_each (stream, &trace->streams)
        if (stream->cpu == cpu && (cpu >= 0 || stream->tid == tid))
            return stream;
    array_push(&trace->streams, (struct aux_stream){cpu, tid});
    return &array_last(&trace->streams);
}

static void take_info(struct auxtrace *trace, struct cursor *body)
{
    trace->type = cursor_u32(body);
    cursor_u32(body);
    for (size_t i = 0; i < COUNT_OF(trace->info); i++)
        trace->info[i] = cursor_u64(body);
}

static void take_piece(struct auxtrace *trace, struct cursor *body, const struct raw_record *raw)
{
    struct aux_piece piece = {.file_offset = raw->offset + raw->header.size};
    piece.size = cursor_u64(body);
    piece.position = cursor_u64(body);
    uint64_t reference_tsc = cursor_u64(body);
    cursor_u32(body); /* the index of the buffer */
    int32_t tid = (int32_t)cursor_u32(body);
    int32_t cpu = (int32_t)cursor_u32(body);
    if (body->overrun || !raw->is_mapped)
        return;

    struct aux_stream *stream = stream_of(trace, cpu, tid);
    if (stream->pieces.count) {
        /* A size includes padding to 8 bytes, which may be in the middle of a packet. */
        struct aux_piece *last = &array_last(&stream->pieces);
        uint64_t unpadded = piece.position - last->position;
        if (unpadded < last->size && last->size - unpadded < sizeof(uint64_t))
            last->size = unpadded;
    } else {
        stream->tid = tid;
        stream->reference_tsc = reference_tsc;
    }
    array_push(&stream->pieces, piece);
}

static void take_loss(struct auxtrace *trace, struct cursor *body, const struct raw_record *raw,
                      const struct event_list *events)
{
    struct record record;
    uint64_t start = cursor_u64(body);
    uint64_t size = cursor_u64(body);
    if (!(cursor_u64(body) & PERF_AUX_FLAG_TRUNCATED) || record_decode(&record, raw->bytes, events))
        return;
    bool is_per_cpu = trace->info[PT_INFO_IS_PER_CPU];
    struct aux_stream *stream = stream_of(trace, is_per_cpu ? record.cpu : -1, record.tid);
    array_push(&stream->losses, (struct aux_loss){start + size, record.time_ns});
}

void auxtrace_find(struct auxtrace *trace, struct source *source, const struct event_list *events)
{
    struct raw_record raw;
    struct error damage; /* the replay will meet it too */
    while (source_next(source, &raw, &damage) == SOURCE_RECORD) {
        struct cursor body = cursor_over(str_skip(raw.bytes, sizeof raw.header));
        if (raw.header.type == RECORD_AUXTRACE_INFO)
            take_info(trace, &body);
        else if (raw.header.type == RECORD_AUXTRACE)
            take_piece(trace, &body, &raw);
        else if (raw.header.type == PERF_RECORD_AUX)
            take_loss(trace, &body, &raw, events);
    }
    array_each (stream, &trace->streams)
        array_sort(&stream->losses, array_compare_keys);
}

void auxtrace_deinit(struct auxtrace *trace)
{
    array_each (stream, &trace->streams) {
        array_deinit(&stream->pieces);
        array_deinit(&stream->losses);
    }
    array_deinit(&trace->streams);
}
