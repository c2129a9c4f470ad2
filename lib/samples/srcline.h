/* A frame's source line, FILE:LINE, whose file may hold any character. */
#pragma once

#include "base/buffer.h"

#define SRCLINE_UNKNOWN "??:0"

/* Appends it for samples text, with \xNN for whatever would make it look like another line. */
void srcline_add_printable(struct buffer *out, struct str srcline);
/* False, and no change, unless it has a file and a line that is not 0. */
bool srcline_split(struct str srcline, struct str *file, uint64_t *line);
/* Appends a file from either text, with the printable ASCII that was spelt \xNN as it was. */
void srcline_add_plain_file(struct buffer *out, struct str file);
