/* The registers in a sample that was taken on this machine, by the kernel's numbers for them. */
#pragma once

#include "base/cursor.h"
#include "event/record.h"

#include <asm/perf_regs.h>

#if defined(__aarch64__)
enum {
    PERF_PC = PERF_REG_ARM64_PC,
    PERF_SP = PERF_REG_ARM64_SP
};
#else
enum {
    PERF_PC = PERF_REG_X86_IP,
    PERF_SP = PERF_REG_X86_SP
};
#endif

/* 0 for a kernel thread. */
static inline uint64_t sample_stack_pointer(const struct record *sample)
{
    uint64_t before = sample->event->attr.sample_regs_user & ((UINT64_C(1) << PERF_SP) - 1);
    struct cursor cursor = cursor_over(sample->sample.registers);
    cursor_array(&cursor, (uint64_t)__builtin_popcountll(before), sizeof(uint64_t));
    return cursor_u64(&cursor);
}
