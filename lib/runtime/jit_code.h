/*
 * The functions that a JIT has compiled, from its perf map or jitdump. Zeroed is empty.
 *
 * A function is forgotten once later ones have covered it or its pages are unmapped, so memory
 * follows the size of the JIT's code and not of its history.
 */
#pragma once

#include "process/maps.h"
#include "runtime/jit_lines.h"

struct jit_function {
    uint64_t start, size;
    uint64_t time; /* when it took this address, by the JIT's clock; 0 in a perf map */
    struct str name;
    const struct jit_line *lines; /* in order of their offsets */
    size_t line_count;
    uint64_t serial; /* `functions_added` as of this one, so never 0 */
    size_t links;    /* how many lists it is in */
};

/* By the JIT's own clock. See jit_clock.h. */
struct jit_dump_times {
    uint64_t header, first, latest; /* the first is that of a function */
    bool is_cpu_counter;
};

struct jit_code {
    struct table pages; /* to the struct jit_page of each */
    struct jit_link *huge;
    uint64_t functions_added;
    uint64_t earliest_lookup; /* the caller's word that it will ask about no earlier time */
    bool seen_dump_header;
    struct jit_dump_times times;
    struct jit_lines lines;
};

/* Each takes the whole lines or records that `bytes` starts with, and returns their size. */
size_t jit_code_add_map(struct jit_code *code, struct str bytes);
size_t jit_code_add_dump(struct jit_code *code, struct str bytes);

/*
 * Takes what the process has mapped at `now_ns`. Forgets the pages that have been unmapped since
 * before `needed_from_ns`, and those that several calls have found mapped but none executable. Both
 * times are those of samples.
 */
void jit_code_forget_dead_pages(struct jit_code *code, const maps_lines *mapped, uint64_t now_ns,
                                uint64_t needed_from_ns);

/* The function that was at the address at that time, or NULL. Valid until more is added. */
const struct jit_function *jit_code_find(const struct jit_code *code, uint64_t address,
                                         uint64_t time);
/*
 * For when the time is not known: the function at the address if all that were there had one name.
 * `is_ambiguous` says whether there were several. It needs an `earliest_lookup` of 0.
 */
const struct jit_function *jit_code_find_only(const struct jit_code *code, uint64_t address,
                                              bool *is_ambiguous);
/* The source line of an address in the function, or NULL. */
const struct jit_line *jit_function_line(const struct jit_function *function, uint64_t address);
void jit_code_deinit(struct jit_code *code);
