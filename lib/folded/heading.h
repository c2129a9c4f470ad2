/*
 * The optional comment line of folded text, which says what the weights measure:
 *
 *     # pflame command="./app 20" event="cpu-clock" period="1003009" unit="ns"
 */
#pragma once

#include "base/buffer.h"
#include "profile/measure.h"

/* Prints nothing when the measure is unknown. */
void heading_print(struct buffer *out, const struct measure *measure);
/* False if the line is no heading. Otherwise the caller releases the measure. */
bool heading_parse(struct str line, struct measure *measure);
