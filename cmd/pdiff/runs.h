/* The files that an operand of pdiff stands for. */
#pragma once

#include "base/file.h"

/* Appends the operand itself, or the paths of the runs in that folder. Fails if it has none. */
MUST_CHECK bool runs_list(const char *operand, file_names *paths, struct error *error);
