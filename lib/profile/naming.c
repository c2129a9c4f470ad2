#include "profile/naming.h"

#include "base/text.h"
#include "profile/symbol_text.h"
#include "samples/srcline.h"
#include "samples/thread_name.h"

/* Rewrites what was appended since `start`: a semicolon would split the frame in two. */
static void remove_quotes_and_semicolons(struct buffer *out, size_t start)
{
    struct str text = str_skip(buffer_str(out), start);
    if (!str_find_char(text, ';') && !str_find_char(text, '"') && !str_find_char(text, '\''))
        return;
    out->len = start;
    for (size_t i = 0; i < text.len; i++)
        if (text.ptr[i] != '"' && text.ptr[i] != '\'')
            out->bytes[out->len++] = (char)(text.ptr[i] == ';' ? ':' : text.ptr[i]);
}

static bool has_known_object(const struct frame *frame)
{
    return frame->object.len && !str_equal(frame->object, STR(NAME_UNKNOWN));
}

static void add_unnamed(struct buffer *out, const struct naming *naming, const struct frame *frame)
{
    bool has_file = has_known_object(frame) && frame->kind != FRAME_INTERPRETED;
    buffer_add_char(out, '[');
    buffer_add_str(out, has_file ? str_basename(frame->object) : STR("unknown"));
    if (naming->addresses) {
        buffer_add_str(out, STR(" <"));
        buffer_add_hex(out, frame->address, 0);
        buffer_add_char(out, '>');
    }
    buffer_add_char(out, ']');
}

static void add_function(struct buffer *out, const struct naming *naming, struct str symbol,
                         bool in_java)
{
    size_t start = out->len;
    if (!naming->signatures)
        symbol = symbol_without_arguments(symbol);
    /* Lorg/example/Oven;.bake */
    if (in_java && str_find_char(symbol, '/'))
        str_take(&symbol, STR("L"));
    if (naming->no_templates)
        symbol_add_without_templates(out, symbol);
    else
        buffer_add_str(out, symbol);
    symbol_remove_build_suffixes(out, start);
}

static void add_mark(struct buffer *out, struct str mark)
{
    if (!str_ends(buffer_str(out), mark))
        buffer_add_str(out, mark);
}

/* An address in place of a line, as in "libc.so.6[2724a]", would keep samples apart for nothing. */
static void add_srcline(struct buffer *out, struct str srcline)
{
    while (str_ends(srcline, STR("]")) && str_find_last(srcline, '['))
        srcline = str_between(srcline.ptr, str_find_last(srcline, '['));
    if (srcline.len) {
        buffer_add_char(out, ':');
        buffer_add_str(out, srcline);
    }
}

/* Drops a final :PATH:LINE, whose path has a slash and no colon, and returns PATH:LINE. */
static struct str drop_line(struct str *name)
{
    struct str before;
    uint64_t line;
    if (str_drop(name, STR(":" SRCLINE_UNKNOWN)) || !srcline_split(*name, &before, &line))
        return STR("");
    const char *colon = str_find_last(before, ':');
    if (!colon || !str_find_char(str_between(colon, str_end(before)), '/'))
        return STR("");
    struct str srcline = str_between(colon + 1, str_end(*name));
    *name = str_between(name->ptr, colon);
    return srcline;
}

/* The reverse, for the name that was appended since `start`. */
static void add_line(struct buffer *out, size_t start, struct str srcline)
{
    struct str path;
    uint64_t line;
    if (!srcline_split(srcline, &path, &line)) {
        /* LuaJIT's "TRACE_1::/srv/app.lua:12" is all name. */
        struct str name = str_skip(buffer_str(out), start);
        drop_line(&name);
        buffer_add_text(out, start + name.len < out->len ? ":" SRCLINE_UNKNOWN : "");
        return;
    }
    buffer_add_text(out, str_find_char(path, '/') ? ":" : ":./");
    for (size_t i = 0; i < path.len; i++) {
        if (char_is_one_of(path.ptr[i], ":;"))
            text_add_escape(out, path.ptr[i]);
        else
            buffer_add_char(out, path.ptr[i]);
    }
    buffer_printf(out, ":%ju", (uintmax_t)line);
}

