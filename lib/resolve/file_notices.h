/*
 * A build can have thousands of files with the same trouble. This passes on the first few notices
 * about single files, each once, and counts the rest.
 */
#pragma once

#include "base/error.h"

#include <stdatomic.h>
#include <stdint.h>

enum {
    MOST_FILE_NOTICES = 10
};

struct file_notices {
    struct notices input; /* what to send them to */
    const struct notices *output;
    _Atomic uint64_t sent[MOST_FILE_NOTICES]; /* their hashes */
    _Atomic uint64_t left_out;
};

/* It must not move afterwards. */
void file_notices_init(struct file_notices *filter, const struct notices *output);
/* Says how many were left out, if any. */
void file_notices_finish(const struct file_notices *filter);
