#include "built_in.h"
#if HAS_INTEL_PT

#include "itrace/flow.h"

#include "itrace/clock.h"
#include "itrace/instructions.h"

#include <sys/param.h>

enum {
    RETURN_STACK_SIZE = 64,     /* as the processor's */
    MOST_DIRECT_JUMPS = 100000, /* in a row, with no packet to show for them */
};

enum whereabouts {
    TRACE_OFF,
    TRACE_ON,
    TRACE_IN_KERNEL,
    TRACE_OVERFLOWED,
    TRACE_LOST,
};

enum goal {
    GOAL_NONE,
    GOAL_BITS,      /* the branches that `bits` decide */
    GOAL_TARGET,    /* the branch that goes to `goal_address` */
    GOAL_TRACE_END, /* the same, and then the trace is off */
    /* These three are reached at `goal_address`. */
    GOAL_INTERRUPTION, /* where it went from there is in the next packet */
    GOAL_STATUS,       /* such as the start of a transaction */
    GOAL_PSB,          /* which is the next packet */
};

struct flow {
    struct packets *packets;
    struct trace_clock clock;
    struct period period;
    /* The clock as of the last goal that was reached, and the time of the last step. */
    uint64_t reached_tsc, instructions_since, step_tsc;

    enum whereabouts whereabouts;
    uint64_t address; /* of the next instruction */
    enum pt_exec_mode mode, next_mode;
    uint64_t last_address; /* in a packet. The next one has only the bytes that differ */
    uint64_t returns[RETURN_STACK_SIZE]; /* a ring */
    size_t return_top, return_count;
    size_t direct_jumps;

    enum goal goal;
    uint64_t goal_address;
    struct pt_packet_tnt bits;
    bool is_in_psb, has_reached_psb, is_interrupted, fup_is_status, has_met_kernel;
    struct pt_packet_mode_tsx transaction, next_transaction;
};

struct flow *flow_create(int fd, const struct aux_stream *stream, const struct trace_setup *setup,
                         struct period period)
{
    struct flow *flow = memory_new(struct flow);
    flow->packets = packets_create(fd, stream);
    flow->clock = (struct trace_clock){setup, stream->reference_tsc};
    flow->period = period;
    flow->mode = flow->next_mode = ptem_64bit;
    return flow;
}

void flow_destroy(struct flow *flow)
{
    if (flow)
        packets_destroy(flow->packets);
    free(flow);
}

bool flow_has_met_kernel(const struct flow *flow)
{
    return flow->has_met_kernel;
}

/* Each function that takes a step returns whether it has filled that in. */

static bool is_in_kernel(uint64_t address)
{
    return address > INT64_MAX;
}

/* A packet has the time of the instruction that it is about, not of those on the way there. */
static void reach_goal(struct flow *flow)
{
    flow->reached_tsc = flow->clock.now;
    flow->instructions_since = flow->clock.instructions;
    flow->direct_jumps = 0;
    if (flow->goal != GOAL_BITS || !flow->bits.bit_size)
        flow->goal = GOAL_NONE;
}

static bool lose_track(struct flow *flow, enum gap_cause cause, struct step *step)
{
    flow->goal = GOAL_NONE;
    reach_goal(flow);
    *step = (struct step){.from = flow->address, .gap = cause};
    flow->whereabouts = cause == GAP_OVERFLOW ? TRACE_OVERFLOWED : TRACE_LOST;
    flow->address = flow->return_count = 0;
    flow->is_interrupted = flow->fup_is_status = flow->is_in_psb = false;
    flow->transaction = flow->next_transaction = (struct pt_packet_mode_tsx){0};
    return true;
}

static void go_to(struct flow *flow, uint64_t address)
{
    flow->address = address;
    flow->mode = flow->next_mode;
    flow->whereabouts = is_in_kernel(address) ? TRACE_IN_KERNEL : TRACE_ON;
    flow->has_met_kernel |= is_in_kernel(address);
}

static bool begin_trace(struct flow *flow, uint64_t address, struct step *step)
{
    reach_goal(flow);
    go_to(flow, address);
    flow->is_interrupted = false;
    if (is_in_kernel(address))
        return false;
    *step = (struct step){.to = address, .flags = BRANCH_TAKEN | BRANCH_TRACE_BEGIN};
    return true;
}

