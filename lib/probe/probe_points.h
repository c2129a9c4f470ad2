/* Where to put probes in one object, for the functions that match some globs. */
#pragma once

#include "symbol/search.h"

enum probe_kind {
    PROBE_ENTRY,
    PROBE_ENTRY_AND_EXIT, /* a function of one instruction */
    PROBE_EXIT,
    PROBE_LOOP,
};

/* The kernel takes no longer a name for a probe's argument. */
#define PROBE_ALIAS_SIZE 29

struct probe_point {
    uint64_t file_offset;
    enum probe_kind kind;
    int condition; /* as in struct function_exit */
    /* At the entry of a function with several names, the one asked for. Otherwise empty. */
    char alias[PROBE_ALIAS_SIZE];
};

typedef ARRAY(struct probe_point) probe_points;

/* `globs` are separated by commas, and each must match. `path` is that of `file`. */
MUST_CHECK bool probe_points_find(const struct elf_file *file, const char *path, struct str globs,
                                  const struct search *search, probe_points *points,
                                  struct error *error);
