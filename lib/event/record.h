/*
 * The kernel's records, decoded. Strings and arrays point into the record's bytes, which need not
 * be aligned. Arrays of u64 are read with bytes_u64_at().
 */
#pragma once

#include "base/build_id.h"
#include "event/event.h"
#include "event/kept_stack.h"

/* Newer than the oldest headers that we build with. */
enum {
    RECORD_CALLCHAIN_DEFERRED = 22
};
#define CONTEXT_USER_DEFERRED ((uint64_t)-640)
#define SAMPLE_BRANCH_COUNTERS (UINT64_C(1) << 19)

/* From here up, perf makes them and they have no trailer. This one names an object's build id. */
enum {
    RECORD_FIRST_OF_PERF = 64,
    RECORD_BUILD_ID = 67
};

/* Ours, and never stored. All but the last are from a live recording. */
enum {
    RECORD_STOPPED = 0x10000, /* sampling has stopped, at this time */
    RECORD_ENABLED,           /* sampling has begun, or begun again, at this time */
    RECORD_TICK,              /* nothing earlier than this time is still to come */
    RECORD_TASKS_LOST,        /* records of tasks and mappings may be missing in `lost_span` */
    RECORD_SWITCH_OUTPUT,     /* the user asked for a new file, at this time */
    RECORD_THREAD_FOUND, /* when sampling began; blocked, unless `misc` says that it is preempted */
    RECORD_SWITCHES_LOST, /* records of switches may be missing in `lost_span` */
    RECORD_TRACE_GAP,     /* a hardware trace could not be followed from here */
};

struct time_span {
    uint64_t start_ns, end_ns;
};

/* In a chain, for a root that was not reached: non-canonical, yet below the context markers. */
#define ADDRESS_TRUNCATED UINT64_C(0xdead00000000dead)
/* As the address of a sample that stands for time in which no stack was taken. */
#define ADDRESS_UNSAMPLED UINT64_C(0xdead0000000071e0)

/* From here up are the addresses that interpreted frames are given. No processor has them. */
#define ADDRESS_OF_INTERPRETED UINT64_C(0x7000000000000000)

/* What came of reading a live thread's stack beyond the copy, or its interpreted frames. */
enum held_read {
    HELD_NEVER,     /* not for this event, or not in this recording */
    HELD_NOT_TRIED, /* it was not known to be needed */
    HELD_LATE,      /* the thread may have run on */
    HELD_SHUT_OUT,  /* we may not run on its CPU */
    HELD_FORBIDDEN,
    HELD_TOO_COSTLY,
    HELD_TORN, /* what was read made no sense */
    HELD_READ,
};

/* Of a live sample of a heap block: a word that has this key, but for its lowest bit, until a free.
 */
struct block_claim {
    _Atomic uint64_t *word; /* NULL if frees are not followed */
    uint64_t key;
};

static inline bool block_claim_holds(struct block_claim claim)
{
    return *claim.word >> 1 == claim.key >> 1;
}

/* Of a sample that was made from a hardware trace. The flags and causes are in samples/branch.h. */
struct record_branch {
    uint64_t target, left_out;
    unsigned flags; /* 0 if it is no branch */
};

struct record_gap {
    uint64_t address;
    unsigned cause;
    bool is_comment;
};

struct record_sample {
    uint64_t ip, period;
    struct str counters; /* PERF_SAMPLE_READ, in the event's read_format */
    struct str chain;
    struct str raw;
    struct str branches; /* struct perf_branch_entry */
    uint64_t register_abi;
    struct str registers;
    uint64_t only_registers;    /* if not 0, a mask of those that hold anything */
    struct str stack;           /* the part that was filled */
    struct str stack_field;     /* all of it, from its size to its dyn_size */
    const struct event *member; /* of the group that this stands for, if not the record's own */
    struct str deferred_chain;  /* the user part, once it has been joined */
    bool may_be_foreign;        /* it was taken by CPU, so its task may not be the target's */
    struct record_branch traced;
    struct block_claim claim;
    enum held_read held;
    struct str held_stack;                /* if it was read: the copy, and what lies beyond */
    const struct kept_stack *beyond_copy; /* or in place of that, the latter alone; or NULL */
    enum held_read interpreted;
    /* See runtime/interpreted_stack.h. With HELD_LATE, any that there are are of a later moment. */
    struct str interpreted_frames;
    uint64_t read_at_ns; /* by when both were read. A wait that ended earlier cannot trust them */
};

/* The kernel's path for anonymous memory, and what it adds to that of a deleted file. */
#define PATH_OF_ANONYMOUS "//anon"
#define PATH_DELETED " (deleted)"

/* MMAP, MMAP2, KSYMBOL and BUILD_ID. */
struct record_map {
    uint64_t start, size, file_offset;
    uint64_t device, inode, generation;
    struct build_id build_id;
    bool is_code;
    bool is_shared; /* MAP_SHARED */
    struct str path;
};

/* FORK and EXIT; COMM has only `comm`. */
struct record_task {
    int32_t parent_pid, parent_tid;
    struct str comm;
};

struct record {
    uint32_t type;
    uint16_t misc;
    const struct event *event;
    int32_t pid, tid; /* of the task that it is about; -1 if unknown */
    int32_t cpu;      /* or -1 */
    uint64_t time_ns, id;
    union {
        struct record_sample sample;
        struct record_map map;
        struct record_task task;
        uint64_t lost; /* LOST and LOST_SAMPLES */
        struct time_span lost_span;
        struct record_gap gap;
        struct {
            int32_t pid, tid;
        } other_task; /* SWITCH_CPU_WIDE: the one that comes next, or that went before */
        struct {
            uint64_t cookie;
            struct str chain;
        } deferred;
    };
};

/* Takes records in time order. Embed this as the first member of the consumer. */
struct record_sink {
    bool (*take)(struct record_sink *sink, const struct record *record, struct error *error);
    /* The producer may now wait for input, so pass on what is buffered. */
    bool (*idle)(struct record_sink *sink, struct error *error);
    /* May be NULL. Gets a live MMAP2, FORK or COMM at once, on another thread than `take` will. */
    void (*preview)(struct record_sink *sink, const struct record *record);
    /* May be NULL. These are to be taken next, and are valid until the next call. See window.h. */
    void (*foresee)(struct record_sink *sink, const struct record *records, size_t count);
};

static inline unsigned record_cpu_mode(const struct record *record)
{
    return record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
}

static inline bool record_is_switch(uint32_t type)
{
    return type == PERF_RECORD_SWITCH || type == PERF_RECORD_SWITCH_CPU_WIDE;
}

/* Takes the first of a run of whole, aligned records that came from a ring. */
static inline struct str record_take_bytes(struct str *records)
{
    struct str bytes = {records->ptr,
                        ((const struct perf_event_header *)(const void *)records->ptr)->size};
    *records = str_skip(*records, bytes.len);
    return bytes;
}

/* `bytes` is one whole kernel record. Returns NULL, or what is wrong with it. */
const char *record_decode(struct record *record, struct str bytes, const struct event_list *events);

/* Of a copy of a decoded record, less the unfilled part of its stack. */
size_t record_compact_size(const struct record *record, struct str bytes);
/* Makes that copy. */
void record_copy_compact(char *to, const struct record *record, struct str bytes);

/* All that there is of a sample's stack. It may have to be put together in `scratch`. */
struct str record_whole_stack(const struct record *sample, struct buffer *scratch);
size_t record_whole_stack_size(const struct record *sample);
