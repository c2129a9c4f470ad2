/* What the unwinder knows of a CPU. Registers go by their DWARF numbers. */
#pragma once

#include "base/str.h"

enum {
    AARCH64_VG = 46, /* see sve.h. perf has the same number for it. */
    UNWIND_REGISTERS = 47,
    NO_REGISTER = 0xff,
};

struct unwind_rule;

struct cpu {
    unsigned elf_machine;
    unsigned word_size;
    unsigned sp, fp;
    unsigned pc;            /* a number of our own where DWARF has none */
    unsigned return_column; /* the link register, or `pc` where calls push */
    unsigned result;        /* of a system call */
    uint64_t callee_saved;  /* a bit for each register */
    uint64_t constant;      /* the same, for those that have one value in all frames */
    uint64_t address_mask;  /* clears pointer authentication codes */

    uint64_t perf_mask;           /* what to ask for in sample_regs_user */
    uint64_t perf_extended_mask;  /* more, which only some events and kernels give */
    uint64_t perf_link_mask;      /* the link register alone, which frame pointers need */
    const uint8_t *perf_to_dwarf; /* by perf's register number */
    unsigned perf_register_count;

    /* Whether `code` could end with a call, and so be followed by a return address. */
    bool (*ends_with_call)(struct str code);
    /*
     * Works out a rule from the instructions at `at`, or for a caller just after it. False if it
     * is unsure. May be NULL.
     */
    bool (*rule_from_code)(struct str code, size_t at, bool is_caller, struct unwind_rule *rule);
    /* The same for a JIT's stub, which ends by jumping to some function. May be NULL. */
    bool (*rule_from_stub)(struct str code, size_t at, bool is_caller, struct unwind_rule *rule);
    /* The same, from the instructions that lead there from the function's start. May be NULL. */
    bool (*rule_from_entry)(struct str function, size_t at, bool is_caller,
                            struct unwind_rule *rule);
    /*
     * Whether the code at `at` hands the last call's result to the function at `*target`. May be
     * NULL.
     */
    bool (*passes_result_on)(struct str code, size_t at, uint64_t *target);
    /* Whether `code` ends just after the system call that makes a thread. May be NULL. */
    bool (*ends_after_clone)(struct str code);
    /* Whether a function starts by making a frame record. */
    bool (*sets_frame_pointer)(struct str function);
};

extern const struct cpu cpu_x86_64, cpu_i386, cpu_aarch64;

/* From `uname -m` and the width of the task. NULL if there is no unwinder for it. */
const struct cpu *cpu_find(const char *arch, bool is_32_bit);
const struct cpu *cpu_host(void);
/* Whether this build has what it takes to follow a machine's instructions. x86 needs Capstone. */
bool cpu_can_decode(unsigned elf_machine);

struct registers {
    uint64_t known; /* a bit for each */
    uint64_t values[UNWIND_REGISTERS];
};

static inline bool registers_has(const struct registers *registers, unsigned number)
{
    return number < UNWIND_REGISTERS && registers->known >> number & 1;
}

static inline void registers_set(struct registers *registers, unsigned number, uint64_t value)
{
    registers->values[number] = value;
    registers->known |= UINT64_C(1) << number;
}

/* `values` holds a u64 for each bit of `perf_mask`, as in a sample. */
void registers_from_perf(struct registers *registers, const struct cpu *cpu, uint64_t perf_mask,
                         struct str values);
