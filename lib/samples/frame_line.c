#include "samples/frame_line.h"

/* The parenthesis that opens the one `text` ends with. */
static const char *find_opening(struct str text)
{
    /* Few paths hold parentheses, so try the last one before counting them. */
    const char *last = str_find_last(text, '(');
    if (!last || !str_find_char(str_between(last, str_end(text) - 1), ')'))
        return last;

    size_t depth = 0;
    for (const char *at = str_end(text); at > text.ptr;) {
        at--;
        if (*at == ')')
            depth++;
        else if (*at == '(' && --depth == 0)
            return at;
    }
    return NULL;
}

/* `text` starts with the blank after the address. Symbols and paths may both hold parentheses. */
static struct str drop_object(struct str *text)
{
    if (!str_ends(*text, STR(")")))
        return STR("");
    const char *open = find_opening(*text);
    if (open && !char_is_blank(open[-1]))
        open = NULL;
    if (!open || (open[1] != '/' && open[1] != '[')) {
        const char *unbalanced_path = str_find(*text, STR(" (/"));
        open = unbalanced_path ? unbalanced_path + 1 : open;
    }
    if (!open)
        return STR("");
    struct str object = str_between(open + 1, str_end(*text) - 1);
    *text = str_between(text->ptr, open);
    return object;
}

static bool drop_offset(struct str *text, uint64_t *offset)
{
    size_t len = text->len;
    while (len > 0 && char_hex_rank(text->ptr[len - 1]))
        len--;
    struct str head = str_head(*text, len);
    struct str digits = str_skip(*text, len);
    if (!str_drop(&head, STR("+0x")) || !str_take_hex(&digits, offset))
        return false;
    *text = head;
    return true;
}

/*
 *     1265 leaf+0x25 (/opt/app)
 *     1265 inner+0x25 (inlined)
 *     7fa82dd64047 [unknown] (/tmp/perf-14987.map)
 *     1265 leaf
 */
bool frame_line_parse(struct str line, struct frame *frame)
{
    *frame = (struct frame){0};
    struct str rest = str_trim(line);
    if (!str_take_hex(&rest, &frame->address) || (rest.len && !char_is_blank(rest.ptr[0])))
        return false;

    uint64_t offset_in_object;
    frame->object = drop_object(&rest);
    drop_offset(&frame->object, &offset_in_object); /* -F +dsoff */
    if (str_equal(frame->object, STR("inlined"))) {
        frame->kind = FRAME_INLINED;
        frame->object.len = 0;
    }
    frame->symbol = str_trim(rest);
    /* A waker's symbol is the name of a thread, which may end in anything. */
    frame->has_offset =
        !str_equal(frame->object, STR(NAME_WAKER)) && drop_offset(&frame->symbol, &frame->offset);
    return true;
}

/*
 *   dough.h:7 (inlined)
 *   dough.c:58 (discriminator 2)
 *   ??:0
 *   libc.so.6[2724a]
 */
bool frame_line_is_srcline(struct str line)
{
    line = str_trim(line);
    struct str rest = line;
    uint64_t number;
    if (str_take_hex(&rest, &number) && str_starts(rest, STR(" ")))
        return false;

    str_drop(&line, STR(" (inlined)"));
    const char *discriminator = str_find(line, STR(" (discriminator "));
    if (discriminator && str_ends(line, STR(")")))
        line = str_between(line.ptr, discriminator);

    bool is_address = str_drop(&line, STR("]"));
    const char *mark = str_find_last(line, is_address ? '[' : ':');
    if (!mark)
        return false;
    rest = str_between(mark + 1, str_end(line));
    return str_equal(rest, STR("?")) || (str_take_hex(&rest, &number) && !rest.len);
}

void frame_line_set_srcline(struct frame *frame, struct str line)
{
    frame->srcline = str_trim(line);
    if (str_drop(&frame->srcline, STR(" (inlined)")))
        frame->kind = FRAME_INLINED;
}
