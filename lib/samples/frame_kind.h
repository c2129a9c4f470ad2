/*
 * Text does not say what kind a frame is, so the parsers of text tell it from the frame's object,
 * address and name. Nothing else may: all other code reads `frame.kind`.
 */
#pragma once

#include "samples/sample.h"

static inline bool address_is_in_kernel(uint64_t address)
{
    return address >= UINT64_C(0xff00000000000000);
}

/* Sets `kind`; or `host_kind`, if the text has marked the frame as FRAME_INLINED. */
void frame_infer_kind(struct frame *frame);
/* The same, but quicker when a frame whose kind is known has the same object, as is usual. */
void frame_infer_kind_beside(struct frame *frame, const struct frame *neighbour);
