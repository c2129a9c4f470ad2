/*
 * Unwind rules for the code of a runtime that leaves the frame pointer out of small functions, as
 * .NET does. Following that pointer would skip their callers, so the instructions are followed to a
 * return instead: in the file for precompiled code, and in the process's memory for a JIT's.
 */
#pragma once

#include "symbol/object.h"
#include "unwind/rule.h"

/* NULL unless the object, which must outlive them, is a PE file or the code of such a JIT. */
struct scanned_rules *scanned_rules_create(struct object *object);
void scanned_rules_destroy(struct scanned_rules *rules);

/* For any number of threads at once. NULL where the frame pointer has to serve. */
struct unwind_rule *scanned_rules_find(struct scanned_rules *rules, const struct cpu *cpu,
                                       uint64_t offset, bool is_caller);
/* Between those calls. What they found is no longer valid: see process/cache_term.h. */
void scanned_rules_settle(struct scanned_rules *rules, uint64_t time_ns);
