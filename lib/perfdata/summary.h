/* When a recording's samples were taken, found without unwinding or naming any. */
#pragma once

#include "perfdata/reader.h"

struct recording_summary {
    bool has_samples, has_losses;
    struct time_span span; /* of the samples, or if there are none, of the losses */
};

/* A finished file of prec's says it. Any other is read through, which uses the reader up. */
struct recording_summary recording_summarize(struct perfdata_reader *reader);
