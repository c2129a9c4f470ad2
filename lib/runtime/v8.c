/* V8's builtins are in node's own file, but have no CFI and follow the rules of its JIT code. */
#include "runtime/runtime.h"

static bool shares_jit_frames(const char *function)
{
    return str_starts(str_from(function), STR("Builtins_"));
}

const struct runtime runtime_v8 = {.shares_jit_frames = shares_jit_frames};
