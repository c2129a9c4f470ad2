/*
 * The grammar of a sample's first line:
 *
 *     [COMM] [[PID/]TID] [[CPU]] [TIME:] [PERIOD] [EVENT:] [TRACE] [FRAME]
 *
 * Any field may be missing and COMM may hold anything, so a line is parsed outward from an anchor.
 * An input has one anchor throughout. That keeps a shell prompt from passing for a sample, and lets
 * each line be judged alone, which is why blocks can be parsed in any order.
 */
#pragma once

#include "samples/sample.h"

enum anchor {
    ANCHOR_TIME,
    ANCHOR_EVENT,
    ANCHOR_NONE, /* any line is a header, if it stands where a sample must start */
};

bool header_line_is_comment(struct str line);

/* The best anchor that a line of `text` has. */
enum anchor header_line_find_anchor(struct str text);

/*
 * Sets the members of `sample` that the line holds, and `fields`. They point into the line, as does
 * `frame_text`: the frame that ends a sample with no call chain, or empty.
 */
bool header_line_parse(struct str line, enum anchor anchor, struct sample *sample,
                       struct str *frame_text);
