/* What the calls from one function to another gained, and how much of that only moved. */
#pragma once

#include "profile/comparison.h"

#define NO_FUNCTION UINT32_MAX

struct call_gain {
    uint32_t function; /* at the call's other end; or NO_FUNCTION if no call gained */
    double gain;
};

struct function_calls {
    struct call_gain caller, callee; /* those that gained most */
    double self_gain;
    /*
     * What it gained by no longer being inlined. If "bake;knead;spin" takes the place of
     * "bake;spin", or "bake;knead" that of "bake", then knead has weight that bake had before.
     */
    double moved;
};

/* `gains` has what each stack gained. The result is by name id, and the caller frees it. */
struct function_calls *call_gains_find(const struct stacks *stacks, const double *gains);
/* A stack without its waker, which did not spend its time. */
struct stack call_gains_own_frames(const struct stacks *stacks, uint32_t id);
