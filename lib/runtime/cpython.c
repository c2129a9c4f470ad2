/* CPython: its frames are read from its memory, unless it writes a perf map itself. */
#include "runtime/cpython_layout.h"
#include "runtime/cpython_stack.h"
#include "runtime/runtime.h"

#define LOOP "_PyEval_EvalFrameDefault"

/* With -X perf, CPython enters its interpreter through a trampoline for each Python function. */
static bool is_behind_trampolines(const char *function)
{
    return symbol_is_part_of(function, LOOP);
}

static enum native_role role_of(const char *function)
{
    static const char *const dispatch[] = {
        /* Into the loop, and the pieces of one that is built for tail calls. */
        "PyEval_Eval*", "_PyEval_Eval*", "_PyEval_Vector", "function_code_fastcall", "_TAIL_CALL_*",
        "_PyJIT_Entry", "_PyTier2Interpreter",
        /* The calling conventions. */
        "PyObject_Call*", "_PyObject_Call*", "PyObject_Vectorcall*", "_PyObject_Vectorcall*",
        "_PyObject_FastCall*", "_PyObject_MakeTpCall", "PyVectorcall_Call", "_PyVectorcall_Call",
        "_PyFunction_Vectorcall", "PyCFunction_Call", "cfunction_call*", "cfunction_vectorcall_*",
        "method_vectorcall*", "_PyMethod_Vectorcall*", "object_vacall", "callmethod",
        "call_function", "do_call_core", "trace_call_function", "_Py_VectorCall*",
        "_Py_BuiltinCall*", "_Py_CallBuiltin*", "_PyCallMethodDescriptor*",
        "_Py_CheckFunctionResult",
        /* From an operator or a class to the method that stands for it. */
        "slot_*", "_Py_slot_*", "vectorcall_*", "call_method", "call_attribute", "call_unbound*",
        "type_call", "wrap_*", "wrapper_call", "wrapperdescr_call", "wrapperdescr_raw_call",
        "property_descr_get", "property_descr_set", "partial_call", "partial_vectorcall",
        /* Into a generator or coroutine. */
        "gen_send*", "_PyGen_Send", "PyGen_am_send", "gen_iternext", "PyIter_Send", NULL};
    /* Attributes, operators and iteration, for any type. */
    static const char *const operators[] = {
        "PyObject_*",    "_PyObject_*",        "PyNumber_*",          "_PyNumber_*",
        "PyIter_*",      "_PyForIter_*",       "PySequence_Contains", "binary_op*",
        "binary_iop*",   "ternary_op",         "do_richcompare",      "_PyEval_Load*",
        "_Py_LoadAttr*", "_PyEval_GetIter",    "_PyEval_Unpack*",     "unpack_iterable",
        "type_getattro", "_Py_type_getattro*", "tp_new_wrapper",      NULL};
    if (symbol_is_part_of(function, LOOP))
        return ROLE_LOOP;
    if (function_is_one_of(function, dispatch))
        return ROLE_DISPATCH;
    return function_is_one_of(function, operators) ? ROLE_OPERATOR : ROLE_WORK;
}

static const struct language python = {.name = "Python",
                                       .object = "[python]",
                                       .find_in = cpython_find_in,
                                       .read_stack = cpython_read_stack,
                                       .role_of = role_of,
                                       .has_jit = true};

const struct runtime runtime_cpython = {.is_behind_trampolines = is_behind_trampolines,
                                        .language = &python};
