/* The part of a Ruby file's path that its functions are named by. */
#pragma once

#include "base/buffer.h"

/*
 * Appends it, or nothing for the methods that are built into Ruby. `is_top_level` is for code with
 * no class or method to tell it from that of another file of the same name.
 */
void ruby_add_short_path(struct str path, bool is_top_level, struct buffer *out);
