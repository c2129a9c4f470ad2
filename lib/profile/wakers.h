/*
 * A wait and what ended it, as one folded stack in the form of bcc's offwaketime:
 *
 *     app;main;lock;--;unlock_[w];hog_[w];worker_[w]
 *
 * The waker's half runs from its leaf to its thread, and each of its names has the mark _[w].
 */
#pragma once

#include "profile/stacks.h"

#define WAKER_SEPARATOR "--"

/* The id of that name with _[w] in place of any other mark. */
uint32_t wakers_mark(struct interner *names, uint32_t name);
/* How many names are the waiting thread's. If there are more, the next is the separator. */
size_t wakers_own_depth(const struct interner *names, struct stack stack);
