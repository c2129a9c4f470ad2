/*
 * Backtraces from `bt` or `thread apply all bt`, each weighing 1. All else that gdb says is no part
 * of them, and is passed over.
 *
 *     Thread 2 (Thread 0x7f3c (LWP 4202) "worker"):
 *     #0  knead (loaves=3) at dough.c:58
 *     #1  0x00007f3c2a4891f5 in ?? () from /lib/libc.so.6
 */
#include "import/parser.h"

#include "profile/symbol_text.h"

static void take_thread(struct import_parser *parser, struct str line)
{
    import_end_stack(parser, parser->frames.count > 0);
    import_begin_stack(parser);
    import_find_tid(parser, line, STR("LWP "));
    str_take_until(&line, '"');
    const char *close = str_find_last(line, '"');
    if (close)
        parser->sample.comm = import_keep_text(parser, str_between(line.ptr, close));
}

static void take_frame(struct import_parser *parser, struct str line)
{
    struct frame frame = {0};
    if (str_take(&line, STR("0x")) && str_take_hex(&line, &frame.address))
        str_take(&line, STR(" in "));
    frame.symbol = symbol_without_arguments(line);
    if (str_equal(frame.symbol, STR("??")))
        frame.symbol.len = 0;

    struct str place = str_drop_word(&line);
    struct str preposition = str_drop_word(&line);
    if (str_equal(preposition, STR("from")))
        frame.object = place;
    else if (str_equal(preposition, STR("at")))
        frame.srcline = str_basename(place);
    import_add_frame(parser, frame);
}

static bool take_line(struct import_parser *parser, struct str line)
{
    uint64_t level;
    line = str_trim(line);
    while (str_take(&line, STR("(gdb) ")))
        continue;
    if (str_starts(line, STR("Thread ")) && str_ends(line, STR("):"))) {
        take_thread(parser, line);
    } else if (str_take(&line, STR("#")) && str_take_decimal(&line, &level)) {
        if (level == 0 && (!parser->open || parser->frames.count)) {
            import_end_stack(parser, 1);
            import_begin_stack(parser);
        }
        /* `frame` and `up` repeat a single line of a backtrace. */
        if (parser->open && level == parser->frames.count)
            take_frame(parser, str_trim_left(line));
        else
            import_end_stack(parser, parser->frames.count > 0);
    } else if (!line.len && parser->frames.count) {
        import_end_stack(parser, 1);
    }
    return true;
}

const struct importer gdb_importer = {.name = "gdb", .take_line = take_line};
