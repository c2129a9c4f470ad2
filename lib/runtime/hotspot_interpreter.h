/* The frames of HotSpot's interpreter, which are linked by the frame pointer. */
#pragma once

#include "runtime/hotspot_sites.h"

/* Gives the frame in hand its rule and its method. */
void hotspot_read_interpreted(struct hotspot *jvm, enum hotspot_role role);
