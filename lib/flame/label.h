/* What is written on a frame. All text here is printable UTF-8. */
#pragma once

#include "base/buffer.h"

/*
 * Appends as much of the name as fits in `columns`. It loses its template arguments first, which
 * leaves `brief`, then its scopes from the left, and only then its end.
 */
void label_add(struct buffer *out, struct str name, struct str brief, size_t columns);
/* Appends the text, or its start and an ellipsis. */
void label_add_start(struct buffer *out, struct str text, size_t columns);
