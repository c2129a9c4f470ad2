/*
 * Calls from the branches of a hardware trace.
 *
 * As in perf, a return ends the call that it goes back to, a jump to the start of another function
 * is a call below the one that jumped, and a call's branches are those after it up to its return.
 * Retpolines and return thunks are no calls, and a signal's handler is one.
 */
#pragma once

#include "calls/pairing.h"

struct traced_branch {
    struct branch_facts facts;
    struct frame from, to;
    const struct sample *sample;
};

/* False if the sample is no branch, or does not say what kind. The result points into it. */
bool traced_branch_from_sample(struct traced_branch *branch, const struct sample *sample);

void branches_take(struct pairing *pairing, struct traced_thread *thread,
                   const struct traced_branch *branch);
