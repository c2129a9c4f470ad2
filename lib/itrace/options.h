/* Which samples to make from a hardware trace: the argument of --itrace. */
#pragma once

#include "base/error.h"
#include "base/str.h"

enum period_unit {
    PERIOD_NS,
    PERIOD_TICKS, /* of the time stamp counter */
    PERIOD_INSTRUCTIONS,
};

struct itrace_options {
    unsigned branches; /* those with any of these branch flags */
    bool instructions;
    uint64_t period;
    enum period_unit unit;
    size_t stack_depth; /* of an instruction's sample; 0 for no stack */
    bool errors;        /* gaps are perf's lines, and not comments */
};

/* Takes perf's letters, as in "cr" or "i100usg". NULL is for the default. */
MUST_CHECK bool itrace_options_parse(struct itrace_options *options, const char *letters,
                                     struct error *error);
