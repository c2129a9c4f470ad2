#include "found.h"

#include "runtime/cpython_layout.h"

static void show_layout(const struct interpreter *interpreter)
{
    const struct cpython_layout *at = &((const struct cpython *)interpreter)->at;
    SHOW(at, runtime_interpreters);
    SHOW(at, interpreter_next);
    SHOW(at, interpreter_threads);
    SHOW(at, thread_next);
    SHOW(at, thread_pthread);
    SHOW(at, thread_tid);
    SHOW(at, thread_frame);
    SHOW(at, cframe_frame);
    SHOW(at, cframe_previous);
    SHOW(at, frame_previous);
    SHOW(at, frame_code);
    SHOW(at, frame_globals);
    SHOW(at, frame_instruction);
    SHOW(at, frame_owner);
    SHOW(at, frame_copy_index);
    SHOW(at, code_file);
    SHOW(at, code_name);
    SHOW(at, code_qualified_name);
    SHOW(at, code_first_line);
    SHOW(at, code_lines);
    SHOW(at, code_instructions);
    SHOW(at, code_copies);
    SHOW(at, object_type);
    SHOW(at, type_name);
    SHOW(at, dict_keys);
    SHOW(at, bytes_size);
    SHOW(at, bytes_data);
    SHOW(at, string_length);
    SHOW(at, string_state);
    SHOW(at, string_ascii_data);
    SHOW(at, string_wide_data);
    SHOW(at, string_kind_shift);
}
