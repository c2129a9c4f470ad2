/* The bytes of an input that may or may not be compressed with gzip, a piece at a time. */
#pragma once

#include "base/input.h"

#define GZIP_MAGIC "\x1f\x8b"

/* An empty piece marks the end of a gzip member. Returning false stops the reading. */
typedef bool gunzip_take_fn(void *context, struct str piece);

/* If `take` returns false, so does this, and leaves `error` alone. */
MUST_CHECK bool gunzip_read(struct input *input, gunzip_take_fn *take, void *context,
                            struct error *error);
/* Appends up to `size` bytes of what the start of a gzip file holds. */
void gunzip_add_start(struct buffer *out, struct str compressed, size_t size);
