/* With prec --argv a thread's name ends in the title of its process: "cc1plus{src/mix.cc}". */
#pragma once

#include "base/buffer.h"

/*
 * Appends the name. `title` is words with no braces in them, the program first. Those that only
 * repeat `comm` are left out, and the braces too if that is all.
 */
void thread_name_add(struct buffer *out, struct str comm, struct str title);
/* The part that the thread itself has. */
struct str thread_name_without_title(struct str name);
