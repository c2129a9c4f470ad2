#include "flame/attributes.h"

#include "base/file.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <strings.h>

struct line_state {
    const struct xml *xml;
    struct buffer markup, title;
    unsigned seen; /* a bit for each of `allowed`, since XML forbids repeats */
    bool is_link;
    struct str refused;
};

enum {
    KEY_HREF,
    KEY_TARGET
};
static const char *const allowed[] = {"href",         "target",      "id",           "class",
                                      "style",        "opacity",     "fill-opacity", "stroke",
                                      "stroke-width", "font-weight", "font-style",   "cursor"};

/* With no scheme it is relative. Browsers ignore blanks and case when they look for one. */
static bool is_safe_url(struct str url)
{
    static const char *const schemes[] = {"http", "https", "file", "mailto", "ftp"};
    size_t len = 0;
    while (len < url.len && !char_is_one_of(url.ptr[len], ":/?#"))
        len++;
    if (len == url.len || url.ptr[len] != ':')
        return true;
    for (size_t i = 0; i < COUNT_OF(schemes); i++)
        if (strlen(schemes[i]) == len && strncasecmp(url.ptr, schemes[i], len) == 0)
            return true;
    return false;
}

/* Without parentheses and escapes, CSS cannot name a URL. */
static bool is_plain(struct str value)
{
    for (size_t i = 0; i < value.len; i++)
        if (char_is_one_of(value.ptr[i], "(\\@"))
            return false;
    return true;
}

static void take_pair(struct line_state *state, struct str key, struct str value)
{
    SCOPED_BUFFER(text);
    xml_decode(state->xml, &text, value);
    str_take(&key, STR("xlink:"));
    size_t index = 0;
    while (index < COUNT_OF(allowed) && !str_equal(key, str_from(allowed[index])))
        index++;
    if (index == COUNT_OF(allowed) || state->seen >> index & 1 ||
        !(index == KEY_HREF ? is_safe_url : is_plain)(buffer_str(&text))) {
        state->refused = key;
        return;
    }
    state->seen |= 1U << index;
    state->is_link |= index == KEY_HREF;
    xml_add_attribute(state->xml, &state->markup, index == KEY_HREF ? "xlink:href" : allowed[index],
                      buffer_str(&text));
}

/* g_extra and a_extra hold markup: style="opacity:.5" class="hot" */
static void take_markup(struct line_state *state, struct str markup)
{
    while ((markup = str_trim(markup)).len) {
        struct str key = str_trim(str_take_until(&markup, '='));
        char end = ' ';
        if (markup.len && char_is_one_of(markup.ptr[0], "\"'")) {
            end = markup.ptr[0];
            markup = str_skip(markup, 1);
        }
        take_pair(state, key, str_take_until(&markup, end));
    }
}

static void take_line(struct line_state *state, struct str pairs)
{
    while (pairs.len) {
        struct str value = str_take_until(&pairs, '\t');
        struct str key = str_take_until(&value, '=');
        if (str_equal(key, STR("title")))
            xml_decode(state->xml, &state->title, value);
        else if (str_equal(key, STR("g_extra")) || str_equal(key, STR("a_extra")))
            take_markup(state, value);
        else if (key.len)
            take_pair(state, key, value);
    }
    if (state->is_link && !(state->seen >> KEY_TARGET & 1))
        take_pair(state, STR("target"), STR("_top"));
}

bool attributes_load(struct attributes *attributes, const char *path, const struct xml *xml,
                     const struct notices *notices, struct error *error)
{
    SCOPED_BUFFER(text);
    if (!file_read(AT_FDCWD, &text, "%s", path))
        return fail_errno(error, errno, "%s: cannot read", path);
    struct str rest = buffer_str(&text);
    str_take(&rest, BYTE_ORDER_MARK);
    for (size_t number = 1; rest.len; number++) {
        struct str line = str_trim_right(str_take_until(&rest, '\n'));
        if (!line.len)
            continue;
        if (!str_find_char(line, '\t'))
            return fail(error, "%s:%zu: expected a name, a tab, then key=value pairs between tabs",
                        path, number);
        uint32_t id = intern(&attributes->names, str_take_until(&line, '\t'));
        struct line_state state = {.xml = xml};
        take_line(&state, line);
        if (state.refused.ptr)
            notice(notices,
                   "%s:%zu: left out '%.*s', which is repeated, unknown, or could run or load "
                   "something",
                   path, number, STR_ARG(state.refused));
        array_extend_zeroed(&attributes->all, (size_t)id + 1);
        attributes->all.items[id] = (struct name_attributes){
            arena_copy(&attributes->arena, buffer_str(&state.markup)),
            arena_copy(&attributes->arena, buffer_str(&state.title)), state.is_link};
        buffer_deinit(&state.markup);
        buffer_deinit(&state.title);
    }
    return true;
}

const struct name_attributes *attributes_find(const struct attributes *attributes, struct str name)
{
    uint32_t id = attributes->all.count ? interner_find(&attributes->names, name) : INTERN_ABSENT;
    return id == INTERN_ABSENT ? NULL : &attributes->all.items[id];
}

void attributes_deinit(struct attributes *attributes)
{
    interner_deinit(&attributes->names);
    array_deinit(&attributes->all);
    arena_deinit(&attributes->arena);
}
