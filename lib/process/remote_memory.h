/*
 * A view of another process's memory, for one walk through its linked structures.
 *
 * The memory is untrusted. A read that fails gives zeros and sets `has_failed`, which stays set, so
 * a walk may read a whole structure and then check once. A walk can see only so much, and after
 * that every read fails.
 *
 * A system call costs as much as four more pieces in one call, and a thread's stack is much like
 * its last. So all that the last walk used is fetched at once, and only the rest piece by piece.
 */
#pragma once

#include "base/buffer.h"
#include "base/table.h"

#include <sys/uio.h>

/* It divides any page size, so a block is either there or not. */
#define REMOTE_BLOCK_SIZE KIB

/* The addresses of the blocks that a walk used. Zeroed is empty. */
typedef ARRAY(uint64_t) remote_hints;

/* Zeroed is ready for remote_begin(). */
struct remote {
    bool has_failed;
    bool is_gone;                           /* the process has ended */
    bool is_forbidden;                      /* the kernel lets us read nothing */
    __typeof__(process_vm_readv) *stand_in; /* for that call; may be NULL */
    bool is_one_off; /* the caller sets it around reads that the next walk is unlikely to make */
    /* Memory that the caller has a copy of, which is then not fetched. May be empty. */
    struct str copy;
    uint64_t copy_address;

    int32_t tid;
    struct buffer bytes; /* of `blocks`, in their order */
    ARRAY(struct remote_block) blocks;
    struct table indexes; /* from a block's address to one more than its index */
    ARRAY(struct iovec) pieces;
    size_t failures;
};

/* Forgets all that was read before. */
void remote_begin(struct remote *remote, int32_t tid, const remote_hints *hints);
/* Replaces `hints`, for the next walk of the same thread. */
void remote_end(const struct remote *remote, remote_hints *hints);
/* Whether so much has been asked of it that another walk might not see all that it needs. */
bool remote_is_spent(const struct remote *remote);
void remote_deinit(struct remote *remote);

bool remote_copy(struct remote *remote, uint64_t address, void *into, size_t size);
/* Appends the bytes, or nothing. The caller must bound `size`. */
bool remote_add(struct remote *remote, uint64_t address, size_t size, struct buffer *out);
/* For what is large and read once. It is no part of the view, so nothing bounds it. */
bool remote_try_uncached(struct remote *remote, uint64_t address, void *into, size_t size);
/* As remote_copy(), for what may well be absent: a failure does not set `has_failed`. */
bool remote_try(struct remote *remote, uint64_t address, void *into, size_t size);

static inline uint64_t remote_u64(struct remote *remote, uint64_t address)
{
    uint64_t value;
    remote_copy(remote, address, &value, sizeof value);
    return value;
}

static inline uint32_t remote_u32(struct remote *remote, uint64_t address)
{
    uint32_t value;
    remote_copy(remote, address, &value, sizeof value);
    return value;
}

static inline uint8_t remote_u8(struct remote *remote, uint64_t address)
{
    uint8_t value;
    remote_copy(remote, address, &value, sizeof value);
    return value;
}
