#include "perfdata/source.h"

#include "base/cursor.h"
#include "perfdata/format.h"

#include <inttypes.h>
#include <sys/param.h>

#define DECOMPRESS_STEP (256 * KIB)
#define SKIP_STEP MIB
#define LONGEST_TRAILING_TEXT (64 * KIB)
#define CUT_SHORT "it ends in the middle of a record"

void source_describe_damage(struct error *error, const char *name, uint64_t offset,
                            const char *fault)
{
    error_set(error, 0, "%s: damaged at byte offset %" PRIu64 ": %s", name, offset, fault);
}

static enum source_result damaged(const struct source *source, uint64_t offset, const char *fault,
                                  struct error *error)
{
    source_describe_damage(error, source->name, offset, fault);
    return SOURCE_DAMAGED;
}

/* At least `size` bytes, unless the source ends first. */
static bool look_ahead(struct source *source, size_t size, struct str *bytes, struct error *error)
{
    struct input *pipe = source->pipe;
    if (pipe && pipe->pending.len - source->pipe_used < size) {
        input_skip(pipe, source->pipe_used);
        source->pipe_used = 0;
        if (!input_peek(pipe, size, error))
            return false;
    }
    *bytes = pipe ? str_skip(buffer_str(&pipe->pending), source->pipe_used) : source->mapped;
    return true;
}

static void advance(struct source *source, size_t size)
{
    source->offset += size;
    source->pipe_used += size;
    source->mapped = str_skip(source->mapped, size);
}

/* The size of the record with this header, or 0 if there can be no such record. */
static size_t plausible_size(struct perf_event_header header)
{
    if (header.type >= RECORD_FIRST_OF_SIMPLEPERF &&
        header.type < RECORD_FIRST_OF_SIMPLEPERF + RECORD_PLAUSIBLE_LIMIT)
        return header.size < sizeof header && !header.misc
                   ? 0
                   : MIN((size_t)header.misc << 16 | header.size, INPUT_UNIT_LIMIT);
    return header.type && header.type < RECORD_PLAUSIBLE_LIMIT && header.size >= sizeof header
               ? header.size
               : 0;
}

static bool looks_like_messages(struct str bytes)
{
    for (size_t i = 0; i < bytes.len; i++)
        if ((unsigned char)bytes.ptr[i] < ' ' && !char_is_one_of(bytes.ptr[i], "\t\n\r\033"))
            return false;
    return bytes.len <= LONGEST_TRAILING_TEXT && str_ends(bytes, STR("\n"));
}

static enum source_result explain_bad_header(struct source *source, struct error *error)
{
    struct str rest;
    if (!look_ahead(source, LONGEST_TRAILING_TEXT + 1, &rest, error))
        return SOURCE_DAMAGED;
    bool is_short = rest.len < sizeof(struct perf_event_header);
    damaged(source, source->offset, is_short ? CUT_SHORT : "no record starts there", error);
    return !is_short && looks_like_messages(rest) ? SOURCE_ENDS_IN_TEXT : SOURCE_DAMAGED;
}

static enum source_result skip_hardware_trace(struct source *source,
                                              const struct raw_record *record, struct error *error)
{
    uint64_t left = bytes_u64_at(record->bytes, 1);
    source->hardware_trace_size += left;
    for (struct str bytes; left;) {
        if (!look_ahead(source, MIN(left, SKIP_STEP), &bytes, error))
            return SOURCE_DAMAGED;
        if (!bytes.len)
            return damaged(source, record->offset, CUT_SHORT, error);
        size_t step = MIN(left, bytes.len);
        advance(source, step);
        left -= step;
    }
    return SOURCE_RECORD;
}

/*
 * Tracing data follows its record, outside the header's size. From perf 6.16, the 16-bit size of a
 * RECORD_COMPRESSED2 may have overflowed, and then the length in its body is the right one.
 */
static uint64_t size_with_payload(struct perf_event_header header, struct str bytes)
{
    struct cursor body = cursor_over(str_skip(bytes, sizeof header));
    if (header.type == RECORD_TRACING_DATA)
        return plausible_size(header) ? header.size + (uint64_t)cursor_u32(&body) : 0;
    uint64_t unwrapped = 2 * sizeof(uint64_t) + roundup(cursor_u64(&body), sizeof(uint64_t));
    return header.type == RECORD_COMPRESSED2 && (uint16_t)unwrapped == header.size
               ? unwrapped
               : plausible_size(header);
}

