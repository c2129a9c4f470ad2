/* What every fuzz target includes first. Each is a program of its own, and defines fuzz(). */
#pragma once

#include "base/input.h"
#include "base/writer.h"

#include <stdio.h>

/*
 * `choices` are bits to take options from. They follow from the length, so inputs are plain files.
 */
static void fuzz(struct str bytes, uint64_t *choices);

#define CHECK(condition)                                                                           \
    ((condition)                                                                                   \
         ? (void)0                                                                                 \
         : (fprintf(stderr, "%s:%d: not so: %s\n", __FILE__, __LINE__, #condition), abort()))

static inline unsigned choose_below(uint64_t *choices, unsigned bound)
{
    unsigned chosen = (unsigned)(*choices % bound);
    *choices /= bound;
    return chosen;
}

static inline bool choose(uint64_t *choices)
{
    return choose_below(choices, 2);
}

/* As a pipe that has delivered these bytes and was closed. */
static inline struct input input_holding(struct str bytes)
{
    struct input input = {.name = "input", .fd = -1, .ended = true};
    buffer_add_str(&input.pending, bytes);
    return input;
}

/* Declares a writer that keeps all that it is given in its buffer. */
#define SCOPED_OUTPUT(name) struct writer name __attribute__((cleanup(writer_abandon))) = {.fd = -1}

/* NOLINTBEGIN(misc-definitions-in-headers) */
_Noreturn void out_of_memory(void)
{
    abort();
}

int LLVMFuzzerTestOneInput(const char *data, size_t size);
int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
    uint64_t choices = size * UINT64_C(0x9e3779b97f4a7c15) >> 16;
    fuzz((struct str){data, size}, &choices);
    return 0;
}
/* NOLINTEND(misc-definitions-in-headers) */
