/* The names of PHP's functions. */
#pragma once

#include "runtime/php_layout.h"

/* For one walk. Set the first two, and call php_names_begin(). */
struct php_names {
    const struct php_layout *at;
    struct stack_read *read;
    struct buffer script; /* a path that files are named relative to; may be empty */
    uint64_t script_hash;
    struct buffer name, path;
};

void php_names_begin(struct php_names *names, uint64_t globals, uint64_t request);
void php_names_deinit(struct php_names *names);

/* NULL if there is no function at that address. */
struct interpreted_function *php_function_at(struct php_names *names, uint64_t address);
