/* Keeps a tree to a size that a browser can hold. */
#pragma once

#include "profile/tree.h"

#define NAME_MERGED "[narrow frames merged]"

/*
 * If a finished tree has more than `limit` frames, replaces the narrowest, with all they call, by
 * frames named NAME_MERGED, which keep their weight. Returns how many frames are gone.
 * From a node that is gone, `parent` leads to the frame that has its weight.
 */
size_t tree_merge_narrowest(struct tree *tree, size_t limit);
bool tree_is_merged(const struct tree *tree, uint32_t node);
