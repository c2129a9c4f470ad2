#include "built_in.h"
#if HAS_INTEL_PT

#include "itrace/clock.h"

#include <sys/param.h>

#define TSC_PACKET_RANGE (UINT64_C(1) << 56)
/* A cycle that seems this much longer than the core's ratio says includes time asleep. */
#define SLOWEST_PLAUSIBLE 1.25
enum {
    MTC_RANGE = 256,
    TMA_BITS = 16,
    CYCLES_PER_INSTRUCTION = 2
};

static void advance(struct trace_clock *clock, uint64_t tsc)
{
    clock->now = MAX(clock->now, tsc);
    clock->instructions = 0;
}

static void restart_cycles(struct trace_clock *clock)
{
    clock->cycles_base = clock->now;
    clock->cycles = 0;
}

static uint64_t ticks_of_crystal(const struct trace_clock *clock, uint64_t crystal_ticks)
{
    const uint32_t *ratio = clock->setup->tsc_per_crystal;
    return (uint64_t)((__uint128_t)crystal_ticks * ratio[0] / ratio[1]);
}

static double nominal_ticks_per_cycle(const struct trace_clock *clock, unsigned core_ratio)
{
    return core_ratio ? (double)clock->setup->nominal_ratio / core_ratio : 0;
}

static void take_tsc(struct trace_clock *clock, uint64_t low_bits)
{
    uint64_t near = clock->now ? clock->now : clock->reference_tsc;
    uint64_t lowest = near - MIN(near, TSC_PACKET_RANGE / 2);
    clock->last_tsc = lowest + (low_bits - lowest) % TSC_PACKET_RANGE;
    clock->knows_crystal = false;
    advance(clock, clock->last_tsc);
}

static void take_tma(struct trace_clock *clock, struct pt_packet_tma tma)
{
    const struct trace_setup *setup = clock->setup;
    if (!setup->tsc_per_crystal[0] || !setup->tsc_per_crystal[1] || !clock->now)
        return;
    uint64_t since_mtc = tma.ctc % (1U << setup->mtc_shift);
    clock->crystal_base = clock->last_tsc - tma.fc - ticks_of_crystal(clock, since_mtc);
    clock->crystal_ticks = 0;
    clock->last_mtc = (uint8_t)(tma.ctc >> setup->mtc_shift);
    clock->knows_crystal = clock->awaits_first_mtc = true;
}

/* Returns the time of the packet. */
static uint64_t count_mtc(struct trace_clock *clock, uint8_t mtc)
{
    unsigned shift = clock->setup->mtc_shift;
    /* With a long period, a TMA has only the low bits of what an MTC has. */
    unsigned range = clock->awaits_first_mtc ? MIN(1U << (TMA_BITS - shift), MTC_RANGE) : MTC_RANGE;
    uint64_t periods = ((unsigned)mtc - clock->last_mtc - 1) % range + 1;
    clock->crystal_ticks += periods << shift;
    clock->last_mtc = mtc;
    clock->awaits_first_mtc = false;
    return clock->crystal_base + ticks_of_crystal(clock, clock->crystal_ticks);
}

static bool interrupts_cycles(enum pt_packet_type type)
{
    return type == ppt_invalid || type == ppt_tsc || type == ppt_tma || type == ppt_tip_pgd ||
           type == ppt_stop || type == ppt_ovf || type == ppt_exstop || type == ppt_mwait ||
           type == ppt_pwre || type == ppt_pwrx;
}

/* From here to the next MTC whose cycle is known. 0 if that cannot be told. */
static double measure_ticks_per_cycle(const struct trace_clock *clock, struct packets *rest)
{
    struct trace_clock later = *clock;
    const struct packet *packet;
    for (size_t i = 0; (packet = packets_peek(rest, i)); i++) {
        const struct pt_packet *pt = &packet->pt;
        if (interrupts_cycles(pt->type) ||
            (pt->type == ppt_cbr && pt->payload.cbr.ratio != clock->core_ratio))
            break;
        if (pt->type == ppt_cyc)
            later.cycles += pt->payload.cyc.value;
        uint64_t tsc = pt->type == ppt_mtc ? count_mtc(&later, pt->payload.mtc.ctc) : 0;
        if (tsc && later.follows_cyc) {
            if (tsc < clock->now || !later.cycles)
                break;
            double measured = (double)(tsc - clock->now) / (double)later.cycles;
            double nominal = nominal_ticks_per_cycle(clock, clock->core_ratio);
            return clock->core_ratio && measured > nominal * SLOWEST_PLAUSIBLE ? 0 : measured;
        }
        later.follows_cyc = pt->type == ppt_cyc;
    }
    return 0;
}

static void take_cyc(struct trace_clock *clock, uint64_t cycles)
{
    double ticks_per_cycle = clock->measured_ticks_per_cycle > 0
                                 ? clock->measured_ticks_per_cycle
                                 : nominal_ticks_per_cycle(clock, clock->core_ratio);
    clock->cycles += cycles;
    double tsc = (double)clock->cycles_base + (double)clock->cycles * ticks_per_cycle;
    if (clock->cycles_base && ticks_per_cycle > 0 && tsc < (double)INT64_MAX)
        advance(clock, (uint64_t)tsc);
}

void trace_clock_take(struct trace_clock *clock, const struct pt_packet *packet,
                      struct packets *rest)
{
    bool is_mtc = packet->type == ppt_mtc && clock->knows_crystal;
    if (is_mtc) {
        advance(clock, count_mtc(clock, packet->payload.mtc.ctc));
    } else if (packet->type == ppt_tsc) {
        take_tsc(clock, packet->payload.tsc.tsc);
    } else if (packet->type == ppt_tma) {
        take_tma(clock, packet->payload.tma);
    } else if (packet->type == ppt_cyc) {
        take_cyc(clock, packet->payload.cyc.value);
    } else if (packet->type == ppt_cbr && packet->payload.cbr.ratio != clock->core_ratio) {
        clock->core_ratio = packet->payload.cbr.ratio;
        restart_cycles(clock);
    } else if (packet->type == ppt_ovf) {
        clock->instructions = 0;
    } else if (packet->type == ppt_stop || packet->type == ppt_invalid) {
        clock->knows_crystal = false;
    }
    /* A CYC just before it says in which cycle the clock had that value. */
    if (clock->follows_cyc && (is_mtc || packet->type == ppt_tsc)) {
        restart_cycles(clock);
        clock->measured_ticks_per_cycle = is_mtc ? measure_ticks_per_cycle(clock, rest) : 0;
    }
    clock->follows_cyc = packet->type == ppt_cyc;
}

uint64_t trace_clock_ticks_for(const struct trace_clock *clock, uint64_t instructions)
{
    uint64_t cycles = instructions * CYCLES_PER_INSTRUCTION;
    unsigned nominal_ratio = clock->setup->nominal_ratio;
    return clock->core_ratio && nominal_ratio ? cycles * nominal_ratio / clock->core_ratio : cycles;
}

#endif
