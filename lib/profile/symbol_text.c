#include "profile/symbol_text.h"

#include "base/scan.h"

/* The length of "operator<<" and the like, whose punctuation brackets nothing; or 0. */
static size_t operator_length(struct str text, size_t at)
{
    static const char *const signs[] = {"()", "[]", "<=>", "<<=", ">>=", "->*", "->",
                                        "<<", ">>", "<=",  ">=",  "<",   ">"};
    struct str rest = str_skip(text, at);
    if (!str_take(&rest, STR("operator")) || (at > 0 && char_is_word(text.ptr[at - 1])))
        return 0;
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (str_take(&rest, str_from(signs[i])))
            return text.len - at - rest.len;
    return 0;
}

/* The index after the bracket that closes the one at `open`, or 0 if none does. */
static size_t skip_group(struct str text, size_t open)
{
    /* Inside parentheses, < and > may be comparisons: Tray<(1>2)>. */
    size_t parentheses = 0;
    size_t others = 0;
    for (size_t at = open; at < text.len; at++) {
        char c = text.ptr[at];
        size_t operator_len = c == 'o' ? operator_length(text, at) : 0;
        if (operator_len)
            at += operator_len - 1;
        else if (c == '(')
            parentheses++;
        else if (c == ')' && parentheses)
            parentheses--;
        else if (parentheses)
            continue;
        else if (c == '<' || c == '[' || c == '{')
            others++;
        else if (c == ']' || c == '}' || (c == '>' && text.ptr[at - 1] != '-'))
            others--;
        if (!parentheses && !others)
            return at + 1;
    }
    return 0;
}

/* The index after the operator name, bracketed group or single character at `at`. */
static size_t skip_token(struct str text, size_t at)
{
    char c = text.ptr[at];
    if (c == 'o' && operator_length(text, at))
        return at + operator_length(text, at);
    if (c != '(' && c != '<' && c != '[' && c != '{')
        return at + 1;
    size_t end = skip_group(text, at);
    return end ? end : text.len;
}

/* Whether the parentheses from `open` to `end` are part of the name. */
static bool is_part_of_name(struct str symbol, size_t open, size_t end)
{
    struct str before = str_head(symbol, open);
    struct str after = str_skip(symbol, end);
    /* plan(int) const::{lambda()#1} names the function that encloses this one. */
    while (str_take(&after, STR(" const")) || str_take(&after, STR(" volatile")) ||
           str_take(&after, STR(" &&")) || str_take(&after, STR(" &")))
        continue;
    bool go_receiver = str_ends(before, STR(".")) && str_starts(after, STR("."));
    return open == 0 || go_receiver || str_starts(after, STR("::")) ||
           str_ends(before, STR("decltype "));
}

struct str symbol_without_arguments(struct str symbol)
{
    if (!str_find_char(symbol, '('))
        return symbol;
    for (size_t at = 0, next; at < symbol.len; at = next) {
        next = skip_token(symbol, at);
        if (symbol.ptr[at] == '(' && !is_part_of_name(symbol, at, next))
            return str_trim_right(str_head(symbol, at));
    }
    return symbol;
}

void symbol_add_without_templates(struct buffer *out, struct str symbol)
{
    for (size_t at = 0, next; at < symbol.len; at = next) {
        next = skip_token(symbol, at);
        struct str before = str_head(symbol, at);
        /* Rust's <T as Trait>::run and Java's Oven.<init> follow no name, and stay. */
        bool follows_name = at > 0 && (char_is_word(symbol.ptr[at - 1]) ||
                                       char_is_one_of(symbol.ptr[at - 1], ")]=+-*/%&|^!"));
        if (symbol.ptr[at] == '<' && str_ends(before, STR("< "))) {
            out->len--; /* operator<< <char> */
        } else if (symbol.ptr[at] != '<') {
            buffer_add(out, symbol.ptr + at, next - at);
        } else if (!follows_name) {
            buffer_add_char(out, '<');
            next = at + 1;
        }
    }
}

