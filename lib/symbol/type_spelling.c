#include "symbol/type_spelling.h"

/* A spelling comes before those that it starts with. */
static const struct builtin {
    const char *mangled, *demangled;
    const char *by_gcc; /* if that differs */
} builtins[] = {
    {"y", "unsigned long long", "long long unsigned int"},
    {"x", "long long", "long long int"},
    {"m", "unsigned long", "long unsigned int"},
    {"l", "long", "long int"},
    {"t", "unsigned short", "short unsigned int"},
    {"s", "short", "short int"},
    {"o", "unsigned __int128", "__int128 unsigned"},
    {"Dn", "decltype(nullptr)", "std::nullptr_t"},
    {"n", "__int128"},
    {"j", "unsigned int"},
    {"i", "int"},
    {"h", "unsigned char"},
    {"a", "signed char"},
    {"c", "char"},
    {"w", "wchar_t"},
    {"Ds", "char16_t"},
    {"Di", "char32_t"},
    {"b", "bool"},
};

static bool opens(char c)
{
    return c == '<' || c == '(' || c == '[' || c == '{';
}

static bool closes(char c)
{
    return c == '>' || c == ')' || c == ']' || c == '}';
}

bool spelling_drop_arguments(struct str *name, struct str *arguments)
{
    /* operator<< <int>, and gcc's name for the destructor of a lambda, ~<lambda> */
    struct str rest = *name;
    if (str_take(&rest, STR("operator")))
        while (str_take(&rest, STR("<")))
            continue;
    const char *open = str_find_char(rest, '<');
    if (!open || !str_ends(rest, STR(">")) || str_ends(rest, STR("<lambda>")))
        return false;
    *arguments = str_trim(str_between(open + 1, str_end(rest) - 1));
    *name = str_trim_right(str_between(name->ptr, open));
    return true;
}

struct str spelling_take_argument(struct str *arguments)
{
    size_t depth = 0, len = 0;
    for (; len < arguments->len && (depth || arguments->ptr[len] != ','); len++) {
        if (opens(arguments->ptr[len]))
            depth++;
        else if (depth && closes(arguments->ptr[len]))
            depth--;
    }
    struct str first = str_head(*arguments, len);
    *arguments = str_skip(*arguments, len + 1);
    return str_trim(first);
}

const char *spelling_mangle_builtin(struct str name)
{
    for (const struct builtin *type = builtins; type < builtins + COUNT_OF(builtins); type++)
        if (str_equal(name, str_from(type->demangled)) ||
            (type->by_gcc && str_equal(name, str_from(type->by_gcc))))
            return type->mangled;
    return NULL;
}

/* Moves a word, or the several that name a built-in type, from `text` to `out`. */
static void move_word(struct buffer *out, struct str *text)
{
    for (const struct builtin *type = builtins; type->by_gcc; type++) {
        struct str rest = *text;
        if (*text->ptr == *type->by_gcc && str_take(&rest, str_from(type->by_gcc)) &&
            (!rest.len || !char_is_word(*rest.ptr))) {
            buffer_add_text(out, type->demangled);
            *text = rest;
            return;
        }
    }
    size_t len = 0;
    while (len < text->len && char_is_word(text->ptr[len]))
        len++;
    buffer_add(out, text->ptr, len);
    *text = str_skip(*text, len);
}

void spelling_add_as_demangled(struct buffer *out, struct str type)
{
    /* A bit for each open bracket, the innermost lowest: whether a "const" waits for its type. */
    uint64_t waiting = 0;
    for (bool at_start = true; type.len;) {
        char c = *type.ptr;
        if (at_start && str_take(&type, STR("const "))) {
            waiting |= 1;
        } else if (str_take(&type, STR("{anonymous}"))) {
            buffer_add_text(out, "(anonymous namespace)");
        } else if (char_is_word(c)) {
            move_word(out, &type);
            at_start = false;
        } else {
            bool ends_type = char_is_one_of(c, ",*&>)") || str_starts(type, STR(" >")) ||
                             str_starts(type, STR(" [")) || str_starts(type, STR(" ("));
            if (ends_type && waiting & 1) {
                buffer_add_text(out, " const");
                waiting--;
                str_take(&type, str_starts(type, STR(" >")) ? STR(" ") : STR(""));
                continue;
            }
            waiting = opens(c) ? waiting << 1 : closes(c) ? waiting >> 1 : waiting;
            at_start = opens(c) || c == ',' || (at_start && c == ' ');
            buffer_add_char(out, c);
            type = str_skip(type, 1);
        }
    }
    if (waiting & 1)
        buffer_add_text(out, " const");
}
