/*
 * Unwind rules for the code of a runtime that leaves the frame pointer out of small functions, as
 * .NET does. Following that pointer would skip their callers, so the instructions are followed to a
 * return instead: in the file for precompiled code, and in the process's memory for a JIT's.
 */
#pragma once

#include "symbol/object.h"
#include "unwind/rule.h"

/*
 * For a JIT's object or a PE file; NULL where the frame pointer has to serve. The rule is valid
 * until a call with another time: see process/cache_term.h. For one thread.
 */
struct unwind_rule *scanned_rules_find(const struct cpu *cpu, struct object *object,
                                       uint64_t offset, bool is_caller, uint64_t time_ns);
