/*
 * The roots that are in use, each open once however many processes and objects are in it. Together
 * they take at most a quarter of the descriptors that we may have. Any thread may ask.
 */
#pragma once

#include "symbol/root.h"

struct roots *roots_create(void);
void roots_destroy(struct roots *roots);

/*
 * Sets `root` to a reference for the caller to release, or to NULL if the process has our root.
 * False if that cannot be told: the process is gone, or is another user's.
 */
bool roots_find_of_process(struct roots *roots, int32_t pid, struct root **root);
/* A reference to the folder that `fd` is open on, which is taken over. NULL if that is -1. */
struct root *roots_share(struct roots *roots, int fd);
/* Closes those that nothing refers to. */
void roots_sweep(struct roots *roots);
