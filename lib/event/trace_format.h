/*
 * A tracepoint's "format" file of tracefs, parsed.
 *
 *     name: sched_process_exit
 *     ID: 312
 *     format:
 *         field:unsigned short common_type;  offset:0;  size:2;  signed:0;
 *
 *         field:char comm[16];  offset:8;  size:16;  signed:0;
 *
 *     print fmt: "comm=%s", REC->comm
 *
 * It comes with the recording, and so may be hostile. That is why libtraceevent is not used: its
 * parser and printer trust a format with their memory, and no check in front of them can tell
 * which ones are safe without doing all of their work.
 */
#pragma once

#include "event/trace_expression.h"

#define TRACE_NO_ARGUMENT UINT32_MAX

/* A width or a precision. */
struct trace_amount {
    int fixed;         /* or -1 */
    uint32_t argument; /* the node that gives it, or TRACE_NO_ARGUMENT */
};

/* A piece of the print format: literal text, and then perhaps a conversion such as "%-8lx". */
struct trace_piece {
    struct str literal;
    char conversion; /* or 0 */
    struct str flags;
    struct trace_amount width, precision;
    unsigned integer_size;
    struct str pointer_suffix; /* "I4" of "%pI4" */
    uint32_t argument;
};

struct trace_format {
    uint64_t id;
    struct str name;
    struct trace_fields fields;
    bool is_understood; /* whether the next two are of any use */
    ARRAY(struct trace_piece) pieces;
    struct trace_expressions arguments;
    char *text;
};

/* NULL if `text` has no name and id. It is copied. */
struct trace_format *trace_format_create(struct str text, unsigned long_size);
void trace_format_destroy(struct trace_format *format);
