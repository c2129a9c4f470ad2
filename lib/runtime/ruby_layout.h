/*
 * Where a build of CRuby keeps what is read of it. None of it lies behind a jmp_buf or a pthread
 * type, so the offsets are the same on x86-64 and aarch64, and with glibc and musl.
 *
 * 3.1  A class keeps its name among its instance variables, in a hash table. A thread's frames
 *      lie on its native stack, within the frame of its first function.
 * 3.2  Those variables are an array, which a "shape" describes. Objects vary in size, so more of a
 *      string is within it.
 * 3.3  A class has members for its name and for the object that it is the singleton of. Control
 *      frames are a word shorter. Threads keep them on the heap, and may share native threads.
 *      The VM's symbols are hidden.
 * 3.4  Another flag marks a singleton class.
 * 4.0  Members have moved.
 */
#pragma once

#include "runtime/interpreter.h"

/* Offsets and constants that differ by version. One that a version lacks is 0. */
struct ruby_layout {
    uint32_t context_machine_stack, context_machine_stack_size;
    uint32_t thread_context;
    uint32_t frame_size;
    uint32_t body_lines, body_line_count, body_line_index;
    uint32_t string_embedded_length, string_embedded_bytes;
    uint32_t class_name, class_attached; /* from 3.3 */
    uint32_t singleton_flag;
    uint32_t last_operator_id;
    uint32_t initial_symbol_count; /* the first word of the table of symbols, in the file */
};

/* Offsets that are the same in every version, under the names of Ruby's structures. */
enum ruby_offset {
    /* rb_execution_context_t: a fiber's state, of which every thread has at least one. */
    RUBY_CONTEXT_STACK = 0,
    RUBY_CONTEXT_STACK_WORDS = 8,
    RUBY_CONTEXT_FRAME = 16,
    RUBY_CONTEXT_THREAD = 48,
    /* rb_thread_t */
    RUBY_THREAD_VM = 32,
    /* rb_control_frame_t */
    RUBY_FRAME_PC = 0,
    RUBY_FRAME_ISEQ = 16,
    RUBY_FRAME_ENVIRONMENT = 32,
    /* rb_iseq_t, an "instruction sequence", and its rb_iseq_constant_body */
    RUBY_ISEQ_BODY = 16,
    RUBY_BODY_WORDS = 4,
    RUBY_BODY_INSTRUCTIONS = 8,
    RUBY_BODY_PATHS = 64,
    RUBY_BODY_BASE_LABEL = 72,
    RUBY_BODY_LABEL = 80,
    /* iseq_insn_info_entry, which starts with the line */
    RUBY_LINE_ENTRY_SIZE = 12,
    /* rb_method_entry_t and rb_method_definition_t */
    RUBY_METHOD_DEFINITION = 16,
    RUBY_METHOD_CALLED_ID = 24,
    RUBY_METHOD_OWNER = 32,
    RUBY_DEFINITION_FUNCTION = 8,
    RUBY_DEFINITION_ID = 32,
    /* vm_svar, which holds $~ and $_ */
    RUBY_SPECIALS_METHOD = 8,
    /* RString and RArray */
    RUBY_STRING_LENGTH = 16,
    RUBY_STRING_BYTES = 24,
    RUBY_ARRAY_EMBEDDED_ITEMS = 16,
    RUBY_ARRAY_ITEMS = 32,
};

enum {
    RUBY_MOST_SYMBOL_TABLES = 16
};

struct ruby {
    struct interpreter interpreter;
    struct ruby_layout at;
    /* ELF addresses, one of which is that of the table of symbols. The unused are 0. */
    uint64_t symbol_tables[RUBY_MOST_SYMBOL_TABLES];
};

struct interpreter *ruby_find_in(const struct elf_file *file);
