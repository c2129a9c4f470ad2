/*
 * The fields of a tracepoint, and their place in its raw data. Both come from recordings, so every
 * read is cut to the data that is there.
 */
#pragma once

#include "base/buffer.h"

struct trace_field {
    struct str name;
    uint32_t offset, size;
    uint32_t element_size; /* of an array; 0 if unknown */
    bool is_common;        /* one of those that every tracepoint starts with */
    bool is_signed, is_pointer, is_long, is_array;
    bool is_text;     /* an array of bytes */
    bool is_dynamic;  /* holds the offset and length of its contents */
    bool is_relative; /* and that offset counts from the field's end */
};

struct trace_fields {
    ARRAY(struct trace_field) all;
    unsigned long_size; /* in the recorded kernel */
};

/* Takes the lines after "format:", as far as they are fields. Names point into `text`. */
void trace_fields_parse(struct trace_fields *fields, struct str *text);
const struct trace_field *trace_fields_find(const struct trace_fields *fields, struct str name);
/* Appends " name=value" for each field but the common ones, until `out` has `limit` bytes. */
void trace_fields_print(const struct trace_fields *fields, struct str raw, struct buffer *out,
                        size_t limit);

/* The size of an integer type such as "unsigned short" or "u32", or 0. */
unsigned trace_type_size(struct str type, unsigned long_size);

/* Without its sign. 0 if `bytes` has fewer than `size`, or no integer has that size. */
uint64_t trace_read_number(struct str bytes, uint64_t size);
uint64_t trace_field_number(const struct trace_field *field, struct str raw);
/* For a dynamic field, its contents. */
struct str trace_field_bytes(const struct trace_field *field, struct str raw);
