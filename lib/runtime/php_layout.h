/*
 * Where a build of PHP keeps what is read of it. The offsets are the same on x86-64 and aarch64.
 *
 * 8.1  Fibers.
 * 8.2  All functions have a count of temporaries and a cache, which moves the rest.
 * 8.3  Those two change places, and leave less padding.
 * 8.4  All functions have a comment and a property. A closure's name says where it was declared.
 *      Some internal functions are called with no frame.
 * 8.5  More globals come before the current frame. The loop may be built for tail calls.
 */
#pragma once

#include "runtime/interpreter.h"

/* Offsets of members. */
struct php_layout {
    uint32_t globals_frame;
    uint32_t function_handler; /* of an internal one */
    uint32_t function_instruction_count, function_instructions, function_file, function_first_line;
};

/* Those that are the same in every version. */
enum {
    PHP_GLOBALS_INCLUDED_FILES = 360,
    PHP_GLOBALS_BAILOUT = 416,
    PHP_REQUEST_URI = 48,
    PHP_FRAME_INSTRUCTION = 0,
    PHP_FRAME_RESULT = 16,
    PHP_FRAME_FUNCTION = 24,
    PHP_FRAME_THIS = 32,
    PHP_FRAME_FLAGS = 40,
    PHP_FRAME_PREVIOUS = 48,
    PHP_FUNCTION_TYPE = 0,
    PHP_FUNCTION_FLAGS = 4,
    PHP_FUNCTION_NAME = 8,
    PHP_FUNCTION_CLASS = 16,
    PHP_GENERATOR_FRAME = 56,
    PHP_GENERATOR_SOURCE_TYPE = 144, /* 0 unless it yields from an array or an iterator */
    PHP_GENERATOR_DELEGATE = 152,
    PHP_GENERATOR_PLACEHOLDER = 184,
    PHP_CLASS_TYPE = 0,
    PHP_CLASS_NAME = 8,
    PHP_CLASS_FLAGS = 28,
    PHP_STRING_FLAGS = 4,
    PHP_STRING_LENGTH = 16,
    PHP_STRING_BYTES = 24,
    PHP_TABLE_BUCKETS = 16,
    PHP_TABLE_USED = 24,
    PHP_BUCKET_KEY = 24,
    PHP_INSTRUCTION_EXTRA = 20,
    PHP_INSTRUCTION_LINE = 24,
    PHP_INSTRUCTION_OPCODE = 28,
    PHP_INSTRUCTION_SIZE = 32
};

/* Types of functions and classes. */
enum {
    PHP_INTERNAL_CLASS = 1,
    PHP_INTERNAL_FUNCTION = 1,
    PHP_USER_FUNCTION = 2,
    PHP_EVAL_CODE = 4
};

enum {
    PHP_CALLED_FROM_C = 1 << 17, /* among a frame's flags */
    PHP_IS_GENERATOR = 1 << 24,  /* the same */
    PHP_IS_TRAMPOLINE = 1 << 18, /* among a function's */
    PHP_IS_IMMUTABLE = 1 << 7,   /* among a class's */
    PHP_IS_PERMANENT = 1 << 8    /* among a string's */
};

/* Opcodes, from 8.4. */
enum {
    PHP_FIRST_FRAMELESS_CALL = 204,
    PHP_LAST_FRAMELESS_CALL = 207
};

/* ELF addresses. A program that embeds PHP may have a copy of a variable, and that one is used. */
struct php_variable {
    uint64_t address;
    uint64_t pointer; /* to the one in use; 0 if there can be no other */
};

struct php {
    struct interpreter interpreter;
    struct php_layout at;

    struct php_variable globals, request;
    uint64_t frameless_functions, frameless_handlers; /* ELF addresses of array pointers, or 0 */
};

struct interpreter *php_find_in(const struct elf_file *file);
/* In the process. 0 if the loader has yet to say. */
uint64_t php_variable_address(const struct php_variable *variable, struct stack_read *read);
