/* Ruby's basic objects, read from the process. */
#pragma once

#include "runtime/ruby_layout.h"

/* One reading of one thread. */
struct ruby_read {
    const struct ruby *ruby;
    const struct ruby_layout *at;
    struct stack_read *read;
    struct remote *memory;
    uint64_t thread;   /* its rb_thread_t */
    size_t *ids_named; /* so far. The count bounds the searches through classes' variables */
};

enum ruby_type {
    RUBY_TYPE_NONE = 0, /* also of what is no pointer, as nil or a small integer */
    RUBY_TYPE_CLASS = 2,
    RUBY_TYPE_MODULE = 3,
    RUBY_TYPE_STRING = 5,
    RUBY_TYPE_ARRAY = 7,
    RUBY_TYPE_MOVED = 0x1e,
    /* The VM's own objects share one type, and have a second above it. */
    RUBY_TYPE_INTERNAL = 0x1a,
    RUBY_TYPE_SPECIALS = 0x201a,
    RUBY_TYPE_METHOD = 0x601a,
    RUBY_TYPE_ISEQ = 0x701a,
};

/* An object that the collector is just moving fails the reading. */
enum ruby_type ruby_type_of(const struct ruby_read *in, uint64_t value);
/* 0 if that is no array. The caller must know it to be long enough. */
uint64_t ruby_array_item(const struct ruby_read *in, uint64_t array, size_t index);
/* Each appends the text, and is false if there is no such string or symbol. */
bool ruby_add_string(const struct ruby_read *in, uint64_t string, struct buffer *out);
bool ruby_add_name_of_id(const struct ruby_read *in, uint64_t id, struct buffer *out);
