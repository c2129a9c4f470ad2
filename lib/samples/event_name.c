#include "samples/event_name.h"

static bool is_modifiers(struct str text)
{
    for (size_t i = 0; i < text.len; i++)
        if (!char_is_one_of(text.ptr[i], "ukhpPGHSDIWebR"))
            return false;
    return true;
}

struct str event_name_base(struct str name)
{
    const char *colon = str_find_last(name, ':');
    if (colon && is_modifiers(str_between(colon + 1, str_end(name))))
        name = str_between(name.ptr, colon);

    /* "cpu-clock/freq=99/" has terms; in "cpu/event=0x3c/" they are the event. */
    struct str terms = name;
    struct str head = str_take_until(&terms, '/');
    return str_find_char(terms, '=') && !str_find(terms, STR("event=")) ? head : name;
}

bool event_name_is_tracepoint(struct str name)
{
    return !str_find_char(name, '/') && str_find_char(event_name_base(name), ':');
}

bool event_name_is_interval(struct str name)
{
    struct str base = event_name_base(name);
    return str_equal(base, STR(EVENT_OFF_CPU)) || str_equal(base, STR(EVENT_WALL_CLOCK));
}

bool event_name_counts_bytes(struct str name)
{
    struct str base = event_name_base(name);
    return str_equal(base, STR(EVENT_HEAP)) || str_equal(base, STR(EVENT_LEAKS));
}

const char *event_name_unit(struct str name)
{
    static const char *const clocks[] = {"cpu-clock", "task-clock", "offcpu-time", EVENT_OFF_CPU,
                                         EVENT_WALL_CLOCK};
    struct str base = event_name_base(name);
    for (size_t i = 0; i < COUNT_OF(clocks); i++)
        if (str_equal(base, str_from(clocks[i])))
            return UNIT_NANOSECONDS;
    return event_name_counts_bytes(name) ? UNIT_BYTES : UNIT_EVENTS;
}

static bool is_core_type(struct str pmu)
{
    return str_starts(pmu, STR("cpu_")) || str_starts(pmu, STR("armv")) ||
           str_starts(pmu, STR("apple_"));
}

void event_name_add_unified(struct buffer *out, struct str name)
{
    struct str modifiers = name;
    struct str pmu = str_take_until(&modifiers, '/');
    if (!is_core_type(pmu) || !str_find_char(modifiers, '/')) {
        buffer_add_str(out, name);
        return;
    }
    buffer_add_str(out, str_take_until(&modifiers, '/'));
    if (modifiers.len && modifiers.ptr[0] != ':')
        buffer_add_char(out, ':');
    buffer_add_str(out, modifiers);
}

enum event_match event_name_match(struct str name, struct str wanted)
{
    if (str_equal(name, wanted))
        return EVENT_MATCH_EXACT;
    SCOPED_BUFFER(unified);
    event_name_add_unified(&unified, name);
    if (str_equal(buffer_str(&unified), wanted))
        return EVENT_MATCH_EXACT;
    return str_equal(event_name_base(buffer_str(&unified)), wanted) ? EVENT_MATCH_LOOSE
                                                                    : EVENT_MATCH_NONE;
}

struct str event_name_take(struct str *list)
{
    bool in_terms = false;
    bool in_group = false;
    size_t len = 0;
    for (; len < list->len && (list->ptr[len] != ',' || in_terms || in_group); len++) {
        in_terms ^= list->ptr[len] == '/';
        in_group = list->ptr[len] == '{' || (in_group && list->ptr[len] != '}');
    }
    struct str item = str_trim(str_head(*list, len));
    *list = str_skip(*list, len + 1);
    return item;
}
