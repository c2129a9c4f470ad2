/* The verdicts and largest changes of a comparison, in the Markdown of GitHub and GitLab. */
#pragma once

#include "gate/share_growth.h"
#include "gate/slowdown.h"

/* `slowdown` and `shares` are NULL for a gate that was not asked for. `points` is the latter's. */
void markdown_print(struct buffer *out, const struct comparison *comparison,
                    const struct slowdown *slowdown, const growths *shares, double points);
