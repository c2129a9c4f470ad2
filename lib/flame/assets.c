#include "flame/assets.h"

#include "base/embed.h"

#ifndef VIEWER_SCRIPT
#define VIEWER_SCRIPT "build/generated/viewer.js"
#endif

EMBED(viewer_script, VIEWER_SCRIPT);
EMBED(viewer_style, "lib/flame/viewer/viewer.css");
