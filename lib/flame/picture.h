/* The picture that shows where scripts do not run. */
#pragma once

#include "flame/layout.h"

void picture_draw(const struct layout *layout, const struct graph *graph, struct writer *out);
