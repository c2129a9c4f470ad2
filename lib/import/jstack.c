/*
 * Thread dumps, each thread weighing 1. A thread's state is its event, unless the event "all" is
 * wanted. All else in a dump is no part of a stack, and is passed over.
 *
 * From jstack, jcmd Thread.print or kill -3:
 *     "worker-1" #14 prio=5 os_prio=0 tid=0x00007f nid=0x1a2b runnable  [0x00007f]
 *        java.lang.Thread.State: RUNNABLE
 *             at org.example.Oven.bake(Oven.java:12)
 * From jhsdb jstack, the same but for:
 *      - org.example.Oven.bake(int) @bci=9, line=12 (Interpreted frame)
 * From JMX's ThreadInfo:
 *     "worker-1" prio=5 Id=14 BLOCKED on java.lang.Object@6b26 owned by "worker-2" Id=15
 * From jcmd Thread.dump_to_file, where the state and "at" came with JDK 25:
 *     #14 "worker-1" virtual RUNNABLE 2026-03-01T14:30:05.25Z
 *         at app//org.example.Oven.bake(Oven.java:12)
 * Or from that as JSON.
 */
#include "base/text.h"
#include "import/java_threads.h"
#include "import/json.h"

static bool take_state(struct import_parser *parser, struct str word)
{
    static const char *const states[] = {"NEW",     "RUNNABLE",      "BLOCKED",
                                         "WAITING", "TIMED_WAITING", "TERMINATED"};
    for (size_t i = 0; i < COUNT_OF(states); i++) {
        if (str_equal(word, str_from(states[i]))) {
            parser->sample.event = str_from(states[i]);
            return true;
        }
    }
    return false;
}

static bool take_heading(struct import_parser *parser, struct str line)
{
    uint64_t number;
    bool lists_virtual = str_take(&line, STR("#"));
    if (lists_virtual && !(str_take_decimal(&line, &number) && str_take(&line, STR(" "))))
        return false;
    const char *owner = str_find(line, STR(" owned by \""));
    line = owner ? str_between(line.ptr, owner) : line;
    const char *close = str_find_last(line, '"');
    if (!str_starts(line, STR("\"")) || close == line.ptr)
        return false;

    java_thread_end(parser);
    java_thread_begin(parser, str_between(line.ptr + 1, close), lists_virtual);
    struct str rest = str_between(close + 1, str_end(line));
    import_find_tid(parser, rest, STR(" nid="));
    /* The report of a deadlock repeats stacks under a bare name. */
    parser->open = !str_equal(rest, STR(":"));
    while (rest.len && !take_state(parser, str_take_word(&rest)))
        continue;
    return true;
}

static bool is_bare_frame(const struct import_parser *parser, struct str line)
{
    const char *open = str_find_char(line, '(');
    return parser->heading.lists_virtual && open && str_ends(line, STR(")")) &&
           !str_starts(line, STR("- "));
}

static void take_detail(struct import_parser *parser, struct str line)
{
    if (str_take(&line, STR("java.lang.Thread.State:")))
        parser->sample.event = import_keep_text(parser, str_take_word(&line));
    else if (str_starts(line, STR("Carrying virtual thread")))
        parser->sample.event = STR("RUNNABLE");
    else if (str_starts(line, STR("Mounted virtual thread")))
        java_thread_begin_mounted(parser);
    else if (str_take(&line, STR("at ")) || is_bare_frame(parser, line))
        java_thread_add_frame(parser, line);
    else if (str_find(line, STR(") @bci=")) && str_take(&line, STR("- ")))
        import_add_frame(parser, (struct frame){.symbol = str_take_until(&line, '(')});
    else if (str_equal(line, STR("...")) && parser->frames.count)
        import_add_frame(parser, TRUNCATION_FRAME);
}

static bool take_line(struct import_parser *parser, struct str line)
{
    line = str_trim(line);
    if (!line.len)
        java_thread_end(parser);
    else if (!take_heading(parser, line) && parser->open)
        take_detail(parser, line);
    return true;
}

static void take_document(void *context, struct json document)
{
    struct import_parser *parser = context;
    SCOPED_BUFFER(text);
    json_each (container, json_member(json_member(document, "threadDump"), "threadContainers")) {
        json_each (thread, json_member(*container, "threads")) {
            java_thread_begin(parser, json_text(json_member(*thread, "name")), true);
            take_state(parser, json_text(json_member(*thread, "state")));
            json_each (frame, json_member(*thread, "stack")) {
                text.len = 0;
                text_add_printable(&text, json_text(*frame));
                java_thread_add_frame(parser, buffer_str(&text));
            }
            java_thread_end(parser);
        }
    }
}

const struct importer jstack_importer = {.name = "jstack",
                                         .take_line = take_line,
                                         .take_document = take_document,
                                         .default_event = "RUNNABLE"};
