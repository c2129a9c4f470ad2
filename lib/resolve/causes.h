/*
 * Why a stack is truncated or a frame has no name, and what to do about it. Each is a constant
 * text, so two troubles have the same cause if they have the same pointer.
 */
#pragma once

#include "resolve/places.h"
#include "resolve/queue.h"

const char *cause_of_truncation(const struct search *search, const struct queued *sample);
/* For interpreted frames that were read late, or not at all. */
const char *cause_of_no_weaving(const struct queued *sample);
/* For a frame that has only the name of an interpreter's trampoline. */
const char *cause_of_trampoline(void);
/* Its place must have been sought. `sample` may be NULL for one that has an object. */
const char *cause_of_no_name(const struct search *search, struct places *places,
                             const struct queued *sample, const struct location *location);
