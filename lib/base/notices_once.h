/* Passes each notice on the first time that it is given, and never again. */
#pragma once

#include "base/error.h"
#include "base/intern.h"

#include <pthread.h>

struct notices_once {
    struct notices input; /* what to send them to */
    const struct notices *output;
    pthread_mutex_t lock;
    struct interner given;
};

/* It must not move afterwards. */
void notices_once_init(struct notices_once *once, const struct notices *output);
void notices_once_deinit(struct notices_once *once);