/* For a branch whose target a packet has given. */
static bool follow(struct flow *flow, uint64_t target, bool ends_trace, struct step *step)
{
    reach_goal(flow);
    if (target)
        go_to(flow, target);
    step->to = is_in_kernel(target) ? 0 : target;
    if (ends_trace || !target)
        flow->whereabouts = TRACE_OFF;
    if (flow->whereabouts != TRACE_ON) {
        step->flags |= BRANCH_TRACE_END;
        flow->period.is_running = false;
    }
    return true;
}

/* 0 if it is suppressed. */
static uint64_t expand_address(uint64_t last, struct pt_packet_ip packet)
{
    const uint64_t low_48 = (UINT64_C(1) << 48) - 1;
    switch (packet.ipc) {
    case pt_ipc_update_16:
        return (last & ~(uint64_t)UINT16_MAX) | packet.ip;
    case pt_ipc_update_32:
        return (last & ~(uint64_t)UINT32_MAX) | packet.ip;
    case pt_ipc_update_48:
        return (last & ~low_48) | packet.ip;
    case pt_ipc_sext_48:
        return packet.ip > low_48 / 2 ? packet.ip | ~low_48 : packet.ip;
    case pt_ipc_full:
        return packet.ip;
    default:
        return 0;
    }
}

static uint64_t take_address(struct flow *flow, struct pt_packet_ip packet)
{
    uint64_t address = expand_address(flow->last_address, packet);
    if (address)
        flow->last_address = address;
    return address;
}

static bool set_goal(struct flow *flow, enum goal goal, uint64_t address)
{
    flow->goal = goal;
    flow->goal_address = address;
    return false;
}

static bool take_interruption(struct flow *flow, uint64_t target, bool ends_trace,
                              struct step *step)
{
    bool stays = target && !is_in_kernel(target);
    flow->is_interrupted = false;
    *step = (struct step){.from = flow->address, .flags = BRANCH_TAKEN};
    step->flags |= flow->transaction.abrt ? BRANCH_ABORT
                   : stays                ? BRANCH_ASYNC | BRANCH_CALL | BRANCH_INTERRUPT
                                          : BRANCH_ASYNC;
    flow->transaction.abrt = flow->next_transaction.abrt = false;
    return follow(flow, target, ends_trace, step);
}

static bool take_tip(struct flow *flow, const struct pt_packet *packet, struct step *step)
{
    enum pt_ip_compression compression = packet->payload.ip.ipc;
    uint64_t target = take_address(flow, packet->payload.ip);
    bool ends_trace = packet->type == ppt_tip_pgd;
    if (packet->type == ppt_tip_pge)
        return target && begin_trace(flow, target, step);
    if (flow->is_interrupted)
        return take_interruption(flow, target, ends_trace, step);
    if (flow->whereabouts == TRACE_ON)
        return set_goal(flow, ends_trace ? GOAL_TRACE_END : GOAL_TARGET, target);
    if (ends_trace) {
        flow->whereabouts = TRACE_OFF;
        return false;
    }
    /* A near target is most likely in the same code that could not be followed. */
    bool is_far = compression == pt_ipc_sext_48 || compression == pt_ipc_full;
    return target && (is_far || flow->whereabouts != TRACE_LOST) && begin_trace(flow, target, step);
}

static bool take_fup(struct flow *flow, uint64_t address, struct step *step)
{
    bool is_status = flow->fup_is_status;
    flow->fup_is_status = false;
    if (!address)
        return false;
    if (flow->is_in_psb)
        go_to(flow, address);
    else if (flow->whereabouts == TRACE_OVERFLOWED)
        return begin_trace(flow, address, step);
    else if (flow->whereabouts == TRACE_ON)
        set_goal(flow, is_status ? GOAL_STATUS : GOAL_INTERRUPTION, address);
    return false;
}

static void take_mode(struct flow *flow, const struct pt_packet_mode *mode)
{
    if (mode->leaf == pt_mol_exec) {
        flow->next_mode = pt_get_exec_mode(&mode->bits.exec);
        if (flow->is_in_psb)
            flow->mode = flow->next_mode;
        return;
    }
    flow->next_transaction = mode->bits.tsx;
    if (flow->is_in_psb || flow->whereabouts != TRACE_ON)
        flow->transaction.intx = mode->bits.tsx.intx;
    else
        flow->fup_is_status = !mode->bits.tsx.abrt;
}

