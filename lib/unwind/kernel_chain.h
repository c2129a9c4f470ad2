/*
 * The kernel follows frame pointers through live memory, so its chain reaches where the copy does
 * not. It is right for as long as each function keeps a frame record.
 */
#pragma once

#include "unwind/walk.h"

/*
 * Adds the callers of the last of `frames`, which has this rule and these registers. True if they
 * reach the root.
 */
bool kernel_chain_continue(const struct walk_input *input, struct walk_code *code,
                           const struct unwind_rule *rule, const struct registers *registers,
                           walk_frames *frames);
