/* V8, as node has it. The files named v8_* read its frames; v8_frames.c is where that starts. */
#include "runtime/runtime.h"
#include "runtime/v8_frames.h"
#include "runtime/v8_process.h"
#include "runtime/v8_shape.h"

static void deinit(struct vm *vm)
{
    struct v8 *v8 = (struct v8 *)vm;
    table_deinit(&v8->types);
    table_deinit(&v8->scripts);
    table_deinit(&v8->functions);
    table_deinit(&v8->bytecodes);
    array_deinit(&v8->codes);
    table_deinit(&v8->searched_pages);
    array_deinit(&v8->copies);
    table_deinit(&v8->shapes);
    v8_x86_decoder_destroy(v8->decoder);
    table_deinit(&v8->returns);
    table_deinit(&v8->labels);
}

static const struct vm_kind kind = {.name = "V8",
                                    .object = "[js]",
                                    .find_in = v8_find_in,
                                    .vm_size = sizeof(struct v8),
                                    .deinit = deinit,
                                    .read_frame = v8_read_frame};

/* The builtins are in node's own file, but have no CFI and follow the rules of its JIT code. */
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
                                   .shares_jit_frames = shares_jit_frames,
                                   .vm = &kind};
