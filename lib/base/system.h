/* What musl, and the headers of Linux 4.18, do not define. perf's part is in event/perf_abi.h. */
#pragma once

#include <errno.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef TEMP_FAILURE_RETRY
#define TEMP_FAILURE_RETRY(call)                                                                   \
    ({                                                                                             \
        long result_;                                                                              \
        while ((result_ = (call)) == -1 && errno == EINTR)                                         \
            ;                                                                                      \
        result_;                                                                                   \
    })
#endif

#ifndef ACCESSPERMS
#define ACCESSPERMS 0777
#define DEFFILEMODE 0666
#endif

/* Calls as new as these have one number on every machine. */
#ifndef SYS_fsopen
#define SYS_fsopen 430
#define SYS_fsconfig 431
#define SYS_fsmount 432
#endif
#ifndef SYS_close_range
#define SYS_close_range 436
#endif
