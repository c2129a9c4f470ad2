/*
 * A rule says how to step from one address to its caller. It is a CFI row reduced to the few
 * registers that nearly every step needs, so that applying it takes an add and two loads.
 */
#pragma once

#include "base/memory.h"
#include "unwind/cpu.h"

#include <elfutils/libdw.h>

#define HUGE_FRAME MIB

enum rule_kind {
    RULE_UNKNOWN,       /* nothing says where the caller is */
    RULE_ROOT,          /* there is no caller */
    RULE_PLACES,        /* the places below say it all */
    RULE_GENERAL,       /* the row needs other registers, or a real expression */
    RULE_FRAME_POINTER, /* no CFI: follow the frame record */
    RULE_TRAMPOLINE,    /* a frame of two words, which may or may not be a frame record */
};

enum place_base {
    PLACE_UNCHANGED, /* still in its register */
    PLACE_CFA,
    PLACE_SP,
    PLACE_FP,
    PLACE_REGISTER, /* in the register whose number is the offset */
    PLACE_LOST,
};

struct place {
    int32_t offset;
    uint8_t base; /* enum place_base */
};

struct unwind_rule {
    uint8_t kind;         /* enum rule_kind */
    bool is_signal_frame; /* the "caller" was interrupted, so its address is exact */
    bool cfa_is_loaded;   /* the CFA is stored at its place, and is not the place itself */
    bool needs_proof;     /* not from CFI: believe it only if it leads to just after a call */
    bool null_fp_is_root;
    bool huge_frame_is_root; /* one with HUGE_FRAME bytes or more below its frame pointer */
    bool follows_clone;      /* a root in the new thread, where the system call's result is 0 */
    bool is_entry; /* a root whose first instruction was put on the stack, as makecontext does */
    bool was_injected;   /* no call led here: a signal handler made its "caller" seem to make one */
    bool switches_stack; /* the frame pointer, and the caller, may be on another stack */
    bool has_frame_record;  /* where `fp` was saved, although the CFA does not go by it */
    bool has_second_record; /* linked to the first, and with no return address in it */
    bool hides_caller; /* it leaves the frame pointer at its caller's record, and has none itself */
    bool keeps_link;   /* of RULE_GENERAL: the return address is still in the link register */
    int32_t callee_distance; /* from a return address to the function that was called, or 0 */
    struct place cfa, return_address, fp;
    struct place link; /* of an interrupted caller, on a CPU with a link register */

    struct unwind_rule *without_fp; /* for whoever makes rules to keep one that needs only sp */

    /* For the general walk. The row is fetched when first needed. */
    Dwarf_CFI *cfi;
    uint64_t elf_address;
    Dwarf_Frame *row;
};

/* False if `cfi`, which may be NULL, has no valid row for the address. It must outlive the rule. */
bool unwind_rule_from_cfi(struct unwind_rule *rule, const struct cpu *cpu, Dwarf_CFI *cfi,
                          uint64_t elf_address);
/* The rule for the first instruction of any function, and so for a stub that only jumps. */
struct unwind_rule unwind_rule_at_entry(const struct cpu *cpu);

/* For a cache. The same code may have one rule as a leaf and another as a caller. */
static inline uint64_t unwind_rule_key(uint64_t offset, bool is_caller)
{
    return offset << 1 | is_caller;
}

static inline bool unwind_rule_returns_by_link(const struct unwind_rule *rule)
{
    return rule->kind == RULE_PLACES ? rule->return_address.base == PLACE_UNCHANGED
                                     : rule->keeps_link;
}

/* longjmp and coroutine switches give the caller a stack pointer other than the CFA. */
bool unwind_row_sets_sp(const struct cpu *cpu, Dwarf_Frame *row);
/* NULL if the rule has no CFI. */
Dwarf_Frame *unwind_rule_row(struct unwind_rule *rule);
void unwind_rule_deinit(struct unwind_rule *rule);
