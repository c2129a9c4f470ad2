#include "process/blocked_reader.h"

#include "process/live_registers.h"
#include "process/proc.h"
#include "process/process_memory.h"

#include <errno.h>

/* By the kernel's numbers. */
struct known_registers {
    uint64_t mask, values[64];
};

static bool set_register(struct known_registers *registers, unsigned number, struct str word)
{
    bool is_known = str_take(&word, STR("0x")) && str_take_hex(&word, &registers->values[number]);
    registers->mask |= (uint64_t)is_known << number;
    return is_known;
}

/*
 * "230 0x0 0x0 0x7ffd 0x7ffd 0x0 0x0 SP PC" in a system call, "-1 SP PC" in a fault, or "running".
 * A thread of the kernel's has zeros.
 */
static enum blocked_reading read_registers(struct blocked_reader *reader, int32_t tid,
                                           struct known_registers *registers)
{
    if (!proc_read(tid, "syscall", &reader->text)) {
        /* The files of a thread that is exiting are root's too. */
        bool is_denied = errno == EACCES || errno == EPERM;
        return is_denied && proc_state(tid) == 'S' ? BLOCKED_FORBIDDEN : BLOCKED_GONE;
    }
    struct str rest = buffer_str(&reader->text);
    struct str line = str_take_until(&rest, '\n');
    if (!set_register(registers, PERF_PC, str_drop_word(&line)) ||
        !set_register(registers, PERF_SP, str_drop_word(&line)))
        return BLOCKED_NOT;
    /* vfork keeps its return address there. */
    str_take_word(&line);
    set_register(registers, PERF_FIRST_ARGUMENT, str_take_word(&line));
    return registers->values[PERF_PC] ? BLOCKED_READ : BLOCKED_GONE;
}

static void read_beyond_copy(struct blocked_reader *reader, struct record *record)
{
    struct record_sample *sample = &record->sample;
    if (!reader->held_reads || sample->stack.len < reader->event->attr.sample_stack_user)
        return;
    size_t size = held_reads_measure(reader->held_reads, record);
    sample->held = size ? held_reads_take(reader->held_reads, record, size, &reader->held_stack)
                        : HELD_NOT_TRIED;
    sample->held_stack = sample->held == HELD_READ ? buffer_str(&reader->held_stack) : STR("");
}

enum blocked_reading blocked_reader_read(struct blocked_reader *reader, int32_t pid, int32_t tid,
                                         uint64_t time_ns, struct record *sample)
{
    const struct perf_event_attr *attr = &reader->event->attr;
    struct known_registers known = {0};
    enum blocked_reading outcome = read_registers(reader, tid, &known);
    if (outcome != BLOCKED_READ)
        return outcome;
    uint64_t sp = known.values[PERF_SP], pc = known.values[PERF_PC];
    size_t size = attr->sample_stack_user;
    reader->stack.len = reader->registers.len = reader->chain.len = 0;
    reader->stack.len = process_memory_read(tid, sp, buffer_reserve(&reader->stack, size), size);
    for (uint64_t mask = attr->sample_regs_user; mask; mask &= mask - 1)
        buffer_add_u64(&reader->registers, known.values[__builtin_ctzll(mask)]);
    const uint64_t chain[] = {PERF_CONTEXT_USER, pc};
    buffer_add(&reader->chain, chain, sizeof chain);

    *sample = (struct record){.type = PERF_RECORD_SAMPLE,
                              .misc = PERF_RECORD_MISC_USER,
                              .event = reader->event,
                              .pid = pid,
                              .tid = tid,
                              .time_ns = time_ns,
                              .sample = {.ip = pc,
                                         .chain = buffer_str(&reader->chain),
                                         .register_abi = PERF_SAMPLE_REGS_ABI_64,
                                         .registers = buffer_str(&reader->registers),
                                         .only_registers = known.mask,
                                         .stack = buffer_str(&reader->stack)}};
    read_beyond_copy(reader, sample);
    return BLOCKED_READ;
}

void blocked_reader_deinit(struct blocked_reader *reader)
{
    buffer_deinit(&reader->text);
    buffer_deinit(&reader->registers);
    buffer_deinit(&reader->stack);
    buffer_deinit(&reader->held_stack);
    buffer_deinit(&reader->chain);
}
