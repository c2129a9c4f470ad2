/* Prints the layout of the CPython whose headers it is built with, as cpython_found.c does ours. */
#define Py_BUILD_CORE
#define NDEBUG
#include <Python.h>

#include <frameobject.h>
#include <internal/pycore_interp.h>
#include <internal/pycore_runtime.h>
#include <stddef.h>

#define MINOR PY_MINOR_VERSION
#if MINOR >= 11
#include <internal/pycore_dict.h>
#include <internal/pycore_frame.h>
#endif
#if MINOR >= 14
#include <internal/pycore_interpframe_structs.h>
#endif

#define SHOW(name, value) printf("%s %zu\n", #name, (size_t)(value))

static void show_threads(void)
{
    SHOW(runtime_interpreters, offsetof(_PyRuntimeState, interpreters.head));
    SHOW(interpreter_next, offsetof(PyInterpreterState, next));
    SHOW(thread_next, offsetof(PyThreadState, next));
    SHOW(thread_pthread, offsetof(PyThreadState, thread_id));
#if MINOR <= 10
    SHOW(interpreter_threads, offsetof(PyInterpreterState, tstate_head));
    SHOW(thread_frame, offsetof(PyThreadState, frame));
#else
    SHOW(interpreter_threads, offsetof(PyInterpreterState, threads.head));
    SHOW(thread_tid, offsetof(PyThreadState, native_thread_id));
#endif
#if MINOR == 11 || MINOR == 12
    SHOW(thread_frame, offsetof(PyThreadState, cframe));
    SHOW(cframe_frame, offsetof(_PyCFrame, current_frame));
    SHOW(cframe_previous, offsetof(_PyCFrame, previous));
#elif MINOR >= 13
    SHOW(thread_frame, offsetof(PyThreadState, current_frame));
#endif
}

static void show_frames(void)
{
#if MINOR <= 10
    SHOW(frame_previous, offsetof(PyFrameObject, f_back));
    SHOW(frame_code, offsetof(PyFrameObject, f_code));
    SHOW(frame_globals, offsetof(PyFrameObject, f_globals));
    SHOW(frame_instruction, offsetof(PyFrameObject, f_lasti));
#else
    SHOW(frame_previous, offsetof(_PyInterpreterFrame, previous));
    SHOW(frame_globals, offsetof(_PyInterpreterFrame, f_globals));
    SHOW(frame_owner, offsetof(_PyInterpreterFrame, owner));
#endif
#if MINOR == 11 || MINOR == 12
    SHOW(frame_code, offsetof(_PyInterpreterFrame, f_code));
    SHOW(frame_instruction, offsetof(_PyInterpreterFrame, prev_instr));
#elif MINOR >= 13
    SHOW(frame_code, offsetof(_PyInterpreterFrame, f_executable));
    SHOW(frame_instruction, offsetof(_PyInterpreterFrame, instr_ptr));
#endif
#if MINOR >= 14 && defined(Py_GIL_DISABLED)
    SHOW(frame_copy_index, offsetof(_PyInterpreterFrame, tlbc_index));
    SHOW(code_copies, offsetof(PyCodeObject, co_tlbc));
#endif
}

static void show_objects(void)
{
    SHOW(code_file, offsetof(PyCodeObject, co_filename));
    SHOW(code_first_line, offsetof(PyCodeObject, co_firstlineno));
    SHOW(code_name, offsetof(PyCodeObject, co_name));
#if MINOR >= 11
    SHOW(code_qualified_name, offsetof(PyCodeObject, co_qualname));
    SHOW(code_instructions, offsetof(PyCodeObject, co_code_adaptive));
#endif
#if MINOR == 9
    SHOW(code_lines, offsetof(PyCodeObject, co_lnotab));
#else
    SHOW(code_lines, offsetof(PyCodeObject, co_linetable));
#endif
    SHOW(object_type, offsetof(PyObject, ob_type));
    SHOW(type_name, offsetof(PyTypeObject, tp_name));
    SHOW(dict_keys, offsetof(PyDictObject, ma_keys));
    SHOW(bytes_size, offsetof(PyVarObject, ob_size));
    SHOW(bytes_data, offsetof(PyBytesObject, ob_sval));
    SHOW(string_length, offsetof(PyASCIIObject, length));
    SHOW(string_state, offsetof(PyASCIIObject, state));
    SHOW(string_ascii_data, sizeof(PyASCIIObject));
    SHOW(string_wide_data, sizeof(PyCompactUnicodeObject));

    PyASCIIObject string = {.state.kind = 1};
    unsigned state;
    memcpy(&state, &string.state, sizeof state);
    SHOW(string_kind_shift, __builtin_ctz(state));
}

int main(void)
{
    show_threads();
    show_frames();
    show_objects();
    return 0;
}
