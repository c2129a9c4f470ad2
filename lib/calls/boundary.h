/* A boundary is a sample that marks the start or the end of a call. */
#pragma once

#include "base/buffer.h"
#include "samples/sample.h"

enum boundary_kind {
    BOUNDARY_ENTRY,
    BOUNDARY_EXIT,
    BOUNDARY_LOOP, /* a jump back to the function's start, so the entry that follows is no call */
};

/* What its exit is matched by. */
enum boundary_match {
    MATCH_SYSCALL,
    MATCH_STACK_POINTER, /* prec --functions */
    MATCH_NAME,          /* perf probe */
    MATCH_BRANCH,        /* a hardware trace, which has no boundaries: see branches.h */
};

struct boundary {
    enum boundary_kind kind;
    enum boundary_match match;
    struct str name, object; /* empty for the exit of rt_sigreturn */
    uint64_t sp;
    bool exits_at_once; /* the function's first instruction is its last */
    int64_t result;     /* of a system call */
};

/* False if the sample is no boundary. The strings point into the sample or `scratch`. */
bool boundary_from_sample(struct boundary *boundary, const struct sample *sample, const char *arch,
                          struct buffer *scratch);
