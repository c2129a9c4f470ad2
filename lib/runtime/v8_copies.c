#include "runtime/v8_copies.h"

/* A copy starts at a multiple of this. */
#define SMALLEST_PAGE (4 * KIB)

enum {
    MOST_COPIES = 256, /* each worker thread may have one */
    COMPARED_SIZE = 32
};

static bool starts_copy(struct v8 *v8, uint64_t address)
{
    char bytes[COMPARED_SIZE];
    return remote_try(v8->memory, address, bytes, sizeof bytes) &&
           str_starts(v8_build_of(v8)->builtins.code, (struct str){bytes, sizeof bytes});
}

static bool is_still_there(struct v8 *v8, struct v8_copy *copy)
{
    if (v8_tenure_holds(&copy->tenure, v8->frame, 0))
        return true;
    if (!starts_copy(v8, copy->start))
        return !v8_is_there(v8, copy->start) && v8_tenure_outlasts_memory(&copy->tenure, v8->frame);
    v8_tenure_renew(&copy->tenure, v8->frame, 0);
    return true;
}

uint64_t v8_copies_recall(struct v8 *v8, uint64_t address)
{
    const struct v8_builtins *builtins = &v8_build_of(v8)->builtins;
    /* To get huge pages, node may replace its text with a copy at the same address. */
    if (v8_builtins_find(builtins, address - v8->vm.load_bias))
        return address - v8->vm.load_bias;
    array_each (copy, &v8->copies)
        if (address - copy->start < builtins->code.len && is_still_there(v8, copy))
            return builtins->start + (address - copy->start);
    return 0;
}

uint64_t v8_copies_search(struct v8 *v8, uint64_t address)
{
    const struct v8_builtins *builtins = &v8_build_of(v8)->builtins;
    char bytes[COMPARED_SIZE];
    uint64_t aligned = address - address % sizeof bytes;
    if (!remote_try(v8->memory, aligned, bytes, sizeof bytes))
        return 0;
    for (size_t at = aligned % SMALLEST_PAGE; at < builtins->code.len; at += SMALLEST_PAGE) {
        if (!str_starts(str_skip(builtins->code, at), (struct str){bytes, sizeof bytes}) ||
            !starts_copy(v8, aligned - at))
            continue;
        if (v8->copies.count == MOST_COPIES)
            v8->copies.count = 0;
        array_push(&v8->copies, (struct v8_copy){aligned - at, v8_tenure_begin(v8->frame)});
        return builtins->start + at + (address - aligned);
    }
    return 0;
}
