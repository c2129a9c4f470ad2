/*
 * The parts of a folded name that change from one build or run to the next. They are of two sorts.
 *
 * Some tell apart the *versions* of one function: a JIT's tiers, a compiler's clones, the threads
 * of a pool. Without them a name is a *stem*. Others number the functions of a *family*: the
 * lambdas of a method, or the unnamed functions of a binary.
 */
#pragma once

#include "base/buffer.h"

/* Appends "knead" for "knead.isra.0_[i]". The marks _[k] and _[w] stay. */
void name_add_stem(struct buffer *out, struct str name, bool is_thread);
/* Whether it is code that the compiler split off from a function, as "knead.cold" is. */
bool name_is_piece(struct str name);
/* Appends "lambda$main$*" for the stem "lambda$main$0". One with no number stays as it is. */
void name_add_family(struct buffer *out, struct str stem);
/* Whether the numbers of that family are addresses. */
bool name_is_address(struct str family);
