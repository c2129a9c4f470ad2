/*
 * Searches and comparisons of text, 16 bytes a step. Lines and names are short, so a call into
 * libc costs as much as the search. Nothing here reads outside the range it is given.
 */
#pragma once

#include "base/str.h"

#if defined(__x86_64__)
#include <emmintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#else
#error "pflame runs on x86-64 and aarch64"
#endif

typedef char scan_vector __attribute__((vector_size(16)));

#define SCAN_STEP sizeof(scan_vector)
#define SCAN_STRIDE (4 * SCAN_STEP)

static inline scan_vector scan_load(const char *bytes)
{
    scan_vector vector;
    memcpy(&vector, bytes, sizeof vector);
    return vector;
}

/* scan_mask() packs the result of a comparison into SCAN_BITS_PER_BYTE bits for each byte. */
#if defined(__x86_64__)
#define SCAN_BITS_PER_BYTE 1
static inline uint64_t scan_mask(scan_vector matches)
{
    return (uint64_t)_mm_movemask_epi8((__m128i)matches);
}
#else
#define SCAN_BITS_PER_BYTE 4
static inline uint64_t scan_mask(scan_vector matches)
{
    return vget_lane_u64((uint64x1_t)vshrn_n_u16((uint16x8_t)matches, 4), 0);
}
#endif

static inline size_t scan_first(uint64_t mask)
{
    return (size_t)__builtin_ctzll(mask) / SCAN_BITS_PER_BYTE;
}

/* The first `wanted` in the range, or `end`. */
static inline const char *scan_find(const char *at, const char *end, char wanted)
{
    if ((size_t)(end - at) >= SCAN_STEP) {
        /* The last step overlaps the one before. */
        for (const char *last = end - SCAN_STEP;; at += SCAN_STEP) {
            at = at < last ? at : last;
            uint64_t mask = scan_mask((scan_vector)(scan_load(at) == wanted));
            if (mask || at == last)
                return mask ? at + scan_first(mask) : end;
        }
    }
    while (at < end && *at != wanted)
        at++;
    return at;
}

/* Starts loading bytes that are likely to be in no cache. They need not be mapped. */
static inline void scan_prefetch(const char *at, size_t len)
{
    const size_t cache_line = 64;
    for (size_t done = 0; done < len; done += cache_line)
        __builtin_prefetch(at + done);
}

/* For a reader that passed over `text`. The CPU's own prefetching stops at the end of a page. */
static inline void scan_prefetch_after(struct str text)
{
    scan_prefetch(text.ptr + 4096, text.len);
}

/* As str_take_until(). */
static inline struct str scan_take_until(struct str *text, char separator)
{
    struct str taken = str_between(text->ptr, scan_find(text->ptr, str_end(*text), separator));
    *text = str_skip(*text, taken.len + 1);
    return taken;
}

/* Compares a stride, but starts no step after `last`. */
static inline bool scan_steps_are_equal(const char *a, const char *b, size_t last)
{
    scan_vector differences = {0};
#pragma GCC unroll 4
    for (size_t step = 0; step < SCAN_STRIDE; step += SCAN_STEP) {
        size_t at = step < last ? step : last;
        differences |= scan_load(a + at) ^ scan_load(b + at);
    }
    return !scan_mask((scan_vector)(differences != 0));
}

/* Whether two runs of `len` bytes are equal. For most names, that takes no branch on the length. */
static inline bool scan_equal(const char *a, const char *b, size_t len)
{
    if (len < SCAN_STEP || len > SCAN_STRIDE)
        return str_equal((struct str){a, len}, (struct str){b, len});
    return scan_steps_are_equal(a, b, len - SCAN_STEP);
}

/* How many leading bytes the two have in common. */
static inline size_t scan_common_prefix(struct str a, struct str b)
{
    size_t len = a.len < b.len ? a.len : b.len;
    size_t at = 0;
    while (at + SCAN_STRIDE <= len && scan_steps_are_equal(a.ptr + at, b.ptr + at, SCAN_STRIDE))
        at += SCAN_STRIDE;
    for (; at + SCAN_STEP <= len; at += SCAN_STEP) {
        uint64_t mask = scan_mask((scan_vector)(scan_load(a.ptr + at) != scan_load(b.ptr + at)));
        if (mask)
            return at + scan_first(mask);
    }
    while (at < len && a.ptr[at] == b.ptr[at])
        at++;
    return at;
}

/* How many leading bytes are ASCII from space to tilde. */
static inline size_t scan_printable_ascii(struct str text)
{
    typedef signed char signed_vector __attribute__((vector_size(16)));
    size_t at = 0;
    for (; at + SCAN_STEP <= text.len; at += SCAN_STEP) {
        signed_vector bytes = (signed_vector)scan_load(text.ptr + at);
        uint64_t mask = scan_mask((scan_vector)((bytes < ' ') | (bytes > '~')));
        if (mask)
            return at + scan_first(mask);
    }
    while (at < text.len && text.ptr[at] >= ' ' && text.ptr[at] <= '~')
        at++;
    return at;
}
