/* A first pass over samples text, to find when its samples were taken. */
#pragma once

#include "base/input.h"
#include "samples/time_windows.h"

/* Only peeks, and may be wrong to say yes. */
MUST_CHECK bool text_extent_may_have_waits(struct input *input, bool *has_waits,
                                           struct error *error);
/* Leaves the input at its start again. A pipe is read to its end, and kept in $TMPDIR. */
MUST_CHECK bool text_extent_find(struct input *input, struct extent *extent, struct error *error);
