/* Follows a process's perf map and jitdump as they grow. */
#pragma once

#include "process/jit_files.h"
#include "runtime/jit_code.h"

struct jit_names *jit_names_create(struct jit_files *files);
void jit_names_destroy(struct jit_names *names);

/* Reads what has been written since the last call. */
void jit_names_refresh(struct jit_names *names);
/* Whether the last refresh came after the process had ended, so that there is no more to read. */
bool jit_names_are_final(const struct jit_names *names);

/* The result is valid until the next refresh. */
const struct jit_function *jit_names_find(struct jit_names *names, uint64_t address,
                                          uint64_t time_ns);
/* The same, for many threads at once. False while the dump's clock has yet to be worked out. */
bool jit_names_peek(const struct jit_names *names, uint64_t address, uint64_t time_ns,
                    const struct jit_function **function);
/* No earlier time will be asked about, so a refresh may forget what had gone by then. */
void jit_names_keep_from(struct jit_names *names, uint64_t time_ns);
/* Grows with each function that is read. */
uint64_t jit_names_count(const struct jit_names *names);
/* Whether an address has gone unnamed because it was reused, and the dump's clock is unknown. */
bool jit_names_lack_clock(const struct jit_names *names);
/* The time of the latest record in the jitdump; 0 if there is none. */
uint64_t jit_names_dumped_until_ns(const struct jit_names *names);
/* Why a map or jitdump that is there was not read. */
enum jit_refusal jit_names_refusal(const struct jit_names *names);
