/*
 * A sample: one event, the thread it happened in, and the stack.
 *
 * A producer (the text parser, or the resolver) lends each sample to a sink for the length of one
 * call. Frames are shared: the producer keeps one for each distinct place and hands out the same
 * pointer again, so a sink does its work on a frame once and leaves the result in `memo`.
 */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "samples/branch.h"

/* The fields of `perf script -F`. */
enum field {
    FIELD_COMM = 1 << 0,
    FIELD_PID = 1 << 1,
    FIELD_TID = 1 << 2,
    FIELD_CPU = 1 << 3,
    FIELD_TIME = 1 << 4,
    FIELD_PERIOD = 1 << 5,
    FIELD_EVENT = 1 << 6,
    FIELD_TRACE = 1 << 7,
    FIELD_IP = 1 << 8,
    FIELD_SYM = 1 << 9,
    FIELD_SYMOFF = 1 << 10,
    FIELD_DSO = 1 << 11,
    FIELD_SRCLINE = 1 << 12,
    FIELD_FLAGS = 1 << 13,
    FIELD_ADDR = 1 << 14,
    FIELDS_OF_FRAME = FIELD_IP | FIELD_SYM | FIELD_SYMOFF | FIELD_DSO | FIELD_SRCLINE,
};

#define SAMPLE_DEPTH_LIMIT 100000
/* A format for the input's name, a line number and the limit. */
#define SAMPLE_TOO_DEEP "%s:%ju: the stack is deeper than the limit of %d frames"
#define NAME_UNKNOWN "[unknown]"
#define NAME_KERNEL "[kernel.kallsyms]" /* the object */
#define NAME_TRUNCATED "[truncated]"
#define NAME_UNSAMPLED "[unsampled]"
#define NAME_WAKER "[waker]" /* the object of a FRAME_WAKER */

/* Whoever makes a frame says what it is. Nothing further on works that out from a path or name. */
enum frame_kind {
    FRAME_NATIVE, /* machine code of a program or library, or code of which nothing is known */
    FRAME_KERNEL,
    FRAME_INLINED, /* a call that was compiled into its caller; the real function is its host */
    FRAME_JIT,
    FRAME_INTERPRETED,
    FRAME_TRUNCATION, /* stands for the callers that are missing from a stack */
    FRAME_WAKER, /* named after what ended a wait; the frames after it are that one's, leaf first */
};

struct frame {
    /* The sink's own; zero until it has seen the frame. `ids` are for profile/frame_ids.h. */
    union {
        const void *pointer;
        uint32_t ids[2];
    } memo;
    struct arena *memo_arena; /* lives as long as the frame; NULL if its maker has none */
    uint64_t address;
    uint64_t offset;                 /* from the symbol's start */
    struct str symbol;               /* each of these three is empty if absent */
    struct str object;               /* an inlined call has none: see the frame that hosts it */
    struct str srcline;              /* FILE:LINE */
    const struct build_id *build_id; /* of the object; NULL if unknown, as it is in text */
    enum frame_kind kind;
    enum frame_kind host_kind; /* of a FRAME_INLINED: that of the code it was compiled into */
    bool has_offset;
};

#define TRUNCATION_FRAME                                                                           \
    ((struct frame){                                                                               \
        .symbol = STR(NAME_TRUNCATED), .object = STR(NAME_UNKNOWN), .kind = FRAME_TRUNCATION})

struct sample {
    unsigned fields;       /* which members below are known */
    unsigned usual_fields; /* which are printed unless the user chooses */
    struct str comm;
    int32_t pid, tid;
    uint32_t cpu;
    uint64_t time_ns;
    bool time_is_precise; /* worth nine decimals */
    uint64_t period;
    struct str event;
    struct str trace;      /* a tracepoint's arguments */
    bool has_chain;        /* otherwise there is at most the sampled location */
    struct frame **frames; /* leaf first */
    size_t depth;
    /* Text has a branch's flags and source in `trace`, and its target as the frame. */
    struct branch_facts branch;
    uint64_t target_address;
    const struct frame *target; /* NULL for an instruction, even one that branches */
    struct str draft;           /* what the sink's draft() made of it; or empty */
};

struct draft_output {
    struct buffer *text;
    bool may_leave_memos; /* no other thread is using the frames */
};

/* Samples that the kernel or the recorder could not keep. */
struct loss {
    uint64_t time_ns;
    int cpu; /* -1 if unknown */
    uint64_t count;
};

/* Embed this as the first member of the consumer. Only `sample` is required. */
struct sample_sink {
    /* Returning false stops the producer. */
    bool (*sample)(struct sample_sink *sink, const struct sample *sample, struct error *error);
    void (*loss)(struct sample_sink *sink, const struct loss *loss);
    /* A comment line of samples text. */
    void (*comment)(struct sample_sink *sink, struct str line);
    /* The producer may now wait for input, so pass on what is buffered. */
    bool (*idle)(struct sample_sink *sink, struct error *error);
    /*
     * A sink for another thread, to take an arbitrary part of the remaining samples; the original
     * keeps ownership. NULL while samples are still needed in order.
     */
    struct sample_sink *(*fork)(struct sample_sink *sink);
    /* If set, a frame may have the address and offset of another place in the same function. */
    bool ignores_addresses;
    void (*gap)(struct sample_sink *sink, const struct trace_gap *gap);
    /* Appends the sample's text before its turn. Many threads may at once, while the sink rests. */
    void (*draft)(const struct sample_sink *sink, const struct sample *sample,
                  struct draft_output output);
    /* Follows each batch of drafts. They are valid until the call for the next batch returns. */
    void (*end_drafts)(struct sample_sink *sink);
};

/* As stackcollapse-perf.pl weighs it. */
static inline uint64_t sample_weight(const struct sample *sample)
{
    return sample->fields & FIELD_PERIOD && sample->period ? sample->period : 1;
}

/* How long before its time it began: the length of a wait, and 0 for a sample that is a point. */
uint64_t sample_length_ns(const struct sample *sample);

static inline bool frame_is_named(const struct frame *frame)
{
    return frame->symbol.len && !str_equal(frame->symbol, STR(NAME_UNKNOWN));
}

/* The kind of the code that ran, which for an inlined call is its host's. */
static inline enum frame_kind frame_code_kind(const struct frame *frame)
{
    return frame->kind == FRAME_INLINED ? frame->host_kind : frame->kind;
}

/* How many frames are the thread's own. If there are more, the next is a FRAME_WAKER. */
static inline size_t sample_own_depth(const struct sample *sample)
{
    size_t depth = 0;
    while (depth < sample->depth && sample->frames[depth]->kind != FRAME_WAKER)
        depth++;
    return depth;
}

/* The function that was running, which any calls inlined in it come before. NULL with no frames. */
const struct frame *sample_host_frame(const struct sample *sample);

/* Says how many were lost, if any. Only the recorder knew why, so this gives no advice. */
void samples_report_lost(const struct notices *notices, uint64_t lost, uint64_t kept);
