/*
 * An aggregation of stacks, perhaps after another key, which becomes the root. Frames keep their
 * module, as with stackcollapse.pl.
 *
 *       mysqld
 *               libc.so.1`read+0x15
 *               mysqld`main+0x2b
 *                12
 */
#include "import/parser.h"

static bool is_preamble(struct str line)
{
    struct str rest = line;
    uint64_t cpu, id;
    bool is_probe =
        str_to_decimal(str_take_word(&rest), &cpu) && str_to_decimal(str_take_word(&rest), &id);
    return is_probe || str_starts(line, STR("dtrace:")) || str_ends(line, STR("FUNCTION:NAME")) ||
           str_equal(line, STR("^C"));
}

static bool take_line(struct import_parser *parser, struct str line)
{
    uint64_t count;
    line = str_trim(line);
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
    bool is_frame = str_find_char(line, '`') || str_starts(line, STR("0x"));
    if (!parser->open || (!is_frame && !parser->frames.count)) {
        bool replaces_key = parser->open;
        import_begin_stack(parser);
        if (!is_frame) {
            parser->sample.comm = import_keep_text(parser, line);
            return !replaces_key;
        }
    }
    const char *offset = str_find(line, STR("+0x"));
    if (offset)
        frame.symbol = str_between(line.ptr, offset);
    import_add_frame(parser, frame);
    return true;
}

const struct importer dtrace_importer = {.name = "dtrace", .take_line = take_line};
