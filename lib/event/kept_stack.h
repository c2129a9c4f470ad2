/*
 * Stack bytes that wait for the unwinder. The far part of a stack changes slowly, so they are kept
 * in pages, and a page that is the same as in the stack before is shared with it.
 */
#pragma once

#include "base/buffer.h"

#include <stdatomic.h>

/* Zeroed is empty. Stacks that share pages may belong to different threads of ours. */
struct kept_stack {
    ARRAY(struct kept_page *) pages;
    size_t size;
};

/* `bytes` were at `address`. Each `memory` is the one count of the bytes in all pages. */
void kept_stack_init(struct kept_stack *stack, uint64_t address, struct str bytes,
                     const struct kept_stack *before, atomic_size_t *memory);
void kept_stack_init_copy(struct kept_stack *stack, const struct kept_stack *original);
/* Leaves it empty. */
void kept_stack_deinit(struct kept_stack *stack, atomic_size_t *memory);

/* Appends its bytes. */
void kept_stack_add_to(struct buffer *out, const struct kept_stack *stack);
