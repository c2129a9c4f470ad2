/*
 * <linux/perf_event.h>, and what we use of it that came after Linux 4.18. A build with old headers
 * still runs on new kernels and reads their recordings.
 */
#pragma once

#include <linux/perf_event.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Where the header has these, they are in enums, for which there is no #ifndef. */
#define PERF_COUNT_SW_CGROUP_SWITCHES 11
#define PERF_FORMAT_LOST (1U << 4)
#define PERF_RECORD_KSYMBOL 17
#define PERF_RECORD_KSYMBOL_TYPE_BPF 1
#define PERF_SAMPLE_BRANCH_HW_INDEX (1U << 17)

#ifndef PERF_PMU_TYPE_SHIFT
#define PERF_PMU_TYPE_SHIFT 32
#endif
#ifndef PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER
#define PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER (1 << 0)
#endif
#ifndef PERF_RECORD_MISC_FORK_EXEC
#define PERF_RECORD_MISC_FORK_EXEC (1 << 13)
#endif
#ifndef PERF_RECORD_MISC_MMAP_BUILD_ID
#define PERF_RECORD_MISC_MMAP_BUILD_ID (1 << 14)
#endif

/* Bit fields of struct perf_event_attr. */
#define PERF_ATTR_KSYMBOL (UINT64_C(1) << 29)
#define PERF_ATTR_BUILD_ID (UINT64_C(1) << 34)

static inline void perf_attr_add_flags(struct perf_event_attr *attr, uint64_t added)
{
    char *place = (char *)attr + offsetof(struct perf_event_attr, read_format) + sizeof(uint64_t);
    uint64_t flags;
    memcpy(&flags, place, sizeof flags);
    flags |= added;
    memcpy(place, &flags, sizeof flags);
}
