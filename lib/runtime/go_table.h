/*
 * Go's pclntab: the functions of a program, with their frame sizes, lines and inlined calls. This
 * reads that of Go 1.18 and later. Go 1.20 changed the magic number, added a member to the record
 * of a function, and took three from that of an inlined call.
 */
#pragma once

#include "symbol/inlines.h"

struct go_table {
    bool is_1_18;
    unsigned instruction_size, word_size;
    uint64_t function_count;
    struct str names, units, files, values, functions;

    /* These two are not in the table itself. See go_module.h. */
    uint64_t text_address;
    struct str function_data; /* empty if unknown, and then so are inlined calls */
};

struct go_function {
    const char *name;
    uint64_t start, end; /* ELF addresses; the end is after any padding */
    bool writes_sp;      /* in a way that its frame size does not follow */

    /* Offsets in the table's `values`, each of a run-length code over the function; 0 if none. */
    uint32_t frame_sizes, files, lines, inlined_calls;
    uint32_t unit;
    uint32_t inline_tree; /* in `function_data` */
};

struct go_frame {
    uint32_t size;       /* without a return address that the call pushed */
    uint32_t first_size; /* what the prologue first makes it; 0 if the function has no frame */
    uint64_t made_at;    /* the address after that instruction */
};

/* `bytes` begin at the table's header, and may go on past its end. False if it is not one. */
bool go_table_init(struct go_table *table, struct str bytes);
/* From the text address. The index after the last function's gives the end of the code. */
uint32_t go_table_start_of(const struct go_table *table, uint64_t index);
/* Whether the inline trees make sense, if `function_data` is where they are counted from. */
bool go_table_fits_function_data(const struct go_table *table, struct str function_data);

bool go_table_function(const struct go_table *table, uint64_t index, struct go_function *function);
bool go_table_function_at(const struct go_table *table, uint64_t address,
                          struct go_function *function);
/* False in the padding after a function, and in C code. */
bool go_table_frame_at(const struct go_table *table, const struct go_function *function,
                       uint64_t address, struct go_frame *frame);
/* As inlines_find(). */
void go_table_find_calls(const struct go_table *table, const struct go_function *function,
                         uint64_t address, bool with_lines, source_calls *calls);
