/* With -X perf, CPython enters its interpreter through a trampoline for each Python function. */
#include "runtime/runtime.h"

static bool is_behind_trampolines(const char *function)
{
    return symbol_is_part_of(function, "_PyEval_EvalFrameDefault");
}

const struct runtime runtime_cpython = {.is_behind_trampolines = is_behind_trampolines};
