/*
 * The unwind rules of each object, made once for each offset: from .eh_frame, else a runtime's own
 * table, else .debug_frame, else the instructions themselves, else the frame pointer.
 */
#pragma once

#include "symbol/search.h"
#include "unwind/rule.h"

struct rules *rules_create(const struct search *search);
void rules_destroy(struct rules *rules);

/*
 * Between walks: the rules that they found are no longer valid, and their objects are let go. All
 * the rest are for any number of threads at once.
 */
void rules_settle(struct rules *rules, uint64_t time_ns);

/* Never NULL. */
struct unwind_rule *rules_find(struct rules *rules, const struct cpu *cpu, struct object *object,
                               uint64_t file_offset, bool is_caller);
/* For when the frame pointer is not known: a rule that needs only the stack pointer, or NULL. */
struct unwind_rule *rules_find_without_fp(struct rules *rules, const struct cpu *cpu,
                                          struct object *object, uint64_t file_offset,
                                          bool is_caller);
/* The rule for JIT code that has called the code at the offset. */
struct unwind_rule *rules_find_jit_caller(struct rules *rules, struct object *callee,
                                          uint64_t file_offset);
/* Mangled, and empty if unknown. */
const char *rules_function_name(struct rules *rules, struct object *object, uint64_t file_offset);
/* False only if the code before the offset can be read, and is not a call. */
bool rules_may_follow_call(struct rules *rules, const struct cpu *cpu, struct object *object,
                           uint64_t file_offset);
/* Whether a stack that ends here has missed only the start-up code of libc or of a coroutine. */
bool rules_is_thread_start(struct rules *rules, const struct cpu *cpu, struct object *object,
                           uint64_t file_offset);
/* The file offset at which the function there begins. The object's file must be open. */
bool rules_find_entry(struct rules *rules, struct object *object, uint64_t file_offset,
                      uint64_t *entry);
