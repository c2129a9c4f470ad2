/* Paths as text. Nothing here asks the file system, as they may be another machine's. */
#pragma once

#include "base/buffer.h"

/*
 * Appends `path`, after `folder` unless it is absolute, in its plainest spelling: "/src/a" and
 * "../inc/./x.h" give "/src/inc/x.h". The ".." of "/bin/.." stays, as such folders are often links.
 */
void path_add_joined(struct buffer *out, struct str folder, struct str path);
