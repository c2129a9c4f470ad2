/*
 * Where a build of CPython keeps what is read of it. The offsets are the same on x86-64 and
 * aarch64.
 *
 * 3.9   Frames are objects, and each has a call of the loop to itself.
 * 3.10  Another line table. The instruction is counted in words.
 * 3.11  One call of the loop runs many frames, and has a "cframe" on the native stack. Code has a
 *       qualified name and a third line table. A thread's state has its id.
 * 3.12  Each run starts with an entry frame on the native stack. Code has a serial number.
 * 3.13  No more cframes. _PyRuntime opens with a table of offsets. There are free-threaded builds.
 * 3.14  References have tags. Free-threaded builds have a copy of the bytecode for each thread.
 */
#pragma once

#include "runtime/interpreter.h"

/* Offsets of members. One that a version lacks is 0. */
struct cpython_layout {
    uint32_t runtime_interpreters;
    uint32_t interpreter_next, interpreter_threads;
    uint32_t thread_next, thread_pthread, thread_tid;
    uint32_t thread_frame; /* or its cframe */
    uint32_t cframe_frame, cframe_previous;
    uint32_t frame_previous, frame_code, frame_globals, frame_instruction, frame_owner;
    uint32_t frame_copy_index; /* of the thread's own bytecode, among `code_copies` */
    uint32_t code_file, code_name, code_qualified_name;
    uint32_t code_first_line, code_lines, code_instructions, code_copies;
    uint32_t object_type, type_name, dict_keys, bytes_size, bytes_data;
    uint32_t string_length, string_state, string_ascii_data, string_wide_data;
    uint32_t string_kind_shift; /* in bits, within its state */
};

enum {
    CPYTHON_LARGEST_CODE_HEADER = 512 /* `code_lines` and the word there lie within this */
};

struct cpython {
    struct interpreter interpreter;
    unsigned minor;
    uint64_t runtime; /* the ELF address of _PyRuntime */
    struct cpython_layout at;
};

struct interpreter *cpython_find_in(const struct elf_file *file);
/* For a file with that minor version, whose _PyRuntime starts with these bytes. False if unknown.
 */
bool cpython_find_layout(struct cpython_layout *layout, unsigned minor, struct str runtime);
