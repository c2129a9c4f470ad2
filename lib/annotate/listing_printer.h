/* Prints a listing's two tables: the function's source, and then its instructions. */
#pragma once

#include "annotate/listing.h"
#include "annotate/source_files.h"
#include "base/writer.h"

struct listing_style {
    bool children; /* shares are of the cost with callees, which gets a column */
    bool show_samples;
    double percent_limit;
    const char *separator; /* NULL for aligned columns */
};

/* The part of a cost that shares are taken of. */
static inline double listing_style_weigh(const struct listing_style *style, struct cost cost)
{
    return style->children ? cost.total : cost.self;
}

/* A line that starts with "# ", and is safe for a terminal. */
PRINTF_LIKE(2) void listing_print_comment(struct writer *out, const char *format, ...);
/* `built_ns` is as for source_files_line(). */
void listing_print(const struct listing *listing, const struct listing_style *style,
                   struct source_files *sources, uint64_t built_ns, struct writer *out);
