/* Tells, from its first bytes, an input that is not the text a filter was expecting. */
#pragma once

#include "base/input.h"

/* Enough pending bytes for the functions below. */
#define SNIFF_SIZE 8

bool sniff_is_recording(struct str start);

/*
 * Readies an input for a text parser: passes over a UTF-8 byte-order mark, and refuses recordings,
 * compressed files and UTF-16, naming the command that deals with them.
 */
MUST_CHECK bool sniff_expect_text(struct input *input, struct error *error);

#define BYTE_ORDER_MARK STR("\xef\xbb\xbf")
