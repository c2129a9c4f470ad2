/* Whether the name that a user typed means a function, and what they may have meant if not. */
#pragma once

#include "base/buffer.h"

/* In rising order. */
enum name_match {
    MATCH_NONE,
    MATCH_UNSCOPED, /* "knead" for "Oven::knead" */
    MATCH_WHOLE,    /* "Oven::knead" for that, "Oven<int>::knead(long)" or "Oven::knead.cold" */
};

enum name_match name_match(struct str wanted, struct str symbol);
/* "knead" for "[.] knead (inlined)", as it is in preport's table. */
struct str name_without_marks(struct str name);
/* Appends it without arguments, template arguments, a version or the suffix of a clone. */
void name_add_plain(struct buffer *out, struct str symbol);
/* Whether `wanted` is a part of that plain name, or a slip of the keys away from it. */
bool name_is_near(struct str wanted, struct str plain);
