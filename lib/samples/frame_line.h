/* The grammar of the lines of samples text that describe a frame. Results point into the line. */
#pragma once

#include "samples/sample.h"

/* Of the kinds, a line states only FRAME_INLINED. frame_infer_kind() tells the others. */
bool frame_line_parse(struct str line, struct frame *frame);

/* Whether it has the shape of what `-F +srcline` prints after a frame. */
bool frame_line_is_srcline(struct str line);
void frame_line_set_srcline(struct frame *frame, struct str line);
