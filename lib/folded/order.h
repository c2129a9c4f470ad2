/* The order in which stacks are printed: that of their text, byte by byte. */
#pragma once

#include "profile/stacks.h"

/* All stack ids, in that order. No name may hold a semicolon. The caller frees the result. */
uint32_t *folded_order(const struct stacks *stacks);
