#include "calls/syscalls.h"

#include "base/memory.h"
#include "base/version.h"

#include <string.h>

/* An entry of our own keeps a table from being empty where its header is missing. */
enum {
    PAST_THE_LAST = 1024
};

static const char *const x86_64_names[] = {
#include "syscalls_x86_64.inc"
    [PAST_THE_LAST] = NULL};

static const char *const aarch64_names[] = {
#include "syscalls_aarch64.inc"
    [PAST_THE_LAST] = NULL};

const char *syscall_name(const char *arch, uint64_t number)
{
    arch = arch ? arch : HOST_ARCH;
    if (strcmp(arch, "x86_64") == 0 && number < COUNT_OF(x86_64_names))
        return x86_64_names[number];
    if ((strcmp(arch, "aarch64") == 0 || strcmp(arch, "arm64") == 0) &&
        number < COUNT_OF(aarch64_names))
        return aarch64_names[number];
    return NULL;
}
