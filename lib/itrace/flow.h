/*
 * Follows one stream through the code that ran, a step at a time.
 *
 * A trace says only what the code does not: a bit for each conditional branch and for most returns
 * (TNT), the target of any other indirect branch (TIP), where tracing went off and on (TIP.PGD,
 * TIP.PGE), and where the code was when something happened to it (FUP). Each such packet is a goal,
 * and the code is walked up to the instruction that it is about.
 *
 * The kernel is not followed: going there ends the trace, and coming back begins it. After a gap
 * nothing that was known is relied on, and the flow goes on from the next whole address.
 */
#pragma once

#include "itrace/period.h"
#include "samples/branch.h"

/* It may be a branch, have an instruction's sample, be both or a gap, or only tell the time. */
struct step {
    uint64_t time_ns;
    uint64_t from, to; /* 0 outside the trace */
    uint8_t size;      /* of the instruction at `from` */
    bool is_indirect;
    unsigned flags;         /* enum branch_flag */
    unsigned untaken_flags; /* in their place, of a branch that was not taken */
    uint64_t period;        /* if not 0, there is a sample at `from` for this many instructions */
    enum gap_cause gap;
};

/* Embed this as the first member. */
struct flow_code {
    /* What the thread has from that address on; empty if it is unknown. */
    struct str (*at)(struct flow_code *code, uint64_t address);
    struct instructions *instructions;
};

/* `fd` is the recording. It, `stream` and `setup` must outlive the flow. */
struct flow *flow_create(int fd, const struct aux_stream *stream, const struct trace_setup *setup,
                         struct period period);
void flow_destroy(struct flow *flow);

/*
 * False at the end. A step that begins the trace reads no code, so the caller can find out from its
 * time which thread it is of.
 */
bool flow_next(struct flow *flow, struct flow_code *code, struct step *step);
bool flow_has_met_kernel(const struct flow *flow);
