/*
 * Why a stack is truncated or a frame has no name, and what to do about it. Each is a constant
 * text, so two troubles have the same cause if they have the same pointer.
 */
#pragma once

#include "resolve/queue.h"
#include "resolve/sites.h"

const char *cause_of_truncation(const struct search *search, const struct queued *sample);
/* A site must have been made at the location. `sample` may be NULL for one that has an object. */
const char *cause_of_no_name(const struct search *search, struct sites *sites,
                             const struct queued *sample, const struct location *location);
