/*
 * stepper [OPTION]... OUTPUT PROGRAM [ARGUMENT]...
 *
 * Stands in for `perf record -e intel_pt/cyc/u` on a machine without Intel PT. It single-steps the
 * program with its threads and children, and writes the packets that a processor would have.
 * Threads take turns on two CPUs. Steps are slow, so tracing begins only when the program raises
 * SIGUSR2.
 *
 *     -a       trace from the first instruction
 *     -1       stay on one CPU
 *     -t       as --per-thread: one trace with no times
 *     -p       write the pipe form
 *     -k       trace the kernel too
 *     -s       say that the trace is made of snapshots
 *     -r       do not compress returns
 *     -d       write long TNT packets, and defer the targets of jumps and calls until after them
 *     -x       say that one transaction commits, and another aborts
 *     -c SIZE  cut the trace into pieces of this size
 *     -i N     interrupt every Nth instruction
 *     -o N     overflow at the Nth instruction
 *     -l N     lose the data from the Nth instruction for a while
 *     -b N     write a bad packet at the Nth instruction
 */
#include "built_in.h"

#include <stdio.h>

#if HAS_INTEL_PT
#include "stepper_packets.h"
#include "stepper_recording.h"

#include <sched.h>
#include <signal.h>
#include <sys/personality.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>

enum {
    MOST_THREADS = 16,
    TIME_SLICE = 700, /* instructions */
    GAP_LENGTH = 40,
    TRANSACTION_LENGTH = 50,
};

enum kind {
    PLAIN,
    CONDITIONAL,
    DIRECT_JUMP,
    DIRECT_CALL,
    INDIRECT_JUMP,
    INDIRECT_CALL,
    RETURN,
    SYSCALL,
    REPEATED,
};

struct thread {
    struct task task;
    int signal; /* to deliver */
    bool is_in_syscall, has_exited;
};

static struct thread threads[MOST_THREADS];
static size_t thread_count;
static bool has_transactions;
static unsigned long instructions, interrupt_every, overflow_at, lose_at, damage_at;

static struct user_regs_struct registers_of(const struct thread *thread)
{
    struct user_regs_struct registers = {0};
    ptrace(PTRACE_GETREGS, thread->task.tid, 0, &registers);
    return registers;
}

static uint64_t peek(const struct thread *thread, uint64_t address)
{
    return (uint64_t)ptrace(PTRACE_PEEKTEXT, thread->task.tid, address, 0);
}

/* Gives a conditional branch's size too. */
static enum kind classify(uint64_t code, uint64_t *size)
{
    static const uint8_t prefixes[] = {0x2e, 0x3e, 0x66, 0x67, 0xf2, 0xf3};
    bool is_repeated = false;
    for (*size = 2; (code & 0xf0) == 0x40 || memchr(prefixes, code & 0xff, sizeof prefixes);
         code >>= 8, ++*size)
        is_repeated |= (code & 0xfe) == 0xf2;
    uint8_t opcode = code, next = code >> 8;
    if (opcode == 0x0f && (next & 0xf0) == 0x80) {
        *size += 4;
        return CONDITIONAL;
    }
    if ((opcode & 0xf0) == 0x70 || (opcode & 0xfc) == 0xe0)
        return CONDITIONAL;
    if (opcode == 0xe8 || opcode == 0xe9 || opcode == 0xeb)
        return opcode == 0xe8 ? DIRECT_CALL : DIRECT_JUMP;
    if (opcode == 0xff && ((next & 0x38) == 0x10 || (next & 0x38) == 0x20))
        return (next & 0x38) == 0x10 ? INDIRECT_CALL : INDIRECT_JUMP;
    if (opcode == 0xc2 || opcode == 0xc3)
        return RETURN;
    if (opcode == 0x0f && next == 0x05)
        return SYSCALL;
    return is_repeated && (opcode & 0xf0) == 0xa0 ? REPEATED : PLAIN;
}

