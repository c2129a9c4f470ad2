#include "live/blocked_threads.h"

#include "process/kernel_clock.h"
#include "process/live_registers.h"
#include "process/proc.h"
#include "process/process_memory.h"

struct sampler {
    const struct event *event;
    uint64_t time_ns;
    struct record_sink *sink;
    struct held_reads *held_reads;
    struct stack_reader *stack_reader;
    struct buffer text, registers, stack, held_stack, frames, chain;
    struct error *error;
};

static bool drop_address(struct str *text, uint64_t *address)
{
    struct str word = str_drop_word(text);
    return str_take(&word, STR("0x")) && str_take_hex(&word, address);
}

/* "230 0x0 0x0 0x7ffd 0x7ffd 0x0 0x0 SP PC", or "running". */
static bool read_position(struct sampler *sampler, int32_t tid, uint64_t *sp, uint64_t *pc)
{
    if (!proc_read(tid, "syscall", &sampler->text))
        return false;
    struct str rest = buffer_str(&sampler->text);
    struct str line = str_take_until(&rest, '\n');
    return drop_address(&line, pc) && drop_address(&line, sp) && *pc;
}

static void copy_stack(struct sampler *sampler, int32_t tid, uint64_t sp)
{
    size_t size = sampler->event->attr.sample_stack_user;
    sampler->stack.len = process_memory_read(tid, sp, buffer_reserve(&sampler->stack, size), size);
}

static void read_beyond_copy(struct sampler *sampler, struct record *record)
{
    struct record_sample *sample = &record->sample;
    if (!sampler->held_reads || sample->stack.len < sampler->event->attr.sample_stack_user)
        return;
    size_t size = held_reads_measure(sampler->held_reads, record);
    sample->held = size ? held_reads_take(sampler->held_reads, record, size, &sampler->held_stack)
                        : HELD_NOT_TRIED;
    sample->held_stack = sample->held == HELD_READ ? buffer_str(&sampler->held_stack) : STR("");
}

static void read_interpreted_frames(struct sampler *sampler, struct record *record)
{
    if (!(sampler->event->attr.sample_type & PERF_SAMPLE_STACK_USER))
        return;
    record->sample.interpreted = stack_reader_read(sampler->stack_reader, record, &sampler->frames);
    record->sample.interpreted_frames = buffer_str(&sampler->frames);
    record->sample.read_at_ns = kernel_clock_now_ns();
}

/* The other registers are not to be had without ptrace, which would disturb the thread. */
static bool sample_thread(struct sampler *sampler, int32_t pid, int32_t tid)
{
    uint64_t sp, pc;
    sampler->stack.len = sampler->registers.len = sampler->chain.len = 0;
    if (!char_is_one_of(proc_state(tid), "SDTt") || !read_position(sampler, tid, &sp, &pc))
        return true;
    copy_stack(sampler, tid, sp);
    for (uint64_t mask = sampler->event->attr.sample_regs_user; mask; mask &= mask - 1) {
        int number = __builtin_ctzll(mask);
        buffer_add_u64(&sampler->registers, number == PERF_PC ? pc : number == PERF_SP ? sp : 0);
    }
    const uint64_t chain[] = {PERF_CONTEXT_USER, pc};
    buffer_add(&sampler->chain, chain, sizeof chain);

    struct record record = {.type = PERF_RECORD_SAMPLE,
                            .misc = PERF_RECORD_MISC_USER,
                            .event = sampler->event,
                            .pid = pid,
                            .tid = tid,
                            .time_ns = sampler->time_ns,
                            .sample = {.ip = pc,
                                       .chain = buffer_str(&sampler->chain),
                                       .register_abi = PERF_SAMPLE_REGS_ABI_64,
                                       .registers = buffer_str(&sampler->registers),
                                       .only_pc_and_sp = true,
                                       .stack = buffer_str(&sampler->stack)}};
    read_beyond_copy(sampler, &record);
    read_interpreted_frames(sampler, &record);
    return sampler->sink->take(sampler->sink, &record, sampler->error);
}

bool blocked_threads_sample(const struct recorder_options *options, uint64_t time_ns,
                            struct record_sink *sink, struct error *error)
{
    const struct target *target = options->target;
    struct sampler sampler = {.event = options->events->events.items[0],
                              .time_ns = time_ns,
                              .sink = sink,
                              .held_reads = options->held_reads,
                              .stack_reader = stack_reader_create(&options->interpreters),
                              .error = error};
    task_ids pids = {0};
    task_ids threads = {0};
    bool ok = true;
    /* On other CPUs their waking would not be seen. */
    if (!target->cpus.count)
        target_list_processes(target, &pids);
    array_each (pid, &pids) {
        proc_list_threads(*pid, &threads);
        array_each (tid, &threads)
            ok = ok && sample_thread(&sampler, *pid, *tid);
    }
    array_each (tid, &target->threads)
        ok = ok && (target->cpus.count || sample_thread(&sampler, proc_process_of(*tid), *tid));
    array_deinit(&pids);
    array_deinit(&threads);
    buffer_deinit(&sampler.text);
    buffer_deinit(&sampler.registers);
    buffer_deinit(&sampler.stack);
    buffer_deinit(&sampler.held_stack);
    buffer_deinit(&sampler.frames);
    buffer_deinit(&sampler.chain);
    stack_reader_destroy(sampler.stack_reader);
    return ok;
}