void naming_add_frame(struct buffer *out, const struct naming *naming, const struct frame *frame,
                      bool in_java)
{
    size_t start = out->len;
    struct str rest = frame_is_named(frame) ? frame->symbol : STR("");
    /* A JIT's "fusion.17" and "fusion.18" are different code. */
    bool is_compiled_ahead =
        frame_code_kind(frame) != FRAME_JIT && frame->kind != FRAME_INTERPRETED;
    if (is_compiled_ahead)
        rest = symbol_without_serial_number(rest);
    if (!rest.len) {
        add_unnamed(out, naming, frame);
    } else if (frame->kind == FRAME_INTERPRETED) {
        /* Its brackets hold no arguments or templates, as in "<module> (app.py)". */
        buffer_add_str(out, rest);
        rest.len = 0;
    } else {
        add_function(out, naming, symbol_take_inlining_host(&rest), in_java);
    }
    if (naming->srcline && !naming->paths && (frame_is_named(frame) || has_known_object(frame)))
        add_srcline(out, frame->srcline);
    remove_quotes_and_semicolons(out, start);
    if (naming->paths)
        add_line(out, start, frame->srcline);

    if (naming->mark_inlined && frame->kind == FRAME_INLINED)
        add_mark(out, STR("_[i]"));
    else if (naming->mark_kernel && frame_code_kind(frame) == FRAME_KERNEL)
        add_mark(out, STR("_[k]"));
    else if (naming->mark_jit && !is_compiled_ahead)
        add_mark(out, STR("_[j]"));

    while (rest.len) {
        buffer_add_char(out, ';');
        start = out->len;
        add_function(out, naming, symbol_take_inlining_host(&rest), in_java);
        remove_quotes_and_semicolons(out, start);
        if (naming->paths)
            add_line(out, start, STR(""));
        add_mark(out, STR("_[i]"));
    }
}

static struct str without_thread_number(struct str comm)
{
    struct str stem = comm;
    while (stem.len && char_is_digit(stem.ptr[stem.len - 1]))
        stem.len--;
    if (stem.len == comm.len)
        return comm;
    while (stem.len && char_is_one_of(stem.ptr[stem.len - 1], " -_#/:."))
        stem.len--;
    return stem.len ? stem : comm;
}

void naming_add_without_thread_number(struct buffer *out, struct str comm)
{
    struct str own = thread_name_without_title(comm);
    buffer_add_str(out, without_thread_number(own));
    buffer_add_str(out, str_skip(comm, own.len));
}

static void add_id(struct buffer *out, bool known, int32_t id)
{
    if (!known)
        buffer_add_char(out, '?');
    else if (id < 0)
        buffer_add_str(out, STR("-1"));
    else
        buffer_add_decimal(out, (uint64_t)id, 0, ' ');
}

void naming_add_thread(struct buffer *out, const struct naming *naming, const struct sample *sample)
{
    size_t start = out->len;
    if (naming->merge_threads)
        naming_add_without_thread_number(out, sample->comm);
    else
        buffer_add_str(out, sample->comm);
    for (size_t i = start; i < out->len; i++) {
        if (out->bytes[i] == ' ')
            out->bytes[i] = '_';
        else if (out->bytes[i] == ';')
            out->bytes[i] = ':';
    }
    if (naming->pid || naming->tid) {
        buffer_add_text(out, sample->comm.len ? "-" : "");
        add_id(out, sample->fields & FIELD_PID, sample->pid);
    }
    if (naming->tid) {
        buffer_add_char(out, '/');
        add_id(out, sample->fields & FIELD_TID, sample->tid);
    }
    if (naming->paths)
        add_line(out, start, STR(""));
}

void naming_add_waker(struct buffer *out, const struct naming *naming, const struct frame *frame)
{
    const struct naming without_ids = {.paths = naming->paths,
                                       .merge_threads = naming->merge_threads};
    const struct sample waker = {.comm = frame->symbol.len ? frame->symbol : STR(NAME_UNKNOWN)};
    naming_add_thread(out, &without_ids, &waker);
}

char naming_drop_mark(struct str *name)
{
    const size_t mark_len = sizeof "_[k]" - 1;
    struct str mark = str_skip(*name, name->len > mark_len ? name->len - mark_len : name->len);
    if (!str_take(&mark, STR("_[")) || !str_drop(&mark, STR("]")) ||
        !char_is_one_of(mark.ptr[0], "kjiw"))
        return 0;
    name->len -= mark_len;
    return mark.ptr[0];
}

struct frame naming_parse_frame(struct str name, bool has_lines)
{
    char mark = naming_drop_mark(&name);
    enum frame_kind kind = mark == 'k'   ? FRAME_KERNEL
                           : mark == 'j' ? FRAME_JIT
                           : mark == 'i' ? FRAME_INLINED
                                         : FRAME_NATIVE;
    struct str srcline = has_lines ? drop_line(&name) : STR("");
    return (struct frame){.symbol = name, .srcline = srcline, .kind = kind};
}

void naming_add_without_line(struct buffer *out, struct str name)
{
    struct str function = name;
    naming_drop_mark(&function);
    struct str mark = str_skip(name, function.len);
    drop_line(&function);
    buffer_add_str(out, function);
    buffer_add_str(out, mark);
}

bool naming_is_function(struct str name, struct str function)
{
    return str_equal(name, function) || (naming_drop_mark(&name) && str_equal(name, function));
}
