/* Makes a sample, or a stack that is already folded, into the names that a fold's options ask for.
 */
#pragma once

#include "profile/fold.h"

/* Set the first three and zero the rest. */
struct stack_namer {
    const struct fold_options *options;
    struct interner *texts;         /* stacks are ids in these */
    const struct stream_info *info; /* needed only for samples */

    bool has_srcline, has_wakers; /* any stack had */
    bool names_have_paths;
    struct interner inlinings;
    struct buffer name;
    ARRAY(uint32_t) names;  /* of the stack in hand */
    ARRAY(uint32_t) marked; /* by name: the id of that name in a waker's stack, plus one; or 0 */
};

/* Each result is valid until the next call. The first uses the frames' memo. */
struct stack stack_namer_take_sample(struct stack_namer *namer, const struct sample *sample);
struct stack stack_namer_take_folded(struct stack_namer *namer,
                                     const struct weighted_stack *weighted);
void stack_namer_deinit(struct stack_namer *namer);