static enum source_result next_stored_record(struct source *source, struct raw_record *record,
                                             struct error *error)
{
    struct str bytes;
    if (!look_ahead(source, sizeof record->header, &bytes, error))
        return SOURCE_DAMAGED;
    if (!bytes.len)
        return SOURCE_END;
    *record = (struct raw_record){.offset = source->offset, .is_mapped = !source->pipe};
    struct cursor cursor = cursor_over(bytes);
    cursor_copy(&cursor, &record->header, sizeof record->header);
    bool has_length =
        record->header.type == RECORD_TRACING_DATA || record->header.type == RECORD_COMPRESSED2;
    if (has_length && !look_ahead(source, 2 * sizeof(uint64_t), &bytes, error))
        return SOURCE_DAMAGED;
    uint64_t size = size_with_payload(record->header, bytes);
    if (size < sizeof record->header || size > INPUT_UNIT_LIMIT)
        return explain_bad_header(source, error);
    if (!look_ahead(source, size, &bytes, error))
        return SOURCE_DAMAGED;
    if (bytes.len < size)
        return damaged(source, record->offset, CUT_SHORT, error);

    bytes.len = size;
    record->bytes =
        record->header.type == RECORD_TRACING_DATA ? str_head(bytes, record->header.size) : bytes;
    record->payload = str_skip(bytes, record->bytes.len);
    advance(source, size);
    if (record->header.type != RECORD_AUXTRACE)
        return SOURCE_RECORD;
    enum source_result result = skip_hardware_trace(source, record, error);
    if (!record->is_mapped)
        record->bytes.len = 0;
    return result;
}

/* SOURCE_END means that the next compressed record must be read first. */
static enum source_result next_decompressed_record(struct source *source, struct raw_record *record,
                                                   struct error *error)
{
    for (;;) {
        struct cursor cursor =
            cursor_over(str_skip(buffer_str(&source->decompressed), source->decompressed_used));
        struct str bytes = cursor.rest;
        *record = (struct raw_record){.offset = source->compressed_offset};
        cursor_copy(&cursor, &record->header, sizeof record->header);
        if (!cursor.overrun &&
            (!plausible_size(record->header) || record->header.type >= RECORD_PLAUSIBLE_LIMIT))
            return damaged(source, record->offset, "its compressed data holds no record", error);
        if (!cursor.overrun && record->header.size <= bytes.len) {
            record->bytes = str_head(bytes, record->header.size);
            source->decompressed_used += record->header.size;
            return SOURCE_RECORD;
        }
        if (!source->may_decompress_more)
            return SOURCE_END;

        buffer_consume(&source->decompressed, source->decompressed_used);
        source->decompressed_used = 0;
        ZSTD_outBuffer out = {buffer_reserve(&source->decompressed, DECOMPRESS_STEP),
                              DECOMPRESS_STEP, 0};
        if (ZSTD_isError(ZSTD_decompressStream(source->zstd, &out, &source->compressed)))
            return damaged(source, record->offset, "its compressed data cannot be inflated", error);
        source->decompressed.len += out.pos;
        source->may_decompress_more =
            source->compressed.pos < source->compressed.size || out.pos == out.size;
    }
}

static bool begin_decompressing(struct source *source, const struct raw_record *record)
{
    struct cursor cursor = cursor_over(str_skip(record->bytes, sizeof record->header));
    struct str compressed = cursor.rest;
    if (record->header.type == RECORD_COMPRESSED2)
        compressed = cursor_bytes(&cursor, cursor_u64(&cursor));
    if (!source->zstd && !(source->zstd = ZSTD_createDStream()))
        out_of_memory();
    source->compressed = (ZSTD_inBuffer){compressed.ptr, compressed.len, 0};
    source->compressed_offset = record->offset;
    source->may_decompress_more = true;
    return !cursor.overrun;
}

enum source_result source_next(struct source *source, struct raw_record *record,
                               struct error *error)
{
    for (;;) {
        enum source_result result =
            source->zstd ? next_decompressed_record(source, record, error) : SOURCE_END;
        if (result != SOURCE_END)
            return result;
        result = next_stored_record(source, record, error);
        if (result == SOURCE_END && source->decompressed_used < source->decompressed.len)
            return damaged(source, source->offset, CUT_SHORT, error);
        if (result != SOURCE_RECORD)
            return result;
        if (record->header.type != RECORD_COMPRESSED && record->header.type != RECORD_COMPRESSED2)
            return SOURCE_RECORD;
        if (!begin_decompressing(source, record))
            return damaged(source, record->offset, "its compressed data is longer than its record",
                           error);
    }
}

bool source_would_wait(const struct source *source)
{
    return source->pipe && source->pipe_used == source->pipe->pending.len &&
           !source->may_decompress_more;
}

void source_deinit(struct source *source)
{
    ZSTD_freeDStream(source->zstd);
    buffer_deinit(&source->decompressed);
}
