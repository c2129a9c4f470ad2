/*
 * A look at the first lines of a text, to see whether they are what a reader is about to take them
 * for. Samples and folded stacks have grammars loose enough to find something in almost any text:
 * "add 3" is a frame at address 0xadd, and also a stack that weighs 3.
 *
 * It stops once the text is plainly ours, which is at the first line of most.
 */
#pragma once

#include "base/junk.h"
#include "load/lookalikes.h"

enum survey_verdict {
    SURVEY_UNSURE,
    SURVEY_SAMPLES,
    SURVEY_FOLDED,
    SURVEY_IMPORTERS, /* it has a line that the importer's tool prints */
};

/* Set `importer`, or leave it NULL if samples or folded stacks are expected, and zero the rest. */
struct survey {
    const char *importer;

    enum survey_verdict verdict;       /* no more lines are needed once it is sure */
    const struct lookalike *lookalike; /* the first that a line was a sign of */
    bool has_count;                    /* a number on a line of its own */
    bool has_bare_stack;               /* frames and then a count, as DTrace prints them */
    bool could_be_misread; /* a reader would make something of a line that is not ours */
    uint64_t lines, sample_lines, stack_lines, whole_stacks;
    struct junk others;
    bool follows_frame;
};

void survey_take_line(struct survey *survey, struct str line);
/* At the end of what there is to see: settles the verdict if most lines were ours. */
void survey_finish(struct survey *survey);
