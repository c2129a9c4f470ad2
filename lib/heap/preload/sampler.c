#include "heap/preload/sampler.h"

#include "heap/preload/channel.h"
#include "heap/preload/claims.h"
#include "heap/preload/own_stack.h"

#include <errno.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* glibc has the first, and gives the second only to programs that link with it. musl has that. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
__attribute__((weak)) int __register_atfork(void (*prepare)(void), void (*parent)(void),
                                            void (*child)(void), void *object);
__attribute__((weak)) int pthread_atfork(void (*prepare)(void), void (*parent)(void),
                                         void (*child)(void));

/* The kernel zeroes this in a child, even one made by a bare system call. */
struct process {
    _Atomic int32_t pid;
    struct claims claims;
};

static enum {
    UNSTARTED,
    ON,
    OFF
} state;
static struct process *process;
static uint64_t program_seed;
static _Atomic uint64_t threads_started;

_Thread_local size_t sampler_gap;

static _Thread_local struct {
    int32_t pid, tid; /* as they were when it last looked */
    uint64_t random;
    size_t diverted_gap;
    bool is_busy; /* so an allocation now is of our own making, or a signal handler's */
} thread;

/* SplitMix64. */
static uint64_t next_random(uint64_t *seed)
{
    uint64_t bits = *seed += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

/* -ln(U) times the interval, rounded up. In integers, as floating point sets the thread's flags. */
static size_t draw_gap(void)
{
    enum {
        POINT = 31 /* the number of fractional bits */
    };
    const uint64_t ln_2 = 0x58b90bfc;
    if (channel.settings.interval == 1)
        return 1;
    uint64_t uniform = next_random(&thread.random) | 1;
    int zeros = __builtin_clzll(uniform);
    uint64_t mantissa = uniform << zeros >> (63 - POINT);
    uint64_t minus_log_2 = (uint64_t)(zeros + 1) << POINT;
    /* Squaring doubles a logarithm, and so brings out its next bit. */
    for (int bit = POINT - 1; bit >= 0; bit--) {
        mantissa = mantissa * mantissa >> POINT;
        uint64_t carry = mantissa >> (POINT + 1);
        mantissa >>= carry;
        minus_log_2 -= carry << bit;
    }
    return (size_t)((unsigned __int128)minus_log_2 * ln_2 * channel.settings.interval >>
                    2 * POINT) +
           1;
}

/* Otherwise every child of one parent would sample the same allocation first. */
static void forget_parent(void)
{
    sampler_gap = thread.diverted_gap = 0;
    process->pid = 0;
}

static bool map_process(void)
{
    long address = syscall(SYS_mmap, NULL, sizeof *process, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS, -1L, 0L);
    if (address == -1)
        return false;
    syscall(SYS_madvise, address, sizeof *process, MADV_WIPEONFORK);
    process = (void *)address; /* NOLINT(performance-no-int-to-ptr) */
    return true;
}

static void start_program(void)
{
    state = channel_open() && map_process() ? ON : OFF;
    if (state == OFF)
        return;
    /* These bytes are the source of the stack's canary too, so they must not show in our keys. */
    const unsigned char *random = (void *)getauxval(AT_RANDOM); /* NOLINT(performance-*) */
    for (size_t i = 0; i < sizeof program_seed; i++)
        program_seed = program_seed << 8 | (random[i] ^ random[sizeof program_seed + i]);
    claims = channel.settings.claim_count ? &process->claims : NULL;
    own_stack_note_main_thread();
}

/* Threads may race through here, as they come to the same values. */
static void start_process(void)
{
    int32_t pid = (int32_t)syscall(SYS_getpid);
    /* The first of a new pid namespace, where ids mean nothing to prec. */
    if (pid == 1)
        state = OFF;
    uint64_t seed = program_seed + (uint64_t)pid;
    process->claims.salt = next_random(&seed);
    process->pid = pid;
}

static bool is_on(void)
{
    /* A sanitizer allocates before the C library has set the environment. */
    if (state == UNSTARTED && environ)
        start_program();
    if (state == ON && !process->pid)
        start_process();
    if (state == ON && thread.pid != process->pid) {
        uint64_t seed = process->claims.salt + ++threads_started;
        thread.random = next_random(&seed);
        thread.pid = process->pid;
        thread.tid = (int32_t)syscall(SYS_gettid);
    }
    return state == ON;
}

static bool needs_reading(const struct heap_message *message)
{
    uint64_t reads = channel.settings.reads;
    return (reads & HEAP_READS_STACKS && message->stack_copied < message->stack_depth) ||
           (reads & HEAP_READS_INTERPRETERS &&
            *heap_native_pid(channel.header, thread.pid) != thread.pid);
}

/* The slot comes first, as prec would take a claim with no sample for an earlier block's. */
static void send_sample(const void *block, size_t size, const struct heap_registers *registers)
{
    size_t index;
    struct heap_message *message = channel_take_slot(thread.pid, thread.tid, &index);
    if (!message) {
        channel.header->dropped++;
        return;
    }
    if (claims && !claims_add(block, message)) {
        channel_return_slot(index);
        channel.header->unclaimed++;
        return;
    }
    message->kind = HEAP_SAMPLE;
    message->size = size;
    message->registers = *registers;
    own_stack_copy(message, channel.settings.stack_size);
    channel_send(index, thread.tid, needs_reading(message));
}

void sampler_divert(void)
{
    thread.diverted_gap += sampler_gap;
    sampler_gap = 0;
}

static void count(const void *block, size_t size, const struct heap_registers *registers)
{
    sampler_divert();
    size_t gap = thread.diverted_gap ? thread.diverted_gap : draw_gap();
    thread.diverted_gap = 0;
    sampler_gap = size < gap ? gap - size : draw_gap();
    if (size >= gap && block && channel.header->phase == HEAP_SAMPLING)
        send_sample(block, size, registers);
}

void sampler_count(const void *block, size_t size, const struct heap_registers *registers)
{
    if (thread.is_busy)
        return;
    int saved_errno = errno;
    thread.is_busy = true;
    if (is_on()) {
        count(block, size, registers);
    } else if (state == OFF) {
        sampler_gap = SIZE_MAX;
        thread.diverted_gap = 0;
    }
    thread.is_busy = false;
    errno = saved_errno;
}

static void greet(enum heap_message_kind kind)
{
    if (__register_atfork)
        __register_atfork(NULL, NULL, forget_parent, NULL);
    else if (pthread_atfork)
        pthread_atfork(NULL, NULL, forget_parent);
    *heap_native_pid(channel.header, thread.pid) = 0;
    size_t index;
    struct heap_message *message = channel_take_slot(thread.pid, thread.tid, &index);
    if (!message) {
        channel.header->dropped_greetings++;
        return;
    }
    message->kind = kind;
    channel_send(index, thread.tid, false);
}

void sampler_greet(enum heap_message_kind kind)
{
    int saved_errno = errno;
    thread.is_busy = true;
    if (is_on() && channel.header->phase != HEAP_OVER)
        greet(kind);
    if (state == UNSTARTED || kind == HEAP_GREETING_OWN_MALLOC)
        state = OFF;
    thread.is_busy = false;
    errno = saved_errno;
}
