/*
 * The text of the two raw_syscalls tracepoints, as their print formats give it. They come by the
 * million, and interpreting the formats would be most of the cost of tracing them.
 */
#pragma once

#include "base/buffer.h"

/* Replaces `text`. False for any other event, and for a kernel that lays these out otherwise. */
bool syscall_text_render(struct buffer *text, const char *event, struct str raw);
