/* How a flame graph is to look. Strings are the user's bytes, and are NULL when not given. */
#pragma once

#include "flame/palette.h"
#include "profile/weight.h"

#define FLAME_FRAME_LIMIT 2000000

struct flame_options {
    const char *title, *subtitle, *notes;
    const char *count_name, *name_type;
    const char *font;
    const char *encoding; /* of the input and these strings; NULL for UTF-8 */
    const char *attribute_file;
    const char *palette_file; /* keeps each name's colour from run to run */

    double width, row_height;
    double font_size, font_width; /* the second as a fraction of the first */
    double min_width;
    bool min_width_is_percent, min_width_is_given;
    size_t frame_limit;

    weight_t total; /* what 100% is; 0 for the sum of the input */
    double factor;

    enum palette palette;
    bool palette_is_given; /* otherwise it follows what was measured */
    enum shading shading;
    struct background background;
    bool inverted, negate;
    bool chart; /* time goes from left to right */
    bool embeds_source;
    bool reversed; /* the tree's children are callers */
    const struct notices *notices;
};

#define FLAME_DEFAULTS                                                                             \
    {                                                                                              \
        .width = 1200, .row_height = 16, .font_size = 12, .font_width = 0.59, .min_width = 0.1,    \
        .frame_limit = FLAME_FRAME_LIMIT, .factor = 1,                                             \
    }