static void add_child(const struct thread *parent, bool is_thread)
{
    unsigned long tid;
    ptrace(PTRACE_GETEVENTMSG, parent->task.tid, 0, &tid);
    waitpid((pid_t)tid, NULL, __WALL);
    if (thread_count == MOST_THREADS)
        errx(1, "too many threads");
    struct thread *child = &threads[thread_count++];
    child->task = (struct task){is_thread ? parent->task.pid : (pid_t)tid, (pid_t)tid};
    record_task(PERF_RECORD_FORK, child->task, parent->task);
}

/* Whether the thread has stopped after its step. One that is blocked in the kernel has not. */
static bool await(struct thread *thread)
{
    int status;
    for (int patience = 20; patience;) {
        if (!waitpid(thread->task.tid, &status, __WALL | (thread->is_in_syscall ? WNOHANG : 0))) {
            usleep(100);
            patience--;
            continue;
        }
        int event = status >> 16;
        if (!WIFSTOPPED(status) || event == PTRACE_EVENT_EXIT) {
            record_task(PERF_RECORD_EXIT, thread->task, thread->task);
            ptrace(PTRACE_DETACH, thread->task.tid, 0, 0);
            thread->has_exited = true;
            return false;
        }
        if (!event) {
            thread->signal = WSTOPSIG(status) == SIGTRAP ? 0 : WSTOPSIG(status);
            return true;
        }
        if (event == PTRACE_EVENT_EXEC)
            record_comm(thread->task, true);
        else
            add_child(thread, event == PTRACE_EVENT_CLONE);
        ptrace(PTRACE_SINGLESTEP, thread->task.tid, 0, 0);
    }
    return false;
}

static bool finish_syscall(struct thread *thread)
{
    if (!await(thread))
        return false;
    thread->is_in_syscall = false;
    unsigned long number = registers_of(thread).orig_rax;
    if (number == SYS_mmap || number == SYS_mprotect || number == SYS_execve)
        record_new_mappings(thread->task);
    return true;
}

static void make_trouble(struct cpu *cpu, const struct thread *thread, uint64_t address)
{
    if (instructions == overflow_at) {
        cpu_overflow(cpu);
    } else if (overflow_at && instructions == overflow_at + GAP_LENGTH) {
        cpu_end_overflow(cpu, address);
    } else if (instructions == lose_at) {
        cpu_stop(cpu);
        record_truncation(thread->task, cpu);
    } else if (lose_at && instructions == lose_at + GAP_LENGTH) {
        cpu_start(cpu);
    } else if (instructions == damage_at) {
        cpu_damage(cpu);
    } else if (has_transactions && instructions % TRANSACTION_LENGTH == 0) {
        static const struct pt_packet_mode_tsx states[] = {
            {.intx = 1}, {0}, {.intx = 1}, {.abrt = 1}};
        size_t turn = instructions / TRANSACTION_LENGTH - 1;
        if (turn < sizeof states / sizeof *states)
            cpu_transact(cpu, address, states[turn]);
    } else if (interrupt_every && instructions % interrupt_every == 0) {
        cpu_interrupt(cpu, address);
    }
}

static void encode(struct cpu *cpu, const struct thread *thread, enum kind kind, uint64_t next)
{
    struct user_regs_struct after = registers_of(thread);
    if (kind == DIRECT_CALL || kind == INDIRECT_CALL)
        cpu_call(cpu, peek(thread, after.rsp), after.rip);
    if (kind == CONDITIONAL)
        cpu_bit(cpu, after.rip != next);
    else if (kind == INDIRECT_CALL || kind == INDIRECT_JUMP)
        cpu_target(cpu, after.rip);
    else if (kind == RETURN)
        cpu_return(cpu, after.rip);
}

