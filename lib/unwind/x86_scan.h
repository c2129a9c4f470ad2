/*
 * A rule for x86-64 code that has no CFI, such as hand-written assembly and lld's PLT. It follows
 * the instructions on to a return, or from the function's entry, keeping track of what they do to
 * rsp and rbp, and gives up on any path where it loses track.
 */
#pragma once

#include "unwind/rule.h"

/* As struct cpu has them. Only if HAS_CAPSTONE. */
bool x86_rule_from_code(struct str code, size_t at, bool is_caller, struct unwind_rule *rule);
bool x86_rule_from_stub(struct str code, size_t at, bool is_caller, struct unwind_rule *rule);
bool x86_rule_from_entry(struct str function, size_t at, bool is_caller, struct unwind_rule *rule);
