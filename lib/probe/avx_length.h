/*
 * The lengths of x86 instructions in the VEX and EVEX encodings. None of them jumps, so no more is
 * needed of them, and Capstone 4 does not know all that libc and -march=native use.
 */
#pragma once

#include "base/str.h"

#define PREFIX_EVEX 0x62

/* 0 if `code` does not start with a whole one. */
size_t avx_length(struct str code);
