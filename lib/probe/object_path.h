/* Finds the file that a user means by a program or library name. */
#pragma once

#include "live/target.h"

/*
 * `name` is a path, a library such as "libc" or "libz.so.1", a program, or empty for the target's
 * own. `command` is the target's program if it has yet to start, or NULL. Sets `path`.
 */
MUST_CHECK bool object_path_find(struct str name, const struct target *target, const char *command,
                                 struct buffer *path, struct error *error);
