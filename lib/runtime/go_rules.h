/*
 * Unwind rules for Go. Its table gives the size of a frame at each instruction. Where the runtime
 * switches stacks that does not hold, and frame pointers lead across.
 */
#pragma once

#include "runtime/go_table.h"
#include "runtime/runtime.h"

/* False for code that is not Go's. */
bool go_rule_from_table(const struct go_table *table, const struct code_place *place,
                        struct unwind_rule *rule);
/* For a program whose table cannot be read. */
struct unwind_rule go_rule_without_table(const struct code_place *place);
