#include "found.h"

#include "runtime/php_layout.h"

#define SHOW_CONSTANT(name) printf("%s %d\n", #name, name)

static void show_constants(void)
{
    SHOW_CONSTANT(PHP_FRAME_INSTRUCTION);
    SHOW_CONSTANT(PHP_FRAME_RESULT);
    SHOW_CONSTANT(PHP_FRAME_FUNCTION);
    SHOW_CONSTANT(PHP_FRAME_THIS);
    SHOW_CONSTANT(PHP_FRAME_FLAGS);
    SHOW_CONSTANT(PHP_FRAME_PREVIOUS);
    SHOW_CONSTANT(PHP_FUNCTION_TYPE);
    SHOW_CONSTANT(PHP_FUNCTION_FLAGS);
    SHOW_CONSTANT(PHP_FUNCTION_NAME);
    SHOW_CONSTANT(PHP_FUNCTION_CLASS);
    SHOW_CONSTANT(PHP_CLASS_NAME);
    SHOW_CONSTANT(PHP_STRING_LENGTH);
    SHOW_CONSTANT(PHP_STRING_BYTES);
    SHOW_CONSTANT(PHP_TABLE_BUCKETS);
    SHOW_CONSTANT(PHP_TABLE_USED);
    SHOW_CONSTANT(PHP_BUCKET_KEY);
    SHOW_CONSTANT(PHP_INSTRUCTION_LINE);
    SHOW_CONSTANT(PHP_INSTRUCTION_SIZE);
    SHOW_CONSTANT(PHP_INTERNAL_FUNCTION);
    SHOW_CONSTANT(PHP_USER_FUNCTION);
    SHOW_CONSTANT(PHP_EVAL_CODE);
    SHOW_CONSTANT(PHP_CALLED_FROM_C);
    SHOW_CONSTANT(PHP_IS_TRAMPOLINE);
}

static void show_layout(const struct interpreter *interpreter)
{
    const struct php_layout *at = &((const struct php *)interpreter)->at;
    SHOW(at, globals_included_files);
    SHOW(at, globals_bailout);
    SHOW(at, globals_frame);
    SHOW(at, function_handler);
    SHOW(at, function_instruction_count);
    SHOW(at, function_instructions);
    SHOW(at, function_file);
    SHOW(at, function_first_line);
    SHOW(at, generator_frame);
    SHOW(at, generator_delegate);
    SHOW(at, generator_placeholder);
    show_constants();
}
