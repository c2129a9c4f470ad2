/* The GNU build id of an object. Zeroed is none. */
#pragma once

#include "base/buffer.h"

/* The most that perf.data holds; a longer id is compared by its start. */
#define BUILD_ID_SIZE 20

struct build_id {
    uint8_t bytes[BUILD_ID_SIZE]; /* zero-filled, as old recordings keep no length */
    uint8_t len;
};

static inline struct build_id build_id_from(struct str bytes)
{
    struct build_id id = {.len = (uint8_t)str_head(bytes, BUILD_ID_SIZE).len};
    if (id.len)
        memcpy(id.bytes, bytes.ptr, id.len);
    return id;
}

static inline bool build_id_equal(const struct build_id *a, const struct build_id *b)
{
    return a->len && b->len && memcmp(a->bytes, b->bytes, BUILD_ID_SIZE) == 0;
}

struct build_id_text {
    char hex[2 * BUILD_ID_SIZE + 1];
};

static inline struct build_id_text build_id_text(const struct build_id *id)
{
    struct build_id_text text = {{0}};
    for (size_t i = 0; i < id->len; i++) {
        text.hex[2 * i] = "0123456789abcdef"[id->bytes[i] >> 4];
        text.hex[2 * i + 1] = "0123456789abcdef"[id->bytes[i] & 0xf];
    }
    return text;
}
