#include "process/process_memory.h"

#include <sys/uio.h>

size_t process_memory_read(int32_t tid, uint64_t address, void *into, size_t size)
{
    struct iovec local = {into, size};
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): an address in the other process. */
    struct iovec remote = {(void *)(uintptr_t)address, size};
    ssize_t copied = process_vm_readv(tid, &local, 1, &remote, 1, 0);
    return copied > 0 ? (size_t)copied : 0;
}
