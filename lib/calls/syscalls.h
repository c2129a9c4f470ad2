/* The names of system calls, from the kernel headers that this was built with. */
#pragma once

#include <stdint.h>

/* `arch` is as from uname -m, or NULL for this machine's. NULL if the number has no name there. */
const char *syscall_name(const char *arch, uint64_t number);