/* False if the thread cannot go on for now. */
static bool step(struct cpu *cpu, struct thread *thread)
{
    uint64_t address = registers_of(thread).rip, size;
    if (thread->signal) {
        /* This step ends at the start of the handler. */
        cpu_interrupt(cpu, address);
        ptrace(PTRACE_SINGLESTEP, thread->task.tid, 0, thread->signal);
        return await(thread);
    }
    enum kind kind = classify(peek(thread, address), &size);
    instructions++;
    make_trouble(cpu, thread, address);
    cpu_execute(cpu, address);
    if (kind == SYSCALL) {
        cpu_enter_kernel(cpu);
        thread->is_in_syscall = true;
        ptrace(PTRACE_SINGLESTEP, thread->task.tid, 0, 0);
        return finish_syscall(thread);
    }
    do {
        ptrace(PTRACE_SINGLESTEP, thread->task.tid, 0, 0);
        if (!await(thread))
            return false;
    } while (kind == REPEATED && registers_of(thread).rip == address);
    encode(cpu, thread, kind, address + size);
    return true;
}

static void run_slice(struct cpu *cpu, struct thread *thread)
{
    current_cpu = cpu;
    if (thread->is_in_syscall && !finish_syscall(thread))
        return;
    record_switch(thread->task, false);
    cpu_start(cpu);
    bool runs = true;
    for (int i = 0; runs && i < TIME_SLICE; i++)
        runs = step(cpu, thread);
    if (runs)
        cpu_interrupt(cpu, registers_of(thread).rip);
    cpu_stop(cpu);
    record_switch(thread->task, true);
}

static void launch(char **command, bool traces_all)
{
    pid_t pid = fork();
    if (!pid) {
        personality(ADDR_NO_RANDOMIZE);
        ptrace(PTRACE_TRACEME, 0, 0, 0);
        execv(command[0], command);
        err(1, "%s", command[0]);
    }
    int status;
    waitpid(pid, &status, 0);
    if (!traces_all) {
        ptrace(PTRACE_CONT, pid, 0, 0);
        waitpid(pid, &status, 0);
    }
    if (ptrace(PTRACE_SETOPTIONS, pid, 0,
               PTRACE_O_EXITKILL | PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEEXEC |
                   PTRACE_O_TRACEEXIT))
        err(1, "cannot trace %s", command[0]);
    threads[thread_count++].task = (struct task){pid, pid};
    record_comm(threads[0].task, traces_all);
    record_new_mappings(threads[0].task);
}

int main(int argc, char **argv)
{
    bool traces_all = false, has_one_cpu = false;
    for (int key; (key = getopt(argc, argv, "+1dxatpksrc:i:o:l:b:")) != -1;) {
        unsigned long number = optarg ? strtoul(optarg, NULL, 0) : 0;
        traces_all |= key == 'a';
        has_one_cpu |= key == '1' || key == 't';
        form.is_per_thread |= key == 't';
        form.is_pipe |= key == 'p';
        form.is_snapshot |= key == 's';
        defers_targets |= key == 'd';
        has_transactions |= key == 'x';
        traces_kernel |= key == 'k';
        compresses_returns &= key != 'r';
        form.piece_size = key == 'c' ? number : form.piece_size;
        interrupt_every = key == 'i' ? number : interrupt_every;
        overflow_at = key == 'o' ? number : overflow_at;
        lose_at = key == 'l' ? number : lose_at;
        damage_at = key == 'b' ? number : damage_at;
    }
    if (argc - optind < 2)
        errx(2, "usage: stepper [OPTION]... OUTPUT PROGRAM [ARGUMENT]...");
    /* A step is several times quicker when both ends share a CPU. */
    cpu_set_t here;
    CPU_ZERO(&here);
    CPU_SET(sched_getcpu(), &here);
    sched_setaffinity(0, sizeof here, &here);

    launch(argv + optind + 1, traces_all);
    for (size_t turn = 0, living = 1; living;) {
        living = 0;
        for (struct thread *thread = threads; thread < threads + thread_count; thread++) {
            if (!thread->has_exited)
                run_slice(&cpus[has_one_cpu ? 0 : turn++ / 3 % CPUS], thread);
            living += !thread->has_exited;
        }
    }
    write_recording(argv[optind], threads[0].task);
    return 0;
}
#else
int main(void)
{
    fputs("stepper: built without libipt\n", stderr);
    return 1;
}
#endif
