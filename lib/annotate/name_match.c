#include "annotate/name_match.h"

#include "profile/symbol_text.h"

#include <ctype.h>
#include <sys/param.h>

#define SCOPE_ENDS ":./#\\ *~^+'" /* the last five precede names in V8's perf map */

enum {
    LETTERS_FOR_EACH_SLIP = 4,
    MOST_SLIPS = 2,
    SHORTEST_PART = 3,
    LONGEST_COMPARED = 80
};

/* `rest` follows a dot. Go's dots are scopes, so not every one starts a suffix. */
static bool is_clone_suffix(struct str rest)
{
    static const char *const words[] = {"cold",     "part",       "isra",   "constprop", "llvm",
                                        "lto_priv", "localalias", "__uniq", "abi0"};
    struct str word = str_take_until(&rest, '.');
    uint64_t number;
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (str_equal(word, str_from(words[i])))
            return true;
    return str_to_decimal(word, &number);
}

/* "knead" for "knead.isra.0", "knead@@OVEN_2" and "knead(int) [clone .cold]"; not "knead@plt". */
static struct str without_suffix(struct str name)
{
    if (str_starts(name, STR("[")))
        return name;
    for (size_t at = 1; at < name.len; at++) {
        struct str rest = str_skip(name, at);
        if (str_starts(rest, STR(" [clone ")) ||
            (rest.ptr[0] == '@' && !str_equal(rest, STR("@plt"))) ||
            (str_take(&rest, STR(".")) && is_clone_suffix(rest)))
            return str_head(name, at);
    }
    return name;
}

/* Also without Rust's final "::<T>", and Go's type arguments and gcc's ABI tags, in [...]. */
static void add_without_templates(struct buffer *out, struct str name)
{
    const char *generics = str_ends(name, STR(">")) ? str_find(name, STR("::<")) : NULL;
    SCOPED_BUFFER(text);
    symbol_add_without_templates(&text, generics ? str_between(name.ptr, generics) : name);
    size_t depth = 0;
    for (size_t at = 0; at < text.len; at++) {
        struct str rest = str_skip(buffer_str(&text), at);
        bool opens_arguments =
            at && char_is_word(text.bytes[at - 1]) && !str_starts(rest, STR("[]"));
        depth += rest.ptr[0] == '[' && (depth || opens_arguments);
        if (!depth)
            buffer_add_char(out, rest.ptr[0]);
        depth -= depth && rest.ptr[0] == ']';
    }
}

/* "JS:*knead" for the "JS:*knead /srv/oven.js:1:13" of V8's perf map. */
static struct str without_script_place(struct str name)
{
    struct str function = name, place = str_drop_word(&function);
    const char *colon = str_find_last(place, ':');
    uint64_t number;
    bool is_place = colon && str_to_decimal(str_between(colon + 1, str_end(place)), &number);
    return is_place && function.len ? str_trim_right(function) : name;
}

void name_add_plain(struct buffer *out, struct str symbol)
{
    symbol = without_script_place(symbol);
    add_without_templates(out, without_suffix(symbol_without_arguments(symbol)));
}

static enum name_match match_spelling(struct str wanted, struct str name)
{
    if (!str_drop(&name, wanted))
        return MATCH_NONE;
    if (!name.len)
        return MATCH_WHOLE;
    bool is_destructor = str_ends(name, STR("::~"));
    return char_is_one_of(name.ptr[name.len - 1], SCOPE_ENDS) && !is_destructor ? MATCH_UNSCOPED
                                                                                : MATCH_NONE;
}

enum name_match name_match(struct str wanted, struct str symbol)
{
    if (str_equal(wanted, symbol))
        return MATCH_WHOLE;
    SCOPED_BUFFER(plain);
    SCOPED_BUFFER(with_arguments);
    name_add_plain(&plain, symbol);
    add_without_templates(&with_arguments, without_suffix(symbol));
    const struct str spellings[] = {without_suffix(symbol),
                                    without_suffix(symbol_without_arguments(symbol)),
                                    buffer_str(&with_arguments), buffer_str(&plain)};
    enum name_match best = MATCH_NONE;
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        best = MAX(best, match_spelling(wanted, spellings[i]));
    return best;
}

struct str name_without_marks(struct str name)
{
    name = str_trim(name);
    if (!str_take(&name, STR("[.] ")))
        str_take(&name, STR("[k] "));
    str_drop(&name, STR(" (inlined)"));
    return name;
}

static struct str last_word_of(struct str name)
{
    size_t start = name.len;
    while (start && !char_is_one_of(name.ptr[start - 1], SCOPE_ENDS))
        start--;
    return str_head(str_skip(name, start), LONGEST_COMPARED);
}

/* The fewest letters to add, drop or change, whatever their case, for `part` to be in `text`. */
static size_t slips_to_find(struct str part, struct str text)
{
    size_t slips[LONGEST_COMPARED + 1];
    for (size_t i = 0; i <= part.len; i++)
        slips[i] = i;
    size_t fewest = part.len;
    for (size_t at = 0; at < text.len; at++) {
        size_t diagonal = 0;
        for (size_t i = 1; i <= part.len; i++) {
            bool differs = tolower((uint8_t)part.ptr[i - 1]) != tolower((uint8_t)text.ptr[at]);
            size_t least = MIN(diagonal + differs, MIN(slips[i], slips[i - 1]) + 1);
            diagonal = slips[i];
            slips[i] = least;
        }
        fewest = MIN(fewest, slips[part.len]);
    }
    return fewest;
}

static bool differ_by_a_swap(struct str a, struct str b)
{
    size_t at = 0;
    while (at < a.len && at < b.len && a.ptr[at] == b.ptr[at])
        at++;
    return a.len == b.len && at + 1 < a.len && a.ptr[at] == b.ptr[at + 1] &&
           a.ptr[at + 1] == b.ptr[at] && str_equal(str_skip(a, at + 2), str_skip(b, at + 2));
}

bool name_is_near(struct str wanted, struct str plain)
{
    SCOPED_BUFFER(text);
    name_add_plain(&text, wanted);
    struct str word = last_word_of(buffer_str(&text));
    if (word.len < SHORTEST_PART)
        return str_equal(word, last_word_of(plain));
    size_t allowed = MIN(word.len / LETTERS_FOR_EACH_SLIP, MOST_SLIPS);
    return slips_to_find(word, plain) <= allowed || differ_by_a_swap(word, last_word_of(plain));
}
