/* Keeps a tree to a size that a browser can hold. */
#pragma once

#include "profile/tree.h"

#define NAME_MERGED "[narrow frames merged]"

/*
 * If a finished tree has more than `limit` frames, replaces the narrowest, with all they call, by
 * frames named NAME_MERGED, which keep their weight. Returns how many frames are gone.
 */
size_t tree_merge_narrowest(struct tree *tree, size_t limit);
