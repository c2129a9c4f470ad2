/*
 * What a command needs to have its heap sampled: the library, the shared memory, and an environment
 * that leads to both. Make it before the command is forked.
 *
 * The memory has no name, so it goes with its last user. Processes open it through prec's folder in
 * /proc. Where they may not be allowed to, they inherit a descriptor as well.
 */
#pragma once

#include "base/buffer.h"
#include "heap/shared.h"

#define DEFAULT_HEAP_INTERVAL (128 * KIB)
#define LARGEST_HEAP_INTERVAL (1024 * MIB)

struct heap_options {
    bool seeks_leaks;
    uint64_t interval;
    size_t slots_size; /* 0 to choose one */
    uint32_t stack_copy;
    unsigned reads; /* enum heap_reads */
};

struct heap_handover {
    union heap_settings settings;
    struct heap_header *header;
    char *library_path;
    /* Set this if some process runs on: ld.so would complain in each program that it starts. */
    bool keeps_library;
    ARRAY(char *) environment; /* ends with NULL */
};

struct heap_handover *heap_handover_create(const struct heap_options *options, struct error *error);
void heap_handover_destroy(struct heap_handover *handover);
