/* What is particular to the samples of a hardware trace: kinds of branches, and gaps. */
#pragma once

#include "base/buffer.h"

/* As perf has them. A jump has only the first. */
enum branch_flag {
    BRANCH_TAKEN = 1 << 0,
    BRANCH_CALL = 1 << 1,
    BRANCH_RETURN = 1 << 2,
    BRANCH_CONDITIONAL = 1 << 3,
    BRANCH_SYSCALL = 1 << 4,
    BRANCH_ASYNC = 1 << 5,
    BRANCH_INTERRUPT = 1 << 6,
    BRANCH_ABORT = 1 << 7,
    BRANCH_TRACE_BEGIN = 1 << 8,
    BRANCH_TRACE_END = 1 << 9,
    BRANCH_IN_TRANSACTION = 1 << 10,
};

/* Zeroed for a sample that is no branch, or whose text has no note. */
struct branch_facts {
    unsigned flags;
    uint64_t left_out; /* the thread's branches since its last sample that have none of their own */
};

/* perf's numbers. */
enum gap_cause {
    GAP_ABSENT,
    GAP_BAD_PACKET = 3,
    GAP_NO_CODE = 5,
    GAP_MISMATCH = 6,
    GAP_OVERFLOW = 7,
    GAP_LOST = 8,
    GAP_OTHER = 9,
    GAP_ENDLESS_LOOP = 10,
    GAP_CAUSES
};

/* From here a thread's trace could not be followed for a while. */
struct trace_gap {
    enum gap_cause cause;
    int32_t pid, tid, cpu; /* -1 if unknown */
    uint64_t time_ns, address;
    bool is_comment; /* in text; otherwise it is a line of perf's */
};

/* The column of -F flags, with the blanks around it. */
void branch_print_flags(struct buffer *out, unsigned flags);
/* Takes that column from the start of `text`. 0 if it is not there. */
unsigned branch_take_flags(struct str *text);

/* The comment before a branch, with what perf's line lacks: "# branch : call after 3, +250 ns" */
struct branch_note {
    struct branch_facts facts;
    uint64_t extra_ns; /* that the line's time leaves out */
};

void branch_print_note(struct buffer *out, struct branch_note note);
bool branch_parse_note(struct str line, struct branch_note *note);

void gap_print(struct buffer *out, const struct trace_gap *gap);
bool gap_parse(struct str line, struct trace_gap *gap);
