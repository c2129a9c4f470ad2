/* A status line on stderr for work that takes over a second, when stderr is a terminal. */
#pragma once

#include "base/input.h"

/* Shows how far the file has been read until progress_stop(). Does nothing for a pipe. */
void progress_watch(const struct input *input);
/* The same for `size` bytes in all, of which `done` have been read. */
void progress_watch_bytes(const _Atomic uint64_t *done, uint64_t size);
void progress_stop(void);
/* Clears the line, to make way for a message. */
void progress_erase(void);
