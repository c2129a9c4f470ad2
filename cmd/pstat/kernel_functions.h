/* pstat --kernel-functions: the kernel's function profiler, for the length of a run. */
#pragma once

#include "base/writer.h"
#include "session/run.h"

/* `separator` is NULL for aligned columns. The caller ends the run. */
MUST_CHECK bool kernel_functions_run(struct run *run, const char *globs, const char *separator,
                                     struct writer *out, struct error *error);
