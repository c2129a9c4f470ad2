/* Prints a section as the table of `perf report --stdio`. */
#pragma once

#include "report/call_graph.h"

struct section_style {
    struct graph_style graph;
    bool show_samples;
    bool is_faded; /* weights have been through section_fade() */
    double percent_limit;
    const char *separator; /* NULL for aligned columns */
    size_t most_rows;      /* 0 for all */
};

/* The section must be tallied. */
void section_print(const struct report *report, const struct section *section,
                   const struct section_style *style, struct writer *out);
