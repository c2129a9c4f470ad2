/* What the files of other tools look like, so that each can be named and none is misread. */
#pragma once

#include "base/buffer.h"

struct lookalike {
    const char *description; /* follows "this is" */
    const char *importer;    /* the name of the one that reads it, */
    const char *advice;      /* or else what to do */
};

/* Each is NULL if there is nothing to say. By an input's first bytes, if it is no plain text: */
const struct lookalike *lookalike_of_start(struct str start);
/* By a line, with no blanks around it, that only one tool prints: */
const struct lookalike *lookalike_of_line(struct str line);
/* Whether that line is one of the importer's format. */
bool lookalike_line_suits(struct str line, const char *importer);

/* For files whose start tells no more, and for stacks that are like DTrace's and no other's. */
extern const struct lookalike lookalike_json, lookalike_gzip, lookalike_dtrace;
