/*
 * A .NET assembly with precompiled ("ReadyToRun") code, which is a PE file on Linux too. Nothing in
 * it changes once it is read, so any thread may use it.
 */
#pragma once

#include "base/array.h"
#include "base/str.h"

/* Addresses are relative to the start of the image in memory. */
struct pe_section {
    uint32_t address, size, file_offset;
};

struct pe_file {
    struct str bytes;
    unsigned elf_machine;
    ARRAY(struct pe_section) sections;
    struct str functions; /* the exception table: each entry starts with an address, in order */
    struct str metadata;
    struct str method_entry_points, generic_entry_points;
    bool has_cold_code; /* functions that are parts of methods elsewhere */
};

/* False if it is no such file. It refers to `bytes`. Call pe_file_deinit() either way. */
bool pe_file_init(struct pe_file *file, struct str bytes);
void pe_file_deinit(struct pe_file *file);

/* NULL if `fd` is not open on such a file. */
struct pe_file *pe_file_map(int fd);
void pe_file_unmap(struct pe_file *file);

struct pe_function {
    uint32_t index; /* in `functions` */
    uint64_t address, file_offset;
};

size_t pe_file_count_functions(const struct pe_file *file);
/* False if no function holds that byte of the file, as with the stubs between them. */
bool pe_file_find_function(const struct pe_file *file, uint64_t file_offset,
                           struct pe_function *function);
