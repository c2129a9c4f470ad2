/*
 * Thread dumps from jstack, jcmd or kill -3, each thread weighing 1. A thread's state is its event,
 * unless the event "all" is wanted. All else in a dump is no part of a stack, and is passed over.
 *
 *     "worker-1" #14 prio=5 os_prio=0 tid=0x00007f nid=0x1a2b runnable  [0x00007f]
 *        java.lang.Thread.State: RUNNABLE
 *             at org.example.Oven.bake(Oven.java:12)
 */
#include "import/parser.h"

/* The JVM calls a thread runnable while it is in native code, even if that is blocked. */
static bool waits_in_native_code(struct str method)
{
    static const char *const endings[] = {".epollWait",   "EPoll.wait",
                                          "KQueue.poll",  ".poll0",
                                          "Net.poll",     ".socketAccept",
                                          "Net.accept",   ".accept0",
                                          ".socketRead0", ".waitForReferencePendingList"};
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (str_ends(method, str_from(endings[i])))
            return true;
    return false;
}

static void end_thread(struct import_parser *parser)
{
    if (parser->open && parser->frames.count &&
        waits_in_native_code(parser->frames.items[0]->symbol))
        parser->sample.event = STR("WAITING");
    if (parser->wanted_event && strcmp(parser->wanted_event, "all") == 0)
        parser->sample.event = STR("all");
    import_end_stack(parser, parser->frames.count > 0);
}

static bool take_line(struct import_parser *parser, struct str line)
{
    line = str_trim(line);
    const char *close = str_find_last(line, '"');
    if (!line.len) {
        end_thread(parser);
    } else if (line.ptr[0] == '"' && close > line.ptr) {
        end_thread(parser);
        import_begin_stack(parser);
        parser->sample.comm = import_keep_text(parser, str_between(line.ptr + 1, close));
        parser->sample.event = STR("UNKNOWN");
        import_find_tid(parser, str_between(close, str_end(line)), STR(" nid="));
        /* The report of a deadlock repeats stacks under a bare name. */
        parser->open = !str_ends(line, STR("\":"));
    } else if (parser->open && str_take(&line, STR("java.lang.Thread.State:"))) {
        parser->sample.event = import_keep_text(parser, str_take_word(&line));
    } else if (parser->open && str_starts(line, STR("Carrying virtual thread"))) {
        parser->sample.event = STR("RUNNABLE");
    } else if (parser->open && str_take(&line, STR("at "))) {
        struct frame frame = {.symbol = str_take_until(&line, '(')};
        str_drop(&line, STR(")"));
        frame.srcline = str_find_char(line, ':') ? str_basename(line) : STR("");
        import_add_frame(parser, frame);
    }
    return true;
}

const struct importer jstack_importer = {
    .name = "jstack", .take_line = take_line, .default_event = "RUNNABLE"};
