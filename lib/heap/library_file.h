/*
 * The preloaded library, as a file. It is embedded in the program, so there is nothing to install
 * or find, and is written to a temporary file that every user may read.
 */
#pragma once

#include "base/buffer.h"

/* Returns its path, for the caller to remove and free. */
char *library_file_create(struct error *error);
/* Whether that is the path of some recording's. */
bool library_file_is_at(struct str path);
