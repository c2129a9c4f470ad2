#include "folded/items.h"

bool item_take(struct str *text, struct item *item)
{
    struct str rest = *text;
    item->key = str_trim(str_take_until(&rest, '='));
    if (!str_take(&rest, STR("\"")))
        return false;
    size_t len = 0;
    while (len < rest.len && rest.ptr[len] != '"')
        len += rest.ptr[len] == '\\' ? 2 : 1;
    if (len >= rest.len)
        return false;
    item->value = str_head(rest, len);
    *text = str_skip(rest, len + 1);
    return true;
}

void item_unescape(struct item item, struct buffer *out)
{
    out->len = 0;
    for (size_t i = 0; i < item.value.len; i++) {
        i += item.value.ptr[i] == '\\';
        buffer_add_char(out, item.value.ptr[i]);
    }
}
