/* What HotSpot's generated code looks like on one CPU. Registers go by their DWARF numbers. */
#pragma once

#include "unwind/cpu.h"

/* How much of its frame some interrupted code has. */
enum hotspot_shape {
    SHAPE_WHOLE,
    SHAPE_NONE,    /* as at its first instruction */
    SHAPE_RECORD,  /* only the return address and the caller's frame pointer */
    SHAPE_UNSAVED, /* all the room, but the registers that go there are not yet saved */
    SHAPE_LEFT,    /* nothing, and the return address is in one of the registers for leaving */
};

/*
 * Between an interpreted frame and another, the stack is rearranged for the arguments. Meanwhile
 * the return address and the caller's stack pointer may be in these. Each list ends in NO_REGISTER.
 */
struct hotspot_transit {
    uint8_t return_address[5], sp[5];
};

/* In a method entry of the interpreter, the offsets of the first instructions at which: */
struct hotspot_entry {
    size_t linked; /* the frame pointer is the new frame's */
    size_t
        filled; /* the frame holds its caller's stack pointer, and if it has the room, its method */
};

/* Where instructions lead if no conditional branch is taken. */
struct hotspot_run {
    enum {
        RUN_ARRIVES, /* at the end of those given */
        RUN_JUMPS,
        RUN_RETURNS,
        RUN_IS_LOST
    } end;
    int64_t target; /* of a jump, from the first instruction */
    int64_t popped; /* bytes, with a return address; less those pushed */
};

struct hotspot_cpu {
    size_t alignment; /* of instructions */
    /* Of an interpreted frame, in words below its frame pointer. */
    int cache_slot, bytecode_slot, monitors_slot;
    /* The interpreter's registers. The first holds a method while it is entered. */
    unsigned method_register, bytecode_register;
    struct hotspot_transit entering, leaving;

    /* `code` starts at a compiled method's entry. SHAPE_WHOLE if `at` is past the prologue. */
    enum hotspot_shape (*shape_in_prologue)(struct str code, size_t at);
    /* The same from the instructions around `at`, which above all tells an epilogue. */
    enum hotspot_shape (*shape_at)(struct str code, size_t at);
    struct hotspot_run (*run)(struct str code);
    /* Whether it starts with a loop's poll for a safepoint. */
    bool (*starts_with_poll)(struct str code);
    /* How far back it goes if it starts with a jump, conditional or not. Otherwise 0 or less. */
    int64_t (*jumps_back)(struct str code);
    /* Whether a stub's first instructions make a frame record. */
    bool (*starts_with_record)(struct str code);
    /*
     * The target of the call that `code` ends with, at the address `end`, or 0. NULL on a CPU whose
     * stubs never use the frame pointer for something else.
     */
    uint64_t (*find_callee)(struct str code, uint64_t end);
    /* False if the codelet makes no frame. */
    bool (*find_entry)(struct str codelet, struct hotspot_entry *entry);
    /* Whether the interpreter has taken down its frame at `at`, and has yet to jump away. */
    bool (*has_left_frame)(struct str code, size_t at);
};

extern const struct hotspot_cpu hotspot_x86_64, hotspot_aarch64;
