/* Prints the layout of the PHP whose headers it is built with, as php_found.c does ours. */
#include <php.h>

#include <SAPI.h>
#include <stddef.h>
#include <zend_generators.h>

#define SHOW(name, value) printf("%s %zu\n", #name, (size_t)(value))

static void show_structures(void)
{
    SHOW(globals_frame, offsetof(zend_executor_globals, current_execute_data));
    SHOW(function_handler, offsetof(zend_internal_function, handler));
    SHOW(function_instruction_count, offsetof(zend_op_array, last));
    SHOW(function_instructions, offsetof(zend_op_array, opcodes));
    SHOW(function_file, offsetof(zend_op_array, filename));
    SHOW(function_first_line, offsetof(zend_op_array, line_start));
}

static void show_constants(void)
{
    SHOW(PHP_GLOBALS_INCLUDED_FILES, offsetof(zend_executor_globals, included_files));
    SHOW(PHP_GLOBALS_BAILOUT, offsetof(zend_executor_globals, bailout));
    SHOW(PHP_GENERATOR_FRAME, offsetof(zend_generator, execute_data));
    SHOW(PHP_GENERATOR_SOURCE_TYPE, offsetof(zend_generator, values.u1.v.type));
    SHOW(PHP_GENERATOR_DELEGATE, offsetof(zend_generator, node.parent));
    SHOW(PHP_GENERATOR_PLACEHOLDER, offsetof(zend_generator, execute_fake));
    SHOW(PHP_REQUEST_URI, offsetof(sapi_globals_struct, request_info.request_uri));
    SHOW(PHP_FRAME_INSTRUCTION, offsetof(zend_execute_data, opline));
    SHOW(PHP_FRAME_RESULT, offsetof(zend_execute_data, return_value));
    SHOW(PHP_FRAME_FUNCTION, offsetof(zend_execute_data, func));
    SHOW(PHP_FRAME_THIS, offsetof(zend_execute_data, This.value));
    SHOW(PHP_FRAME_FLAGS, offsetof(zend_execute_data, This.u1.type_info));
    SHOW(PHP_FRAME_PREVIOUS, offsetof(zend_execute_data, prev_execute_data));
    SHOW(PHP_FUNCTION_TYPE, offsetof(zend_function, common.type));
    SHOW(PHP_FUNCTION_FLAGS, offsetof(zend_function, common.fn_flags));
    SHOW(PHP_FUNCTION_NAME, offsetof(zend_function, common.function_name));
    SHOW(PHP_FUNCTION_CLASS, offsetof(zend_function, common.scope));
    SHOW(PHP_CLASS_TYPE, offsetof(zend_class_entry, type));
    SHOW(PHP_CLASS_NAME, offsetof(zend_class_entry, name));
    SHOW(PHP_CLASS_FLAGS, offsetof(zend_class_entry, ce_flags));
    SHOW(PHP_STRING_FLAGS, offsetof(zend_string, gc.u.type_info));
    SHOW(PHP_STRING_LENGTH, offsetof(zend_string, len));
    SHOW(PHP_STRING_BYTES, offsetof(zend_string, val));
    SHOW(PHP_TABLE_BUCKETS, offsetof(HashTable, arData));
    SHOW(PHP_TABLE_USED, offsetof(HashTable, nNumUsed));
    SHOW(PHP_BUCKET_KEY, offsetof(Bucket, key));
    SHOW(PHP_INSTRUCTION_EXTRA, offsetof(zend_op, extended_value));
    SHOW(PHP_INSTRUCTION_OPCODE, offsetof(zend_op, opcode));
    SHOW(PHP_INSTRUCTION_LINE, offsetof(zend_op, lineno));
    SHOW(PHP_INSTRUCTION_SIZE, sizeof(zend_op));
    SHOW(PHP_INTERNAL_CLASS, ZEND_INTERNAL_CLASS);
    SHOW(PHP_INTERNAL_FUNCTION, ZEND_INTERNAL_FUNCTION);
    SHOW(PHP_USER_FUNCTION, ZEND_USER_FUNCTION);
    SHOW(PHP_EVAL_CODE, ZEND_EVAL_CODE);
    SHOW(PHP_CALLED_FROM_C, ZEND_CALL_TOP);
    SHOW(PHP_IS_TRAMPOLINE, ZEND_ACC_CALL_VIA_TRAMPOLINE);
    SHOW(PHP_IS_GENERATOR, ZEND_CALL_GENERATOR);
    SHOW(PHP_IS_IMMUTABLE, ZEND_ACC_IMMUTABLE);
    SHOW(PHP_IS_PERMANENT, IS_STR_PERMANENT << GC_FLAGS_SHIFT);
#ifdef ZEND_FRAMELESS_ICALL_0
    SHOW(PHP_FIRST_FRAMELESS_CALL, ZEND_FRAMELESS_ICALL_0);
    SHOW(PHP_LAST_FRAMELESS_CALL, ZEND_FRAMELESS_ICALL_3);
#endif
}

int main(void)
{
    show_structures();
    show_constants();
    return 0;
}
