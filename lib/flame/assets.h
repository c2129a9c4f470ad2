/* The viewer's files, embedded at build time. */
#pragma once

extern const char viewer_script[];
extern const char viewer_style[];
