/* The part of a source file's path that is the same on any machine, to name its functions by. */
#pragma once

#include "base/buffer.h"

/*
 * What follows the last of these folders in the path, or empty if it has none. `folders` ends in
 * NULL. In "/lib/ruby/?/", the ? stands for the rest of one component.
 */
struct str source_path_after(struct str path, const char *const *folders);
/*
 * What follows the folders that the path shares with that of another file, such as the program's
 * main one. If they share only the root, that is all of it.
 */
struct str source_path_beside(struct str path, struct str other);

/* Appends a function's name as it is shown, "Oven.knead (shop/oven.py)". Any bytes will do. */
void source_name_add(struct buffer *out, struct str name, struct str short_path);
