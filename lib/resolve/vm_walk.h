/*
 * The part of a live walk that goes through a virtual machine's frames (runtime/vm.h). The VM gives
 * the rule for each of its frames, and afterwards the functions that it found take their places.
 */
#pragma once

#include "resolve/walker.h"

/* `places` must outlive it. */
struct vm_walk *vm_walk_create(struct interpreted_places *places, bool wants_lines);
void vm_walk_destroy(struct vm_walk *walk);

/* For a subject that has a reader. */
void vm_walk_begin(struct vm_walk *walk, const struct walk_subject *subject,
                   const struct walk_input *input);
/* For each frame in turn. NULL if it is not the VM's. Valid until the call after next. */
struct unwind_rule *vm_walk_step(struct vm_walk *walk, const struct location *location,
                                 const struct registers *registers, bool is_caller);
/* False if the process names its code itself, or has turned out to be unreadable. */
bool vm_walk_has_names(const struct vm_walk *walk);
/* If it has, puts them in the chain, whose user part must be those frames. False if it met none. */
bool vm_walk_name(struct vm_walk *walk, const walk_frames *frames, struct chain *chain);
