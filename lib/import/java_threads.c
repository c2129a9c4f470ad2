#include "import/java_threads.h"

#define STATE_UNKNOWN "UNKNOWN"

void java_thread_begin(struct import_parser *parser, struct str name, bool lists_virtual)
{
    import_begin_stack(parser);
    /* Most virtual threads have no name. */
    import_name_thread(parser, name.len || !lists_virtual ? name : STR("[virtual]"));
    parser->heading.lists_virtual = lists_virtual;
    parser->sample.event = STR(STATE_UNKNOWN);
}

/* A lambda's class has a slash of its own: Shop$$Lambda/0x7fb104.run, or $$Lambda$3/1234.run. */
static struct str without_module(struct str method)
{
    for (struct str rest = method; str_find_char(rest, '/');) {
        str_take_until(&rest, '/');
        if (rest.len && char_is_digit(rest.ptr[0]))
            break;
        method = rest;
    }
    return method;
}

void java_thread_add_frame(struct import_parser *parser, struct str text)
{
    struct frame frame = {.symbol = without_module(str_take_until(&text, '('))};
    struct str place = str_take_until(&text, ')');
    frame.srcline = str_find_char(place, ':') ? str_basename(place) : STR("");
    import_add_frame(parser, frame);
}

void java_thread_begin_mounted(struct import_parser *parser)
{
    parser->part_start = parser->frames.count;
}

/* The JVM calls a thread runnable while it is in native code, even if that is blocked. */
static bool waits_in_native_code(struct str method)
{
    static const char *const endings[] = {".epollWait",
                                          "EPoll.wait",
                                          "KQueue.poll",
                                          ".poll0",
                                          "Net.poll",
                                          ".socketAccept",
                                          "Net.accept",
                                          ".accept0",
                                          ".socketRead0",
                                          ".waitForReferencePendingList",
                                          ".takeVirtualThreadListToUnblock",
                                          ".waitForProcessExit0",
                                          NULL};
    return import_ends_with_any(method, endings);
}

/* For a thread whose state is not given. One that waits for a monitor shows no sign of it. */
static bool waits_in_java(struct str method)
{
    static const char *const endings[] = {"Unsafe.park",
                                          "Object.wait0",
                                          "Object.wait",
                                          "Thread.sleep0",
                                          "Thread.sleepNanos0",
                                          "Thread.sleep",
                                          "VirtualThread.park",
                                          "VirtualThread.parkNanos",
                                          "VirtualThread.yieldContinuation",
                                          NULL};
    return import_ends_with_any(method, endings);
}

static struct str state_of(struct import_parser *parser)
{
    bool lists_virtual = parser->heading.lists_virtual;
    struct str leaf = parser->frames.items[0]->symbol, state = parser->sample.event;
    bool is_unknown = lists_virtual && str_equal(state, STR(STATE_UNKNOWN));
    bool only_carries = lists_virtual && str_equal(leaf, STR("jdk.internal.vm.Continuation.run"));
    if (is_unknown && !parser->heading.lacks_states)
        notice(parser->reader->notices,
               "%s: the dump has no states, as before JDK 25, so they are told from the stacks, "
               "and a thread that waits to enter a monitor counts as RUNNABLE; jstack has states, "
               "but only for platform threads",
               parser->input_name);
    parser->heading.lacks_states |= is_unknown;
    if (waits_in_native_code(leaf) || only_carries ||
        ((is_unknown || parser->part_start) && waits_in_java(leaf)))
        return STR("WAITING");
    return is_unknown ? STR("RUNNABLE") : state;
}

void java_thread_end(struct import_parser *parser)
{
    if (parser->open && parser->frames.count) {
        import_move_to_front(parser, parser->part_start);
        parser->sample.event = state_of(parser);
    }
    if (parser->wanted_event && strcmp(parser->wanted_event, "all") == 0)
        parser->sample.event = STR("all");
    import_end_stack(parser, parser->frames.count > 0);
}
