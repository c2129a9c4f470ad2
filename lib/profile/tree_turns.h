/* Tells when a flame chart is a barcode, because the samples of several threads are mixed in it. */
#pragma once

#include "profile/tree.h"

/* Takes a finished, ordered tree of whole stacks, root first, made from that many samples. */
bool tree_threads_take_turns(const struct tree *tree, double samples);
