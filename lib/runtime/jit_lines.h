/* The source lines in a jitdump. Each record of them comes just before the load of its function. */
#pragma once

#include "base/cursor.h"
#include "base/intern.h"

/* It holds up to the next one. */
struct jit_line {
    uint64_t offset;  /* from the function's start */
    const char *file; /* NULL if the code there has no line */
    unsigned number;
};

/* For one jitdump. Zeroed is empty. */
struct jit_lines {
    struct interner files;
    uint64_t excess; /* by how much the dump's addresses of lines are too high */
    uint64_t function_start;
    ARRAY(struct jit_line) latest;
};

/* Takes the spare word of the dump's header, which tells who wrote it. */
void jit_lines_note_padding(struct jit_lines *lines, uint32_t padding);
/* `record` is a JIT_CODE_DEBUG_INFO after its time. */
void jit_lines_read(struct jit_lines *lines, struct cursor record);
/* Those of a function that is being loaded, in order. Valid until the next read; the files last. */
const struct jit_line *jit_lines_take(struct jit_lines *lines, uint64_t start, size_t *count);
void jit_lines_deinit(struct jit_lines *lines);
