/* For stepper.c: the packets that a CPU writes, by the rules of Intel's manual, through libipt. */
#pragma once

#include <err.h>
#include <intel-pt.h>
#include <stdbool.h>
#include <stdlib.h>

#define KERNEL_ENTRY UINT64_C(0xffffffff81000000)
enum {
    CPUS = 2,
    TRACE_SIZE = 1 << 24,
    PSB_PERIOD = 256, /* bytes */
    RETURN_STACK_SIZE = 64,
    TNT_BITS = 6,
    LONG_TNT_BITS = 47,
    MOST_DEFERRED = 4,
    MTC_SHIFT = 3,
    TSC_PER_CRYSTAL = 50,
    NOMINAL_RATIO = 24,
    CORE_RATIO = 30,
    TICKS_PER_INSTRUCTION = 4,
    TICKS_IN_KERNEL = 3000,
};

struct cpu {
    uint8_t trace[TRACE_SIZE];
    size_t size, last_psb;
    bool is_started, is_in_user, is_overflowing;
    uint64_t last_address;
    struct pt_packet_tnt bits;
    uint64_t deferred[MOST_DEFERRED];
    size_t deferred_count;
    uint64_t returns[RETURN_STACK_SIZE];
    size_t return_top, return_count;
    uint64_t last_cyc_tsc;
};

static struct cpu cpus[CPUS];
static uint64_t tsc = 2000000000000;
static bool traces_kernel, defers_targets, compresses_returns = true;

static void put(struct cpu *cpu, struct pt_packet packet)
{
    if (!cpu->is_started || cpu->is_overflowing)
        return;
    struct pt_config config = {
        .size = sizeof config, .begin = cpu->trace + cpu->size, .end = cpu->trace + TRACE_SIZE};
    struct pt_encoder *encoder = pt_alloc_encoder(&config);
    int size = pt_enc_next(encoder, &packet);
    if (size < 0)
        errx(1, "cannot encode a packet: %s", pt_errstr(pt_errcode(size)));
    cpu->size += (size_t)size;
    pt_free_encoder(encoder);
}

/* The core runs a little slower than its ratio says, so a decoder has to measure it. */
static uint64_t cycle_at(uint64_t time)
{
    return time * (CORE_RATIO - 1) / NOMINAL_RATIO;
}

static void put_cyc(struct cpu *cpu)
{
    uint64_t cycles = cycle_at(tsc) - cycle_at(cpu->last_cyc_tsc);
    cpu->last_cyc_tsc = tsc;
    if (cycles)
        put(cpu, (struct pt_packet){ppt_cyc, .payload.cyc = {cycles}});
}

static void put_compressed(struct cpu *cpu, enum pt_packet_type type, uint64_t address)
{
    uint64_t difference = address ^ cpu->last_address;
    enum pt_ip_compression compression = !address                   ? pt_ipc_suppressed
                                         : difference <= UINT16_MAX ? pt_ipc_update_16
                                         : difference <= UINT32_MAX ? pt_ipc_update_32
                                                                    : pt_ipc_sext_48;
    put(cpu, (struct pt_packet){type, .payload.ip = {compression, address}});
    cpu->last_address = address ? address : cpu->last_address;
}

static void flush_bits(struct cpu *cpu)
{
    enum pt_packet_type type = cpu->bits.bit_size > TNT_BITS ? ppt_tnt_64 : ppt_tnt_8;
    if (cpu->bits.bit_size)
        put(cpu, (struct pt_packet){type, .payload.tnt = cpu->bits});
    for (size_t i = 0; i < cpu->deferred_count; i++)
        put_compressed(cpu, ppt_tip, cpu->deferred[i]);
    cpu->bits = (struct pt_packet_tnt){0};
    cpu->deferred_count = 0;
}

static void put_address(struct cpu *cpu, enum pt_packet_type type, uint64_t address)
{
    flush_bits(cpu);
    if (type != ppt_fup)
        put_cyc(cpu);
    put_compressed(cpu, type, address);
}

static void pass_ticks(struct cpu *cpu, uint64_t ticks)
{
    const uint64_t period = TSC_PER_CRYSTAL << MTC_SHIFT;
    uint64_t end = tsc + ticks;
    while (tsc / period < end / period) {
        tsc = (tsc / period + 1) * period;
        flush_bits(cpu);
        put_cyc(cpu);
        put(cpu, (struct pt_packet){ppt_mtc, .payload.mtc = {(uint8_t)(tsc / period)}});
    }
    tsc = end;
}

