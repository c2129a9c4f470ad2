/* The colours of frames and of the page. A colour is 0xRRGGBB. */
#pragma once

#include "base/str.h"

/* In the order of enum palette. */
#define PALETTE_NAMES                                                                              \
    "hot mem io wakeup chain java js perl red green blue aqua yellow purple orange"

enum palette {
    PALETTE_HOT,
    PALETTE_MEM,
    PALETTE_IO,
    PALETTE_WAKEUP,
    PALETTE_CHAIN,
    PALETTE_JAVA,
    PALETTE_JS,
    PALETTE_PERL,
    PALETTE_RED,
    PALETTE_GREEN,
    PALETTE_BLUE,
    PALETTE_AQUA,
    PALETTE_YELLOW,
    PALETTE_PURPLE,
    PALETTE_ORANGE,
};

/* How a name picks its shade within the palette. */
enum shading {
    SHADING_WHOLE_NAME,
    SHADING_PREFIX, /* names that start alike look alike */
    SHADING_RANDOM,
};

#define COLOUR_ROOT 0xd6d0c8

/* `mark` is the letter of _[k] and the like, or 0. */
uint32_t palette_colour(enum palette palette, enum shading shading, struct str name, char mark);
/* From -1 (most shrunk, blue) to 1 (most grown, red). The viewer has the same scale. */
uint32_t palette_change_colour(double change);

/* Zeroed follows the palette, and the reader's dark mode. */
struct background {
    uint32_t top, bottom;
    bool is_given;
};

/* "yellow", "blue", "green", "grey" or "#rrggbb". */
bool background_parse(struct background *background, struct str text);
struct background background_of_palette(enum palette palette);
bool colour_is_dark(uint32_t colour);
