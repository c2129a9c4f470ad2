/* Shortens a command line to the few words that tell its process from others. */
#pragma once

#include "base/buffer.h"

enum {
    TITLE_SIZE = 80
};

/*
 * Words with single spaces between them, the program first. They are printable, and have no other
 * blank, semicolon or brace. Empty if unknown.
 */
struct title {
    char text[TITLE_SIZE];
};

/* `line` is as in /proc: words that each end with a NUL, or the text that a process put there. */
struct title command_line_shorten(struct str line);
