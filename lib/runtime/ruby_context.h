/*
 * Finds the execution context that a thread is running.
 *
 * From 3.3 no exported symbol leads to it, and a Ruby thread may move between native ones. But the
 * VM passes the context to most of its functions, so it is among the words on the native stack, and
 * it says which native stack is its own. That holds for every fiber, thread and Ractor.
 */
#pragma once

#include "runtime/ruby_objects.h"

/* Also sets `in->thread`. 0 if the thread runs no Ruby code. */
uint64_t ruby_find_context(struct ruby_read *in);
