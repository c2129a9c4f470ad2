/* Names for the addresses that instructions load from: variables, and the slots of the GOT. */
#pragma once

#include "symbol/elf_file.h"

struct datum {
    uint64_t start, size;
    const char *name; /* mangled, and the file's; NULL for a slot that points into the file */
    bool is_slot;     /* it holds the address of what is named, */
    uint64_t pointee; /* or this one */
};

/* Zeroed is empty. */
struct data_names {
    ARRAY(struct datum) all;
};

/* `debug_file` may be NULL. */
void data_names_read(struct data_names *names, const struct elf_file *file,
                     const struct elf_file *debug_file);
/* NULL if nothing is known to be there. */
const struct datum *data_names_find(const struct data_names *names, uint64_t elf_address);
void data_names_deinit(struct data_names *names);
