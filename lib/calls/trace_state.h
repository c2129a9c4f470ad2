/* What branches.c keeps of each call and thread of a hardware trace. Functions are pairing ids. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum traced_entry {
    ENTERED_BY_CALL,
    ENTERED_BY_JUMP, /* so it ends when the call above it does */
    ENTERED_BY_SIGNAL,
    ENTERED_UNSEEN,   /* it was found running */
    ENTERED_UNTRACED, /* it is outside the trace, and ends when that begins again */
};

struct call_trace {
    enum traced_entry entry;
    uint64_t site; /* the address of the call, or the one that a signal interrupted */
    uint32_t caller;
    uint32_t running; /* where it was last seen, which a tail call changes */
    uint64_t branches_before;
};

struct thread_trace {
    uint64_t branches;

    /* In a retpoline, whose return says which function was called. */
    bool is_in_thunk, has_held_call;
    struct call_trace held_call;

    uint64_t left_at;        /* the address where it went into the kernel; 0 if it is not there */
    bool left_in_exec;       /* it did so to run another program */
    bool is_leaving_handler; /* so `left_at` is where the signal came */
};
