/* A process's memory as a part of a fuzzer's input: blocks, each after its address. */
#pragma once

#include "base/cursor.h"
#include "process/process_memory.h"
#include "process/remote_memory.h"

/* What input_blocks_read() reads. */
static struct str input_blocks;

/* For a seed: appends the blocks at those addresses in a live process. */
static inline void input_blocks_add(struct buffer *seed, int32_t pid, const remote_hints *addresses)
{
    array_each (address, addresses) {
        char bytes[REMOTE_BLOCK_SIZE] = {0};
        process_memory_read(pid, *address, bytes, sizeof bytes);
        buffer_add_u64(seed, *address);
        buffer_add(seed, bytes, sizeof bytes);
    }
}

/* Up to the end of the block that the address is in. Empty if the input lacks that. */
static inline struct str input_blocks_at(uint64_t address)
{
    size_t offset = address % REMOTE_BLOCK_SIZE;
    for (struct cursor cursor = cursor_over(input_blocks); cursor.rest.len;) {
        bool is_wanted = cursor_u64(&cursor) == address - offset;
        struct str bytes = cursor_bytes(&cursor, REMOTE_BLOCK_SIZE);
        if (is_wanted)
            return str_skip(bytes, offset);
    }
    return STR("");
}

/* Stands in for process_vm_readv(), as a struct remote calls it. */
static inline ssize_t input_blocks_read(pid_t pid, const struct iovec *local,
                                        unsigned long local_count, const struct iovec *pieces,
                                        unsigned long count, unsigned long flags)
{
    if (local_count != 1 || flags)
        abort();
    (void)pid;
    size_t done = 0;
    for (const struct iovec *piece = pieces; piece < pieces + count; piece++) {
        for (size_t at = 0; at < piece->iov_len;) {
            struct str bytes =
                str_head(input_blocks_at((uintptr_t)piece->iov_base + at), piece->iov_len - at);
            if (!bytes.len)
                return (ssize_t)done;
            memcpy((char *)local->iov_base + done, bytes.ptr, bytes.len);
            at += bytes.len;
            done += bytes.len;
        }
    }
    return (ssize_t)done;
}