/* "main.(*Oven).knead" or "main.knead.func1" */
static bool is_go_method_or_closure(struct str symbol)
{
    const char *func = str_find(symbol, STR(".func"));
    const char *number = func ? func + strlen(".func") : str_end(symbol);
    return str_find(symbol, STR("(*")) || (number < str_end(symbol) && char_is_digit(*number));
}

struct str symbol_without_first_scope(struct str symbol)
{
    /* Where there is a "::", dots are not scopes. Nor are they in "knead.cold" or "libc.so.6". */
    bool is_path = !str_find(symbol, STR("::")) && !str_find_char(symbol, ' ');
    for (size_t at = 0; at < symbol.len; at = skip_token(symbol, at)) {
        struct str rest = str_skip(symbol, at);
        if (str_take(&rest, STR(":::")) || str_take(&rest, STR("::")) ||
            (is_path && str_take(&rest, STR("/"))) || str_take(&rest, STR(":.")))
            return rest;
        if (is_path && rest.ptr[0] == '.' && is_go_method_or_closure(symbol))
            return str_skip(rest, 1);
        /* java.util.HashMap.get */
        if (is_path && str_take(&rest, STR(".")) && rest.len && !char_is_digit(rest.ptr[0]) &&
            str_find_char(rest, '.') && !char_is_digit(rest.ptr[rest.len - 1]))
            return rest;
    }
    return STR("");
}

static bool take_closure_name(struct str *symbol)
{
    static const char *const bracketed[] = {"{",         "<lambda",    "<locals>",   "<anonymous>",
                                            "<genexpr>", "<listcomp>", "<dictcomp>", "<setcomp>"};
    static const char *const numbered[] = {"$_", "func", "gowrap", "deferwrap", ""};
    for (size_t i = 0; i < COUNT_OF(bracketed); i++) {
        if (str_starts(*symbol, str_from(bracketed[i]))) {
            *symbol = str_skip(*symbol, skip_token(*symbol, 0));
            return true;
        }
    }
    for (size_t i = 0; i < COUNT_OF(numbered); i++) {
        struct str rest = *symbol;
        uint64_t number;
        if (str_take(&rest, str_from(numbered[i])) && str_take_decimal(&rest, &number)) {
            *symbol = rest;
            return true;
        }
    }
    return str_take(symbol, STR("operator()")) || str_take(symbol, STR("_FUN")) ||
           str_take(symbol, STR("__invoke"));
}

bool symbol_is_only_closures(struct str symbol)
{
    while (take_closure_name(&symbol))
        if (!str_take(&symbol, STR("::")) && !str_take(&symbol, STR(".")))
            return !symbol.len || char_is_one_of(symbol.ptr[0], " (<:");
    return false;
}

static bool is_made_of_words_and(struct str text, const char *others)
{
    for (size_t i = 0; i < text.len; i++)
        if (!char_is_word(text.ptr[i]) && !char_is_one_of(text.ptr[i], others))
            return false;
    return text.len;
}

struct str symbol_without_java_types(struct str symbol)
{
    struct str result = scan_take_until(&symbol, ' '), method = scan_take_until(&symbol, '(');
    bool is_java = is_made_of_words_and(result, "$.[]") && is_made_of_words_and(method, "$./<>") &&
                   char_is_word(method.ptr[0]) && str_find_char(method, '.');
    return is_java ? method : STR("");
}

/* "oven.py", "oven.py:12", "<string>" or "node:fs", but no list of C++ arguments. */
static bool is_script_file(struct str file)
{
    const char *dot = str_find_last(file, '.');
    return str_starts(file, STR("<")) || str_starts(file, STR("node:")) ||
           (dot && dot + 1 < str_end(file) && char_is_word(dot[1]) && !str_find_char(file, '('));
}

bool symbol_split_script_name(struct str symbol, struct script_name *name)
{
    const char *close =
        str_ends(symbol, STR(")")) ? str_end(symbol) - 1 : str_find(symbol, STR("):"));
    const char *open = close ? str_find_last(str_between(symbol.ptr, close), '(') : NULL;
    if (!open)
        return false;
    struct str after = str_between(close + 1, str_end(symbol));
    const char *colon = str_find_last(after, ':');
    *name = (struct script_name){str_between(symbol.ptr, open), str_between(open + 1, close),
                                 colon ? str_between(colon, str_end(after)) : STR("")};
    return str_drop(&name->function, STR(" ")) && name->function.len && is_script_file(name->file);
}

