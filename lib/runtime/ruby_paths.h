/* The paths of Ruby's files, and the part of each that its functions are named by. */
#pragma once

#include "base/buffer.h"

#define RUBY_INTERNAL_PATH "<internal:"

/* The file that Ruby's path stands for. Empty for the code that is built into Ruby. */
struct str ruby_file_of(struct str path);
/*
 * Appends the short form of that. `is_top_level` is for code with no class or method to tell it
 * from that of another file of the same name.
 */
void ruby_add_short_path(struct str path, bool is_top_level, struct buffer *out);
