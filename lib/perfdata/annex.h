/*
 * The annex of a recording: bytes of our own, among its records, that perf and other readers pass
 * over. They are one zstd stream, cut into records of a type that perf has retired but still
 * accepts. pflame-recording(5) has the layout.
 */
#pragma once

#include "base/buffer.h"

#include <zstd.h>

/* Zeroed is the start of an annex. */
struct annex_encoder {
    ZSTD_CCtx *zstd;
};

/* Appends the records that add `bytes` to the annex. */
void annex_encode(struct annex_encoder *encoder, struct buffer *records, struct str bytes);
void annex_encoder_deinit(struct annex_encoder *encoder);

/*
 * Appends the annex that is among a file's records, which are mapped. Returns NULL, or the record
 * at which it is damaged. It stops in silence where the records themselves make no sense.
 */
const char *annex_collect(struct buffer *annex, struct str records);