struct str symbol_without_first_script_scope(struct str function)
{
    for (size_t at = 0; at < function.len; at = skip_token(function, at)) {
        struct str rest = str_skip(function, at);
        if (str_take(&rest, STR("::")))
            return rest;
        if (char_is_one_of(rest.ptr[0], ".#\\"))
            return str_skip(rest, 1);
    }
    return STR("");
}

struct str symbol_take_inlining_host(struct str *symbol)
{
    struct str whole = *symbol;
    bool has_arrow = str_find(whole, STR("->"));
    for (size_t at = 0; has_arrow && at < whole.len; at = skip_token(whole, at)) {
        *symbol = str_skip(whole, at);
        if (at > 0 && whole.ptr[at - 1] != ' ' && str_take(symbol, STR("->")))
            return str_head(whole, at);
    }
    *symbol = STR("");
    return whole;
}

/* The length of the suffix that `text` starts with, if it is one that a build makes up; or 0. */
static size_t build_suffix_length(struct str text)
{
    static const char decimal[] = "0123456789", hex[] = "0123456789abcdefABCDEF";
    static const struct {
        const char *start, *digits;
        size_t count; /* of digits; 0 for any */
    } kinds[] = {
        {".llvm.", decimal},     /* ThinLTO: a hash of the module */
        {".llvm.", hex, 8},      /* the same, from an old LLVM */
        {".content.", decimal},  /* a hash of the function's code */
        {".__uniq.", decimal},   /* -funique-internal-linkage-names: a hash of the source's path */
        {".lto_priv.", decimal}, /* gcc's LTO: counts the static functions of that name */
        {".", hex, 32},          /* LLVM's module id, with control flow integrity */
        {"$", hex, 32},          /* the same, from an old LLVM */
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        struct str rest = text;
        if (!str_take(&rest, str_from(kinds[i].start)))
            continue;
        size_t count = 0;
        while (count < rest.len && char_is_one_of(rest.ptr[count], kinds[i].digits))
            count++;
        rest = str_skip(rest, count);
        if (count && (count == kinds[i].count || !kinds[i].count) &&
            (!rest.len || char_is_one_of(rest.ptr[0], ".$@]")))
            return text.len - rest.len;
    }
    return 0;
}

/* The same for the demangler's way to show one: " [clone .llvm.1009]". */
static size_t clone_note_length(struct str text)
{
    struct str rest = text;
    uint64_t number;
    if (!str_take(&rest, STR(" [clone ")))
        return 0;
    size_t suffix_len = build_suffix_length(rest);
    rest = str_skip(rest, suffix_len);
    if (!suffix_len && !(str_take(&rest, STR(".")) && str_take_decimal(&rest, &number)))
        return 0;
    return str_take(&rest, STR("]")) ? text.len - rest.len : 0;
}

void symbol_remove_build_suffixes(struct buffer *out, size_t start)
{
    struct str rest = str_skip(buffer_str(out), start);
    if (!str_find_char(rest, '.') && !str_find_char(rest, '$'))
        return;
    out->len = start;
    while (rest.len) {
        char c = rest.ptr[0];
        size_t len = out->len == start      ? 0
                     : c == ' '             ? clone_note_length(rest)
                     : c == '.' || c == '$' ? build_suffix_length(rest)
                                            : 0;
        if (!len)
            out->bytes[out->len++] = c;
        rest = str_skip(rest, len ? len : 1);
    }
}

struct str symbol_without_serial_number(struct str symbol)
{
    struct str number = symbol;
    struct str name = str_take_until(&number, '.');
    uint64_t value;
    if (!name.len || char_is_digit(name.ptr[0]) || !str_to_decimal(number, &value))
        return symbol;
    for (size_t i = 0; i < name.len; i++)
        if (!char_is_word(name.ptr[i]))
            return symbol;
    return name;
}
