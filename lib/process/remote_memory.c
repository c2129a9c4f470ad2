#include "process/remote_memory.h"

#include <errno.h>
#include <limits.h>
#include <sys/param.h>

enum {
    MOST_BLOCKS = 16384,
    MOST_FAILURES = 64
};

struct remote_block {
    uint64_t address;
    bool was_used;
};

/* Stops at the first piece that is not there. */
static size_t read_pieces(struct remote *remote, struct iovec into, const struct iovec *pieces,
                          size_t count)
{
    ssize_t size = (remote->stand_in ? remote->stand_in : process_vm_readv)(remote->tid, &into, 1,
                                                                            pieces, count, 0);
    remote->is_forbidden |= size < 0 && (errno == EPERM || errno == ENOSYS);
    remote->is_gone |= size < 0 && errno == ESRCH;
    return size > 0 ? (size_t)size : 0;
}

/* Returns how many of the blocks, from the first on, it has got. */
static size_t fetch(struct remote *remote, const uint64_t *addresses, size_t count)
{
    remote->pieces.count = 0;
    size_t asked = 0;
    for (; asked < count && remote->pieces.count < IOV_MAX; asked++) {
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): an address in the other process. */
        struct iovec piece = {(void *)(uintptr_t)addresses[asked], REMOTE_BLOCK_SIZE};
        if (asked && addresses[asked] == addresses[asked - 1] + REMOTE_BLOCK_SIZE)
            array_last(&remote->pieces).iov_len += REMOTE_BLOCK_SIZE;
        else
            array_push(&remote->pieces, piece);
    }
    struct iovec into = {buffer_reserve(&remote->bytes, asked * REMOTE_BLOCK_SIZE),
                         asked * REMOTE_BLOCK_SIZE};
    size_t got =
        read_pieces(remote, into, remote->pieces.items, remote->pieces.count) / REMOTE_BLOCK_SIZE;
    remote->bytes.len += got * REMOTE_BLOCK_SIZE;
    for (size_t i = 0; i < got; i++) {
        array_push(&remote->blocks, (struct remote_block){addresses[i]});
        table_add(&remote->indexes, addresses[i], TABLE_NUMBER(remote->blocks.count));
    }
    return got;
}

void remote_begin(struct remote *remote, int32_t tid, const remote_hints *hints)
{
    array_each (block, &remote->blocks)
        table_remove(&remote->indexes, block->address);
    remote->tid = tid;
    remote->has_failed = remote->is_gone = remote->is_forbidden = false;
    remote->bytes.len = remote->blocks.count = remote->failures = 0;
    for (size_t done = 0, got = 1; got && done < hints->count; done += got)
        got = fetch(remote, hints->items + done, hints->count - done);
}

void remote_end(const struct remote *remote, remote_hints *hints)
{
    hints->count = 0;
    array_each (block, &remote->blocks)
        if (block->was_used)
            array_push(hints, block->address);
    array_sort(hints, array_compare_keys);
}

bool remote_is_spent(const struct remote *remote)
{
    return remote->blocks.count >= MOST_BLOCKS / 4 || remote->failures >= MOST_FAILURES / 2;
}

void remote_deinit(struct remote *remote)
{
    buffer_deinit(&remote->bytes);
    array_deinit(&remote->blocks);
    table_deinit(&remote->indexes);
    array_deinit(&remote->pieces);
}

/* NULL if it cannot be had. Valid until the next call. */
static const char *find_block(struct remote *remote, uint64_t address)
{
    size_t number = table_get(&remote->indexes, address).number;
    if (!number) {
        if (!address || remote->is_forbidden || remote->blocks.count >= MOST_BLOCKS ||
            remote->failures >= MOST_FAILURES)
            return NULL;
        if (!fetch(remote, &address, 1)) {
            remote->failures++;
            return NULL;
        }
        number = remote->blocks.count;
    }
    remote->blocks.items[number - 1].was_used |= !remote->is_one_off;
    return remote->bytes.bytes + (number - 1) * REMOTE_BLOCK_SIZE;
}

bool remote_try(struct remote *remote, uint64_t address, void *into, size_t size)
{
    struct str copied = str_skip(remote->copy, address - remote->copy_address);
    if (size && copied.len >= size) {
        memcpy(into, copied.ptr, size);
        return true;
    }
    for (size_t done = 0; done < size;) {
        size_t offset = (address + done) % REMOTE_BLOCK_SIZE;
        const char *block = find_block(remote, address + done - offset);
        if (!block) {
            memset(into, 0, size);
            return false;
        }
        size_t part = MIN(size - done, REMOTE_BLOCK_SIZE - offset);
        memcpy((char *)into + done, block + offset, part);
        done += part;
    }
    return true;
}

bool remote_try_uncached(struct remote *remote, uint64_t address, void *into, size_t size)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): an address in the other process. */
    struct iovec piece = {(void *)(uintptr_t)address, size};
    return read_pieces(remote, (struct iovec){into, size}, &piece, 1) == size;
}

bool remote_copy(struct remote *remote, uint64_t address, void *into, size_t size)
{
    bool is_there = remote_try(remote, address, into, size);
    remote->has_failed |= !is_there;
    return is_there;
}

bool remote_add(struct remote *remote, uint64_t address, size_t size, struct buffer *out)
{
    bool is_there = remote_copy(remote, address, buffer_reserve(out, size), size);
    out->len += is_there ? size : 0;
    return is_there;
}
