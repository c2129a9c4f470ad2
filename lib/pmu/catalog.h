/* All the events of this machine. */
#pragma once

#include "base/buffer.h"

/* Appends the name that is closest to a misspelt one. False if none is close. */
bool catalog_add_nearest(struct buffer *out, struct str name);

/*
 * Prints those that match the glob by kind, with whether this user can open each. Returns how
 * many.
 */
size_t catalog_print(struct buffer *out, const char *glob, const struct notices *notices);
