/* A verdict in words, as messages and the Markdown summary both have it. All of these append. */
#pragma once

#include "gate/slowdown.h"

/* "612 ms", "1.25 GB" or "1,200 samples". It must not be negative. */
void wording_add_weight(struct buffer *out, const struct comparison *comparison, double weight);
/* "grew from 920 ms to 1.2 s (+19.7% of the old total, noise 4.1%)" */
void wording_add_change(struct buffer *out, const struct comparison *comparison,
                        const struct slowdown *slowdown, const struct change *change);
/* "slower: the total grew from ...". It holds no name, nor any other text of the input. */
void wording_add_verdict(struct buffer *out, const struct comparison *comparison,
                         const struct slowdown *slowdown);
/* For VERDICT_CANNOT_TELL: why, and what to do. It holds no text of the input either. */
void wording_add_advice(struct buffer *out, const struct slowdown *slowdown);