/* `address` is 0 outside the trace. */
static void put_psb(struct cpu *cpu, uint64_t address)
{
    flush_bits(cpu);
    cpu->last_psb = cpu->size;
    cpu->last_address = cpu->return_count = 0;
    put(cpu, (struct pt_packet){ppt_psb});
    put_cyc(cpu);
    put(cpu, (struct pt_packet){ppt_tsc, .payload.tsc = {tsc}});
    put(cpu, (struct pt_packet){ppt_tma, .payload.tma = {(uint16_t)(tsc / TSC_PER_CRYSTAL),
                                                         tsc % TSC_PER_CRYSTAL}});
    put(cpu, (struct pt_packet){ppt_cbr, .payload.cbr = {CORE_RATIO}});
    put(cpu, (struct pt_packet){ppt_mode, .payload.mode = {pt_mol_exec, {.exec = {.csl = 1}}}});
    if (address)
        put_address(cpu, ppt_fup, address);
    put(cpu, (struct pt_packet){ppt_psbend});
    put(cpu, (struct pt_packet){ppt_pad});
}

static void cpu_start(struct cpu *cpu)
{
    cpu->is_started = true;
    cpu->is_in_user = false;
    cpu->last_cyc_tsc = tsc - 1;
    put_psb(cpu, 0);
    if (traces_kernel)
        put_address(cpu, ppt_tip_pge, KERNEL_ENTRY);
    pass_ticks(cpu, TICKS_IN_KERNEL);
}

static void cpu_stop(struct cpu *cpu)
{
    flush_bits(cpu);
    cpu->is_started = false;
    tsc += TICKS_IN_KERNEL;
}

static void cpu_bit(struct cpu *cpu, bool bit)
{
    /* A CYC is of the first branch in the TNT that follows it. */
    if (!cpu->bits.bit_size)
        put_cyc(cpu);
    cpu->bits.payload = cpu->bits.payload << 1 | bit;
    if (++cpu->bits.bit_size == (defers_targets ? LONG_TNT_BITS : TNT_BITS))
        flush_bits(cpu);
}

static void cpu_target(struct cpu *cpu, uint64_t address)
{
    if (defers_targets && cpu->bits.bit_size && cpu->deferred_count < MOST_DEFERRED)
        cpu->deferred[cpu->deferred_count++] = address;
    else
        put_address(cpu, ppt_tip, address);
}

static void cpu_call(struct cpu *cpu, uint64_t return_address, uint64_t target)
{
    if (target == return_address)
        return;
    cpu->returns[++cpu->return_top % RETURN_STACK_SIZE] = return_address;
    cpu->return_count += cpu->return_count < RETURN_STACK_SIZE;
}

static void cpu_return(struct cpu *cpu, uint64_t target)
{
    uint64_t expected = 0;
    if (cpu->return_count) {
        cpu->return_count--;
        expected = cpu->returns[cpu->return_top-- % RETURN_STACK_SIZE];
    }
    if (target == expected && compresses_returns)
        cpu_bit(cpu, true);
    else
        put_address(cpu, ppt_tip, target);
}

static void cpu_enter_kernel(struct cpu *cpu)
{
    cpu->is_in_user = false;
    if (traces_kernel) {
        put_address(cpu, ppt_tip, KERNEL_ENTRY);
        cpu_bit(cpu, true);
    } else {
        put_address(cpu, ppt_tip_pgd, 0);
    }
    pass_ticks(cpu, TICKS_IN_KERNEL);
}

static void cpu_interrupt(struct cpu *cpu, uint64_t address)
{
    if (!cpu->is_in_user)
        return;
    put_address(cpu, ppt_fup, address);
    cpu_enter_kernel(cpu);
}

/* Before the packets of the instruction itself. */
static void cpu_execute(struct cpu *cpu, uint64_t address)
{
    if (!cpu->is_in_user) {
        pass_ticks(cpu, TICKS_IN_KERNEL);
        put_address(cpu, traces_kernel ? ppt_tip : ppt_tip_pge, address);
    } else if (cpu->size - cpu->last_psb > PSB_PERIOD) {
        put_psb(cpu, address);
    }
    cpu->is_in_user = true;
    pass_ticks(cpu, TICKS_PER_INSTRUCTION);
}

static void cpu_overflow(struct cpu *cpu)
{
    flush_bits(cpu);
    cpu->is_overflowing = true;
}

static void cpu_end_overflow(struct cpu *cpu, uint64_t address)
{
    flush_bits(cpu);
    cpu->is_overflowing = false;
    cpu->last_address = cpu->return_count = 0;
    put(cpu, (struct pt_packet){ppt_ovf});
    if (cpu->is_in_user)
        put_address(cpu, ppt_fup, address);
}

static void cpu_damage(struct cpu *cpu)
{
    flush_bits(cpu);
    cpu->trace[cpu->size++] = 0x02; /* an extended opcode, which the next byte is not */
    cpu->trace[cpu->size++] = 0xff;
}

/* Begins, commits or aborts a transaction before the instruction. An abort goes nowhere else. */
static void cpu_transact(struct cpu *cpu, uint64_t address, struct pt_packet_mode_tsx state)
{
    if (!cpu->is_in_user)
        return;
    flush_bits(cpu);
    put(cpu, (struct pt_packet){ppt_mode, .payload.mode = {pt_mol_tsx, {.tsx = state}}});
    put_address(cpu, ppt_fup, address);
    if (state.abrt)
        put_address(cpu, ppt_tip, address);
}
