/* V8's builtins are in node's own file, but have no CFI and follow the rules of its JIT code. */
#include "runtime/runtime.h"

static bool shares_jit_frames(const char *function)
{
    return str_starts(str_from(function), STR("Builtins_"));
}

/* A map has them as "Builtin:" and the same name. The second runs a function that was resumed. */
static bool stands_for_interpreted(const char *name, bool is_from_map)
{
    struct str builtin = str_from(name);
    return str_take(&builtin, is_from_map ? STR("Builtin:") : STR("Builtins_")) &&
           (str_starts(builtin, STR("InterpreterEntryTrampoline")) ||
            str_starts(builtin, STR("InterpreterEnterAt")));
}

const struct runtime runtime_v8 = {.stands_for_interpreted = stands_for_interpreted,
                                   .shares_jit_frames = shares_jit_frames};
