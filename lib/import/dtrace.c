/*
 * An aggregation of stacks, perhaps before or after other keys, which become the root. Frames keep
 * their module, as with stackcollapse.pl. Those that a JIT's helper names have none.
 *
 *       mysqld
 *               libc.so.1`read+0x15
 *               mysqld`main+0x2b
 *                12
 */
#include "import/parser.h"

/* DTrace indents a key by 2, and a frame by its stackindent option, 14 unless that is set. */
enum {
    KEY_INDENT = 2
};

static bool is_preamble(struct str line)
{
    struct str rest = line;
    uint64_t cpu, id;
    bool is_probe =
        str_to_decimal(str_take_word(&rest), &cpu) && str_to_decimal(str_take_word(&rest), &id);
    return is_probe || str_starts(line, STR("dtrace:")) || str_ends(line, STR("FUNCTION:NAME")) ||
           str_equal(line, STR("^C"));
}

/* "  mysqld          12": a key that comes after the stack shares a line with the count. */
static bool take_last_key(struct import_parser *parser, struct str line)
{
    uint64_t count;
    struct str word = str_drop_word(&line);
    line = str_trim(line);
    if (!line.len || word.ptr - str_end(line) < 2 || !str_to_decimal(word, &count))
        return false;
    if (!parser->sample.comm.len)
        parser->sample.comm = import_keep_text(parser, line);
    import_end_stack(parser, count);
    return true;
}

static bool take_line(struct import_parser *parser, struct str line)
{
    uint64_t count;
    bool is_indented =
        line.len - str_trim_left(line).len > KEY_INDENT || str_starts(line, STR("\t"));
    line = str_trim(line);
    if (!is_indented && parser->open && parser->frames.count && take_last_key(parser, line))
        return true;
    /* A blank line may come between the kernel's stack and the user's. */
    if (!line.len || is_preamble(line))
        return true;
    if (str_to_decimal(line, &count)) {
        if (!parser->open) {
            import_begin_stack(parser);
            import_add_frame(parser, (struct frame){0});
        }
        import_end_stack(parser, count);
        return true;
    }

    struct frame frame = {.symbol = line};
    const char *offset = str_find(line, STR("+0x"));
    bool is_frame =
        is_indented || offset || str_find_char(line, '`') || str_starts(line, STR("0x"));
    if (!parser->open || (!is_frame && !parser->frames.count)) {
        bool replaces_key = parser->open;
        import_begin_stack(parser);
        if (!is_frame) {
            parser->sample.comm = import_keep_text(parser, line);
            return !replaces_key;
        }
    }
    if (offset)
        frame.symbol = str_between(line.ptr, offset);
    import_add_frame(parser, frame);
    return true;
}

const struct importer dtrace_importer = {.name = "dtrace", .take_line = take_line};
