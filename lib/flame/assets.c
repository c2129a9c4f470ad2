#include "flame/assets.h"

#ifndef VIEWER_SCRIPT
#define VIEWER_SCRIPT "build/generated/viewer.js"
#endif

#define EMBED(name, path)                                                                          \
    __asm__(".pushsection .rodata\n"                                                               \
            ".globl " #name "\n"                                                                   \
            ".hidden " #name "\n" #name ":\n"                                                      \
            ".incbin \"" path "\"\n"                                                               \
            ".byte 0\n"                                                                            \
            ".popsection")

EMBED(viewer_script, VIEWER_SCRIPT);
EMBED(viewer_style, "lib/flame/viewer/viewer.css");
