/* The registers in a sample that was taken on this machine, by the kernel's numbers for them. */
#pragma once

#include "base/cursor.h"
#include "event/record.h"

#include <asm/perf_regs.h>

#if defined(__aarch64__)
enum {
    PERF_PC = PERF_REG_ARM64_PC,
    PERF_SP = PERF_REG_ARM64_SP,
    PERF_FIRST_ARGUMENT = PERF_REG_ARM64_X0
};
#else
enum {
    PERF_PC = PERF_REG_X86_IP,
    PERF_SP = PERF_REG_X86_SP,
    PERF_FIRST_ARGUMENT = PERF_REG_X86_DI
};
#endif

/* 0 if it was not sampled, as for a kernel thread. */
static inline uint64_t sample_register(const struct record *sample, unsigned number)
{
    uint64_t sampled = sample->event->attr.sample_regs_user, bit = UINT64_C(1) << number;
    size_t index = (size_t)__builtin_popcountll(sampled & (bit - 1));
    return sampled & bit ? bytes_u64_at(sample->sample.registers, index) : 0;
}

static inline uint64_t sample_stack_pointer(const struct record *sample)
{
    return sample_register(sample, PERF_SP);
}