static bool take_packet(struct flow *flow, const struct packet *packet, struct step *step)
{
    const struct pt_packet *pt = &packet->pt;
    switch (pt->type) {
    case ppt_invalid:
        lose_track(flow, packet->gap, step);
        step->from = packet->gap == GAP_LOST ? 0 : step->from;
        step->time_ns = packet->lost_at_ns;
        return true;
    case ppt_ovf:
        return lose_track(flow, GAP_OVERFLOW, step);
    case ppt_psb:
        flow->is_in_psb = true;
        flow->has_reached_psb = false;
        flow->last_address = flow->return_count = 0;
        return false;
    case ppt_psbend:
        flow->is_in_psb = false;
        reach_goal(flow);
        flow->reached_tsc = flow->clock.last_tsc;
        return true;
    case ppt_tnt_8:
    case ppt_tnt_64:
        if (flow->whereabouts == TRACE_OFF || flow->is_interrupted)
            return lose_track(flow, GAP_MISMATCH, step);
        flow->bits = pt->payload.tnt;
        return flow->whereabouts == TRACE_ON && flow->bits.bit_size && set_goal(flow, GOAL_BITS, 0);
    case ppt_tip:
    case ppt_tip_pge:
    case ppt_tip_pgd:
        return take_tip(flow, pt, step);
    case ppt_fup:
        return take_fup(flow, take_address(flow, pt->payload.ip), step);
    case ppt_mode:
        take_mode(flow, &pt->payload.mode);
        return false;
    case ppt_ptw:
        flow->fup_is_status = pt->payload.ptw.ip;
        return false;
    case ppt_exstop:
        flow->fup_is_status = pt->payload.exstop.ip;
        return false;
    default:
        return false;
    }
}

static struct packet pass_packet(struct flow *flow)
{
    struct packet packet = *packets_peek(flow->packets, 0);
    packets_drop(flow->packets);
    trace_clock_take(&flow->clock, &packet.pt, flow->packets);
    return packet;
}

/* Where the code was at the PSB that is next; 0 if it does not say. */
static uint64_t peek_psb_address(struct flow *flow)
{
    const struct packet *packet;
    for (size_t i = 1; (packet = packets_peek(flow->packets, i)); i++) {
        enum pt_packet_type type = packet->pt.type;
        if (type == ppt_fup)
            return expand_address(0, packet->pt.payload.ip);
        if (type == ppt_psbend || type == ppt_psb || type == ppt_ovf || packet->gap)
            break;
    }
    return 0;
}

/* The processor may hold a TIP back until the TNT that is under way is full. 0 if none is next. */
static uint64_t take_deferred_target(struct flow *flow)
{
    for (const struct packet *next; (next = packets_peek(flow->packets, 0));) {
        enum pt_packet_type type = next->pt.type;
        if (type == ppt_tip)
            return take_address(flow, pass_packet(flow).pt.payload.ip);
        if (type != ppt_cyc && type != ppt_mtc)
            break;
        pass_packet(flow);
    }
    return 0;
}

static bool take_bit(struct flow *flow)
{
    bool bit = flow->bits.payload >> --flow->bits.bit_size & 1;
    reach_goal(flow);
    return bit;
}

/* Returns where a return would go if it is compressed, or 0. */
static uint64_t pair_returns(struct flow *flow, const struct instruction *branch)
{
    if (!branch->is_near)
        return 0;
    if (branch->flags & BRANCH_RETURN) {
        if (!flow->return_count)
            return 0;
        flow->return_count--;
        return flow->returns[flow->return_top-- % RETURN_STACK_SIZE];
    }
    /* A call of the next instruction only finds its address. */
    if (!branch->is_direct || branch->displacement) {
        flow->returns[++flow->return_top % RETURN_STACK_SIZE] = flow->address + branch->size;
        flow->return_count = MIN(flow->return_count + 1, RETURN_STACK_SIZE);
    }
    return 0;
}

