/* Reads folded text, and hands each line to a sink. */
#pragma once

#include "base/input.h"
#include "profile/stack_sink.h"
#include "profile/summary.h"

enum folded_columns {
    FOLDED_ONE_COUNT,
    FOLDED_TWO_COUNTS,
    /* Two if every line of every input has two: a name may end in a number. */
    FOLDED_DETECT,
};

struct folded_options {
    enum folded_columns columns;
    bool strict; /* lines that make no sense are a failure */
    const struct notices *notices;
    struct stack_sink sink;
};

struct folded_reader *folded_reader_create(const struct folded_options *options);
void folded_reader_destroy(struct folded_reader *reader);

/* May be called for several inputs. Lines may be held back until folded_reader_finish(). */
MUST_CHECK bool folded_reader_read(struct folded_reader *reader, struct input *input,
                                   struct error *error);
/* Fails if there were no stacks. The caller releases the summary's measure and timeline. */
MUST_CHECK bool folded_reader_finish(struct folded_reader *reader, struct profile_summary *summary,
                                     struct error *error);
