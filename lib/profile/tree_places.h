/* The source lines of a tree's frames. A place is one line of one file. Zeroed is empty. */
#pragma once

#include "base/intern.h"

/* Places are counted from 1. */
#define TREE_NO_PLACE 0

struct tree_place {
    uint32_t file, line;
};

struct tree_places {
    struct interner files; /* their paths */
    ARRAY(struct tree_place) all;
    struct table numbers; /* by file and line */
};

/* The place that PATH:LINE names, as folded text spells it. TREE_NO_PLACE for any other text. */
uint32_t tree_places_add(struct tree_places *places, struct str srcline);
/*
 * Keeps only the places that have a nonzero in `numbers`, and only their files, and sorts them by
 * path and line. Each nonzero is replaced with that place's new number.
 */
void tree_places_keep(struct tree_places *places, uint32_t *numbers);
void tree_places_deinit(struct tree_places *places);