static bool take_branch(struct flow *flow, const struct instruction *branch, struct step *step)
{
    uint64_t next = flow->address + branch->size;
    uint64_t target = next + (uint64_t)(int64_t)branch->displacement;
    uint64_t return_address = pair_returns(flow, branch);
    bool has_bits = flow->goal == GOAL_BITS, ends_trace = flow->goal == GOAL_TRACE_END;
    step->flags = branch->flags | (flow->transaction.intx ? BRANCH_IN_TRANSACTION : 0U);
    step->is_indirect = !branch->is_direct;

    if (!branch->is_direct && (ends_trace || flow->goal == GOAL_TARGET))
        return follow(flow, flow->goal_address, ends_trace, step);
    /* It leaves the range of an address filter. */
    if (branch->is_direct && ends_trace && target == flow->goal_address)
        return follow(flow, target, true, step);

    if (branch->flags & BRANCH_CONDITIONAL) {
        if (!has_bits)
            return lose_track(flow, GAP_MISMATCH, step);
        if (!take_bit(flow)) {
            flow->address = next;
            step->untaken_flags = step->flags;
            step->flags = 0;
            return step->period;
        }
    } else if (branch->is_direct) {
        if (++flow->direct_jumps > MOST_DIRECT_JUMPS)
            return lose_track(flow, GAP_ENDLESS_LOOP, step);
    } else if (branch->is_near && branch->flags & BRANCH_RETURN) {
        if (!has_bits || !return_address || !take_bit(flow))
            return lose_track(flow, GAP_MISMATCH, step);
        target = return_address;
    } else {
        target = has_bits ? take_deferred_target(flow) : 0;
        if (!target || is_in_kernel(target))
            return lose_track(flow, GAP_MISMATCH, step);
        return follow(flow, target, false, step);
    }
    step->to = flow->address = target;
    return true;
}

static void arrive(struct flow *flow)
{
    if (flow->goal != GOAL_PSB)
        flow->transaction = flow->next_transaction;
    if (flow->goal == GOAL_STATUS)
        reach_goal(flow);
    flow->is_interrupted = flow->goal == GOAL_INTERRUPTION;
    flow->goal = GOAL_NONE;
}

/* Up to the next branch, sample or goal. */
static bool walk(struct flow *flow, struct flow_code *code, struct step *step)
{
    struct trace_clock *clock = &flow->clock;
    uint64_t remaining = period_remaining(&flow->period, clock->now + clock->instructions);
    struct str bytes = code->at(code, flow->address);
    while (flow->goal < GOAL_INTERRUPTION || flow->address != flow->goal_address) {
        const struct instruction *instruction =
            instructions_decode(code->instructions, bytes, flow->mode);
        if (!instruction)
            return lose_track(flow, GAP_NO_CODE, step);
        clock->instructions++;
        flow->instructions_since++;
        flow->period.instructions++;
        if (--remaining == 0 || instruction->flags) {
            *step = (struct step){.from = flow->address, .size = instruction->size};
            if (!remaining)
                step->period = period_restart(&flow->period, clock->now + clock->instructions);
            if (instruction->flags)
                return take_branch(flow, instruction, step);
        }
        flow->address += instruction->size;
        bytes = str_skip(bytes, instruction->size);
        if (!remaining)
            return true;
    }
    arrive(flow);
    return false;
}

/* The code first catches up with a PSB. One with no address says that the trace is off. */
static bool approach_psb(struct flow *flow, struct step *step)
{
    uint64_t address = peek_psb_address(flow);
    flow->has_reached_psb = true;
    return address ? set_goal(flow, GOAL_PSB, address) : lose_track(flow, GAP_LOST, step);
}

static void set_time(struct flow *flow, struct step *step)
{
    uint64_t tsc = flow->reached_tsc;
    /* The clock may have stood still for long, and these must come after what went before. */
    if (tsc && (step->gap || step->flags & BRANCH_TRACE_BEGIN))
        tsc += trace_clock_ticks_for(&flow->clock, flow->instructions_since);
    flow->step_tsc = MAX(flow->step_tsc, tsc);
    step->time_ns = MAX(step->time_ns, trace_setup_time_ns(flow->clock.setup, flow->step_tsc));
}

bool flow_next(struct flow *flow, struct flow_code *code, struct step *step)
{
    for (bool has_step = false; !has_step;) {
        const struct packet *next;
        *step = (struct step){0};
        if (flow->goal) {
            has_step = walk(flow, code, step);
        } else if (!(next = packets_peek(flow->packets, 0))) {
            return false;
        } else if (next->pt.type == ppt_psb && flow->whereabouts == TRACE_ON &&
                   !flow->has_reached_psb) {
            has_step = approach_psb(flow, step);
        } else {
            struct packet packet = pass_packet(flow);
            has_step = take_packet(flow, &packet, step);
        }
    }
    set_time(flow, step);
    return true;
}

#endif
