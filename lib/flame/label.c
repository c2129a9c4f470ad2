#include "flame/label.h"

#include "base/text.h"
#include "profile/symbol_text.h"

#define ELLIPSIS "\xe2\x80\xa6"
enum {
    FEWEST_COLUMNS = 4,
    ELLIPSIS_COLUMNS = 2
};

struct label label_make(struct str text, struct arena *arena)
{
    SCOPED_BUFFER(brief);
    struct script_name script;
    struct label label = {text, text, symbol_split_script_name(text, &script)};
    if (label.is_script) {
        /* Every file has a "<module>" or a "{main}", so there the file says more. */
        label.is_method = !char_is_one_of(script.function.ptr[0], "<{");
        buffer_add_str(&brief, label.is_method ? script.function : script.file);
        buffer_add_str(&brief, script.line);
    } else if (symbol_without_java_types(text).len) {
        label.is_method = true;
        label.brief = symbol_without_java_types(text);
    } else if (str_find_char(text, '<')) {
        symbol_add_without_templates(&brief, text);
    }
    if (brief.len)
        label.brief = arena_copy(arena, buffer_str(&brief));
    return label;
}

struct str label_without_first_scope(const struct label *label, struct str rest)
{
    struct str inner = label->is_method ? symbol_without_first_script_scope(rest)
                                        : symbol_without_first_scope(rest);
    return symbol_is_only_closures(inner) ? STR("") : inner;
}

void label_add_start(struct buffer *out, struct str text, size_t columns)
{
    if (text_fit(text, columns).len == text.len) {
        buffer_add_str(out, text);
    } else if (columns >= FEWEST_COLUMNS) {
        buffer_add_str(out, text_fit(text, columns - ELLIPSIS_COLUMNS));
        buffer_add_text(out, ELLIPSIS);
    }
}

void label_add(struct buffer *out, const struct label *label, size_t columns)
{
    struct str brief = label->brief;
    if (text_fit(label->text, columns).len == label->text.len) {
        buffer_add_str(out, label->text);
        return;
    }
    if (columns < FEWEST_COLUMNS)
        return;
    for (struct str inner; text_fit(brief, columns).len < brief.len &&
                           (inner = label_without_first_scope(label, brief)).len;)
        brief = inner;
    label_add_start(out, brief, columns);
}
