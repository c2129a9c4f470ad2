/* Prints samples as `perf script` does. Uses the frames' memo, so keep one style for a stream. */
#pragma once

#include "base/buffer.h"
#include "samples/sample.h"

/* Zeroed prints each sample's usual fields. */
struct sample_style {
    unsigned only;    /* if nonzero, in place of the usual fields */
    unsigned added;   /* then these are added */
    unsigned removed; /* and these removed */
    bool nanoseconds;
    bool no_inline;
    bool no_branch_notes;
    bool leaves_no_memos;
    size_t max_stack;   /* 0 for no limit */
    size_t event_width; /* event names are right-aligned to this */
};

/* Takes the argument of -F: "comm,tid,ip", or "+srcline,-period". */
MUST_CHECK bool sample_style_parse_fields(struct sample_style *style, struct str list,
                                          struct error *error);
/* Those of `fields` that the user named. */
unsigned sample_style_asks_for(const struct sample_style *style, unsigned fields);

void sample_print(struct buffer *out, const struct sample *sample,
                  const struct sample_style *style);
/* Appends "pid, cpu". */
void sample_print_field_names(struct buffer *out, unsigned fields);
/* Appends "812.100250", right-aligned as in a header. */
void sample_print_time(struct buffer *out, uint64_t time_ns, bool nanoseconds);
