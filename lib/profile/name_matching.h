/*
 * Which names stand for the same function in the runs of a comparison. The terms are those of
 * profile/name_stems.h.
 *
 * The versions of a function become one. The members of a family stay apart: each keeps its name
 * if the numbers are the same on both sides, and is otherwise paired with the member of the other
 * side that is most like it in weight. That pairing shows the least change that the weights allow.
 */
#pragma once

#include "profile/comparison.h"

struct matched_name {
    uint32_t names[SIDES]; /* what it becomes on each side */
    bool is_piece;         /* as name_is_piece() says */
};

/*
 * By the id of each name of the comparison, whose means must be known. The new names are added to
 * `names`. NULL if no name changes; the caller frees any other result.
 */
struct matched_name *name_matching_find(const struct comparison *comparison,
                                        struct interner *names);
