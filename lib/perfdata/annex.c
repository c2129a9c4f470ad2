#include "perfdata/annex.h"

#include "base/cursor.h"
#include "base/table.h"
#include "event/perf_abi.h"
#include "perfdata/format.h"

#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#define ANNEX_MAGIC "PFLAME\0\1"
/* Even if it does not shrink at all, this much fits the 16-bit size of a record. */
#define PIECE_SIZE ((size_t)60000)
/* That of perf's own record of this type, which a reader may insist on. */
#define SMALLEST_RECORD ((size_t)80)
#define INFLATE_STEP (256 * KIB)
#define LARGEST_ANNEX (1024 * MIB)
#define RELEASE_STEP (8 * MIB)

/* Followed by the compressed bytes, and zeros. */
struct piece_header {
    struct perf_event_header record;
    char magic[sizeof ANNEX_MAGIC - 1];
    uint32_t size, checksum; /* of the compressed bytes */
};

static void encode_piece(struct annex_encoder *encoder, struct buffer *records, struct str bytes)
{
    struct piece_header header = {{RECORD_EVENT_TYPE}};
    char *start = buffer_reserve(records, UINT16_MAX);
    ZSTD_inBuffer from = {bytes.ptr, bytes.len, 0};
    ZSTD_outBuffer to = {start + sizeof header, UINT16_MAX - sizeof header - sizeof(uint64_t), 0};
    if (ZSTD_compressStream2(encoder->zstd, &to, &from, ZSTD_e_flush) != 0)
        out_of_memory();
    size_t used = sizeof header + to.pos;
    header.record.size = (uint16_t)MAX(roundup(used, sizeof(uint64_t)), SMALLEST_RECORD);
    memcpy(header.magic, ANNEX_MAGIC, sizeof header.magic);
    header.size = (uint32_t)to.pos;
    header.checksum = (uint32_t)hash_str((struct str){to.dst, to.pos});
    memcpy(start, &header, sizeof header);
    records->len += used;
    buffer_fill(records, 0, header.record.size - used);
}

void annex_encode(struct annex_encoder *encoder, struct buffer *records, struct str bytes)
{
    if (!encoder->zstd && !(encoder->zstd = ZSTD_createCCtx()))
        out_of_memory();
    for (; bytes.len; bytes = str_skip(bytes, PIECE_SIZE))
        encode_piece(encoder, records, str_head(bytes, PIECE_SIZE));
}

void annex_encoder_deinit(struct annex_encoder *encoder)
{
    ZSTD_freeCCtx(encoder->zstd);
}

static bool inflate(ZSTD_DStream *zstd, struct buffer *annex, struct str compressed)
{
    ZSTD_inBuffer from = {compressed.ptr, compressed.len, 0};
    ZSTD_outBuffer to;
    do {
        to = (ZSTD_outBuffer){buffer_reserve(annex, INFLATE_STEP), INFLATE_STEP, 0};
        if (annex->len > LARGEST_ANNEX || ZSTD_isError(ZSTD_decompressStream(zstd, &to, &from)))
            return false;
        annex->len += to.pos;
    } while (from.pos < from.size || to.pos == to.size);
    return true;
}

/* False if it is one of ours, and damaged. */
static bool take_record(ZSTD_DStream *zstd, struct buffer *annex, struct str record)
{
    struct cursor cursor = cursor_over(record);
    struct piece_header header;
    cursor_copy(&cursor, &header, sizeof header);
    if (memcmp(header.magic, ANNEX_MAGIC, sizeof header.magic) != 0)
        return true;
    struct str compressed = cursor_bytes(&cursor, header.size);
    return (uint32_t)hash_str(compressed) == header.checksum && inflate(zstd, annex, compressed);
}

/* Takes the pages that have been passed out of our resident memory. They come back when read. */
static void release_passed(const char **released, const char *at)
{
    if ((size_t)(at - *released) < RELEASE_STEP)
        return;
    madvise((char *)*released - (uintptr_t)*released % (size_t)getpagesize(), RELEASE_STEP,
            MADV_DONTNEED);
    *released += RELEASE_STEP;
}

const char *annex_collect(struct buffer *annex, struct str records)
{
    ZSTD_DStream *zstd = ZSTD_createDStream();
    if (!zstd)
        out_of_memory();
    const char *damage = NULL;
    for (const char *released = records.ptr; !damage;) {
        struct perf_event_header header;
        struct cursor cursor = cursor_over(records);
        cursor_copy(&cursor, &header, sizeof header);
        if (header.size < sizeof header || header.size > records.len)
            break;
        if (header.type == RECORD_EVENT_TYPE &&
            !take_record(zstd, annex, str_head(records, header.size)))
            damage = records.ptr;
        records = str_skip(records, header.size);
        release_passed(&released, records.ptr);
    }
    ZSTD_freeDStream(zstd);
    return damage;
}
