/* Answers for a struct walk_code that is made by hand. */
#pragma once

#include "unwind/walk.h"

static inline struct unwind_rule *find_no_rule(struct walk_code *code __attribute__((unused)),
                                               uint64_t address __attribute__((unused)),
                                               bool is_caller __attribute__((unused)))
{
    return NULL;
}

static inline bool never(struct walk_code *code __attribute__((unused)),
                         uint64_t address __attribute__((unused)))
{
    return false;
}
