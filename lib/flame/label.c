#include "flame/label.h"

#include "base/text.h"
#include "profile/symbol_text.h"

#define ELLIPSIS "\xe2\x80\xa6"
enum {
    FEWEST_COLUMNS = 4,
    ELLIPSIS_COLUMNS = 2
};

void label_add_start(struct buffer *out, struct str text, size_t columns)
{
    if (text_fit(text, columns).len == text.len) {
        buffer_add_str(out, text);
    } else if (columns >= FEWEST_COLUMNS) {
        buffer_add_str(out, text_fit(text, columns - ELLIPSIS_COLUMNS));
        buffer_add_text(out, ELLIPSIS);
    }
}

void label_add(struct buffer *out, struct str name, struct str brief, size_t columns)
{
    if (text_fit(name, columns).len == name.len) {
        buffer_add_str(out, name);
        return;
    }
    if (columns < FEWEST_COLUMNS)
        return;
    for (struct str inner; text_fit(brief, columns).len < brief.len &&
                           (inner = symbol_without_first_scope(brief)).len;)
        brief = inner;
    label_add_start(out, brief, columns);
}
