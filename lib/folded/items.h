/* The items of a comment of folded text: key="value", with \ before a " or \ in the value. */
#pragma once

#include "base/buffer.h"

struct item {
    struct str key;
    struct str value; /* without its quotes, but with its backslashes */
};

/* Takes the first item of `text`. False at the end, or at what is no item. */
bool item_take(struct str *text, struct item *item);
/* Replaces the contents of `out` with the value, less its backslashes. */
void item_unescape(struct item item, struct buffer *out);

static inline bool item_is(struct item item, const char *key)
{
    return str_equal(item.key, str_from(key));
}
