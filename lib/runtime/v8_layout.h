/*
 * Where a build of V8 keeps what is read of it. Most comes from the v8dbg_* symbols that node has
 * for debuggers, and the rest from a table by version. Both hold for x86-64 and aarch64.
 *
 * 10.2  node 18. A Code object holds its own instructions.
 * 11.3  node 20. They move to an InstructionStream, which points to its Code.
 * 12.4  node 22. Bytecode and its tables move to the trusted space, and their members change order.
 * 13.6  node 24. A scope's flags are no Smi, and its position comes first. Maglev is on,
 *       and its code has no source positions.
 * 14.1  node 25. It has them. An entry of their table has a second flag.
 * 14.6  node 26. There is one more kind of code.
 */
#pragma once

#include "runtime/v8_builtins.h"
#include "runtime/vm.h"

/* From the table. Members are given by their offsets, and a zero is for one that is absent. */
struct v8_version {
    uint32_t major, minor;
    uint32_t builtin_entry_size; /* in the table of where each one is */
    uint32_t code_stream, code_start, code_flags, code_size;
    uint32_t code_data;      /* deoptimisation data, or baseline code's bytecode */
    uint32_t code_positions; /* source positions, or baseline code's bytecode offsets */
    uint32_t regexp_kind;
    uint32_t bytecode_positions;
    uint32_t literals_index; /* in deoptimisation data. See enum v8_deopt_index. */
    uint32_t function_scope_type;
    bool has_scope_position_first, has_two_position_flags;
    bool has_maglev, lacks_maglev_positions;
};

/* From the symbols. */
struct v8_symbols {
    uint32_t tagged_size_log2, baseline_kind;
    uint32_t closure_shared, shared_scope, shared_script, bytecode_data;
    uint32_t code_header_size; /* where a Code object holds its instructions */

    uint32_t map_type, closure_type, shared_type, scope_type, script_type, debug_info_type;
    uint32_t code_type, bytecode_type, interpreter_data_type, feedback_vector_type;
    uint32_t shared_wrapper_type;
    uint32_t wasm_frame, wasm_to_js_frame, js_to_wasm_frame;
};

/* Offsets that are the same in every version. */
enum {
    V8_WORD = 8,
    V8_MAP_INSTANCE_TYPE = 12,
    V8_ARRAY_LENGTH = 8,
    V8_ARRAY_ITEMS = 16,
    V8_STRING_LENGTH = 12,
    V8_STRING_CONTENTS = 16, /* its characters, or the first string that it is made of */
    V8_STRING_SECOND = 24,   /* a cons's other half, a slice's start, or external characters */
    V8_SCRIPT_SOURCE = 8,
    V8_SCRIPT_NAME = 16,
    V8_SCRIPT_FIRST_LINE = 24,
    V8_SCRIPT_ID = 64,
    V8_DEBUG_INFO_SCRIPT = 24,
    V8_SHARED_DATA = 8,
    V8_SHARED_WRAPPER_SHARED = 8,
    V8_SCOPE_FLAGS = 8,
    V8_SCOPE_LOCAL_COUNT = 24,
    V8_SCOPE_REST = 32,
    V8_INTERPRETER_DATA_BYTECODE = 8,
    V8_FEEDBACK_VECTOR_SHARED = 24,
    V8_STREAM_CODE = 8,
    V8_STREAM_RELOCATIONS = 16
};

/* The slots of a frame, from its frame pointer. */
enum v8_slot {
    V8_SLOT_MARKER = -8, /* the frame's type. A JavaScript frame has its context here instead. */
    V8_SLOT_CLOSURE = -16,
    V8_SLOT_BYTECODE = -32,
    V8_SLOT_BYTECODE_OFFSET = -40, /* before 12.4, a baseline frame's feedback vector */
    V8_SLOT_FEEDBACK_VECTOR = -48
};

/* The items of deoptimisation data, counted from its array of literals. */
enum v8_deopt_index {
    V8_DEOPT_LITERALS = 0,
    V8_DEOPT_OPTIMISATION_ID = 3,
    V8_DEOPT_SHARED = 4,
    V8_DEOPT_INLININGS = 5,
    V8_DEOPT_FIRST_EXIT = 6,
    V8_DEOPT_ENTRIES = 9
};

struct v8_build {
    struct vm_build build;
    struct v8_version version;
    struct v8_symbols symbols;
    struct str
        bytecode_sizes; /* for each width of operands, a byte for each opcode; may be empty */
    struct v8_builtins builtins;
    struct v8_builtin builtin_items[];
};

struct vm_build *v8_find_in(const struct elf_file *file);
