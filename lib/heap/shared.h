/*
 * The memory that prec shares with its library in the profiled processes: a header, the slots, and
 * for --leaks the claims.
 *
 * A *slot* carries one message. A thread takes the first that is free, so few pages are ever
 * touched, and a thread that dies with one holds up nobody.
 *
 * A *claim* is a word that stands for a sampled block until that is freed. So a free sends nothing
 * and cannot be dropped, and what a process held can be read after it has been killed.
 *
 * Any of the processes may write anything here. Sizes therefore travel in the environment.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Holds the settings in order, in decimal, with a comma after each. */
#define HEAP_VARIABLE "PREC_HEAP"

union heap_settings {
    struct {
        uint64_t pid, fd;       /* prec's, and its descriptor of the memory */
        uint64_t device, inode; /* of the memory */
        uint64_t pid_namespace; /* the inode of prec's; 0 if unknown */
        uint64_t interval;      /* the mean number of bytes between samples */
        uint64_t slot_count;
        uint64_t stack_size;  /* that a slot has room for; a multiple of 8 */
        uint64_t claim_count; /* a power of two, or 0 */
        uint64_t reads;       /* enum heap_reads */
    };
    uint64_t all[10];
};

/* What prec reads from a thread while it waits. */
enum heap_reads {
    HEAP_READS_STACKS = 1,
    HEAP_READS_INTERPRETERS = 2,
};

enum heap_phase {
    HEAP_OVER, /* and the claims stay as they are */
    HEAP_PAUSED,
    HEAP_SAMPLING,
};

enum {
    HEAP_MOST_SLOTS = 32768,
    HEAP_NATIVE_PIDS = 4096,
    HEAP_CACHE_LINE = 64,
};

/* The state of a slot is one of these, and unless it is free the id of the thread that took it. */
#define HEAP_SLOT_FREE UINT32_C(0)
#define HEAP_SLOT_WRITING (UINT32_C(1) << 30)
#define HEAP_SLOT_READY (UINT32_C(2) << 30)
#define HEAP_SLOT_WAITING (UINT32_C(3) << 30) /* ready, and the thread sleeps on this word */
#define HEAP_SLOT_KIND (UINT32_C(3) << 30)

struct heap_header {
    _Atomic uint32_t phase;
    _Atomic uint32_t bell;       /* a futex that prec sleeps on */
    _Atomic uint32_t is_stalled; /* a thread has waited in vain, and none will until prec is back */
    _Atomic uint64_t dropped;    /* samples that found no slot */
    _Atomic uint64_t unclaimed;  /* samples that found no claim */
    _Atomic uint64_t dropped_greetings;
    /* Processes that have no interpreter, by pid modulo the size. */
    _Atomic int32_t native_pids[HEAP_NATIVE_PIDS];
    _Alignas(HEAP_CACHE_LINE) _Atomic uint32_t states[HEAP_MOST_SLOTS];
};

/* Each program greets prec as it starts, with one of those after the first. */
enum heap_message_kind {
    HEAP_SAMPLE,
    HEAP_GREETING,
    HEAP_GREETING_OWN_MALLOC, /* calls to malloc do not come to the library */
    HEAP_GREETING_GO,
    HEAP_MESSAGE_KINDS
};

/* As they were on entry to the allocator's function, in the order of the kernel's samples. */
struct heap_registers {
    uint64_t fp;
#if defined(__aarch64__)
    uint64_t link;
#endif
    uint64_t sp, pc;
};

/* How much of a stack there is when its end cannot be told, as with a coroutine's. */
#define HEAP_DEPTH_UNKNOWN UINT64_MAX

/* What a slot holds. The top of the stack follows. */
struct heap_message {
    uint32_t kind;
    int32_t pid, tid, cpu;
    uint64_t time_ns;
    uint64_t size; /* that was asked for */
    uint64_t claim_index, claim_key;
    uint64_t stack_depth, stack_copied;
    struct heap_registers registers;
};

/* Keys are even. A claim has this added during a call that may free its block. */
#define HEAP_CLAIM_IN_DOUBT UINT64_C(1)

static inline size_t heap_slot_offset(const union heap_settings *settings, size_t index)
{
    size_t lines = (sizeof(struct heap_message) + settings->stack_size) / HEAP_CACHE_LINE + 1;
    return sizeof(struct heap_header) + index * lines * HEAP_CACHE_LINE;
}

static inline size_t heap_shared_size(const union heap_settings *settings)
{
    return heap_slot_offset(settings, settings->slot_count) +
           settings->claim_count * sizeof(uint64_t);
}

static inline struct heap_message *heap_slot(struct heap_header *header,
                                             const union heap_settings *settings, size_t index)
{
    return (void *)((char *)header + heap_slot_offset(settings, index));
}

static inline _Atomic uint64_t *heap_claims(struct heap_header *header,
                                            const union heap_settings *settings)
{
    return (void *)heap_slot(header, settings, settings->slot_count);
}

static inline _Atomic int32_t *heap_native_pid(struct heap_header *header, int32_t pid)
{
    return &header->native_pids[(uint32_t)pid % HEAP_NATIVE_PIDS];
}
