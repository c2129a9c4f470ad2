/*
 * Survives a fault inside libtraceevent. Its formats are small programs that come with the
 * recording, and it neither checks them for missing parts nor checks a divisor for zero.
 */
#pragma once

#include <stdbool.h>

/* Takes over SIGSEGV and SIGFPE. Outside guard_call() they keep their meaning. */
void guard_install(void);
/* False if `work` faulted. What it had allocated is then lost. */
bool guard_call(void (*work)(void *context), void *context);
