/* A flame graph as one self-contained SVG: a finished picture, the whole tree, and the viewer. */
#pragma once

#include "base/writer.h"
#include "flame/options.h"
#include "profile/summary.h"
#include "profile/tree_rows.h"

/* Takes a finished tree. The bytes depend only on the stacks and the options. */
MUST_CHECK bool flame_write_svg(struct tree *tree, struct tree_rows *rows,
                                const struct profile_summary *summary,
                                const struct flame_options *options, struct writer *out,
                                struct error *error);
