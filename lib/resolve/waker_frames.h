/* Which of a waker's frames had a part in the waking. Only their names can tell. */
#pragma once

#include "resolve/wakers.h"
#include "samples/sample.h"

#define NAME_INTERRUPT "[interrupt]"

/*
 * `frames` are the waker's, leaf first. If an interrupt did the waking, gives how many of them are
 * its own, and not of whatever it interrupted. Otherwise gives SIZE_MAX.
 */
size_t waker_frames_of_interrupt(struct frame *const *frames, size_t count,
                                 enum waking_context context);
