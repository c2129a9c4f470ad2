#include "pmu/event_syntax.h"

#include "event/generic.h"
#include "pmu/catalog.h"
#include "pmu/pmu.h"
#include "pmu/tracefs.h"
#include "samples/event_name.h"

enum {
    MOST_PRECISE = 3
};

static bool apply_modifiers(struct str modifiers, struct event *event, struct error *error)
{
    struct perf_event_attr *attr = &event->attr;
    bool user = str_find_char(modifiers, 'u');
    bool kernel = str_find_char(modifiers, 'k');
    bool hypervisor = str_find_char(modifiers, 'h');
    if (user || kernel || hypervisor) {
        attr->exclude_user = !user;
        attr->exclude_kernel = !kernel;
        attr->exclude_hv = !hypervisor;
    }
    bool guest = str_find_char(modifiers, 'G');
    bool host = str_find_char(modifiers, 'H');
    attr->exclude_host = guest && !host;
    attr->exclude_guest = host && !guest;
    for (size_t i = 0; i < modifiers.len; i++) {
        char letter = modifiers.ptr[i];
        if (letter == 'p' && attr->precise_ip < MOST_PRECISE)
            attr->precise_ip++;
        else if (letter == 'P')
            attr->precise_ip = MOST_PRECISE;
        else if (letter == 'I')
            attr->exclude_idle = true;
        else if (letter == 'D')
            attr->pinned = true;
        else if (!char_is_one_of(letter, "ukhGH"))
            return fail(error,
                        "%s: unknown modifier '%c'; the modifiers are u, k, h, G, H, p, P, I and D",
                        event->name, letter);
    }
    return true;
}

static struct event *add(struct event_list *events, struct str name)
{
    return event_list_add(events, &(struct perf_event_attr){0}, name);
}

static bool fail_unknown(struct str name, struct error *error)
{
    SCOPED_BUFFER(nearest);
    if (catalog_add_nearest(&nearest, name))
        return fail(error, "unknown event '%.*s'; did you mean %s?", STR_ARG(name),
                    buffer_cstr(&nearest));
    return fail(error, "unknown event '%.*s'; prec --list shows those of this machine",
                STR_ARG(name));
}

static bool parse_tracepoints(struct event_list *events, struct str text, struct error *error)
{
    struct str modifiers = text;
    SCOPED_BUFFER(system);
    SCOPED_BUFFER(name);
    buffer_add_str(&system, str_take_until(&modifiers, ':'));
    buffer_add_str(&name, str_take_until(&modifiers, ':'));
    /* "cycels:u" is no tracepoint. */
    if (name.len <= MOST_PRECISE && strspn(buffer_cstr(&name), "ukhpP") == name.len)
        return fail_unknown(buffer_str(&system), error);
    struct error cause;
    SCOPED_FD tracefs = tracefs_open(&cause);
    if (tracefs < 0)
        return fail(error, "%.*s: %s", STR_ARG(text), cause.message);

    tracepoint_list found = {0};
    tracefs_find(tracefs, buffer_cstr(&system), buffer_cstr(&name), &found);
    bool ok = found.count || fail_unknown(text, error);
    array_each (tracepoint, &found) {
        struct event *event = add(events, str_from(tracepoint->name));
        event->attr.type = PERF_TYPE_TRACEPOINT;
        event->attr.config = tracepoint->id;
        event->tracepoint = memory_strdup(tracepoint->name);
        ok = ok && apply_modifiers(modifiers, event, error);
    }
    tracepoint_list_deinit(&found);
    return ok;
}

static bool find_plain(struct str name, struct perf_event_attr *attr)
{
    uint64_t code;
    if (generic_event_find(name, attr))
        return true;
    if (!str_take(&name, STR("r")) || (str_take(&name, STR("0x")), !str_take_hex(&name, &code)) ||
        name.len)
        return false;
    attr->type = PERF_TYPE_RAW;
    attr->config = code;
    return true;
}

static bool parse_one(struct event_list *events, struct str text, struct error *error)
{
    struct str rest = text;
    bool has_terms = str_find_char(text, '/');
    struct str name = str_take_until(&rest, has_terms ? '/' : ':');
    if (has_terms && !str_find_char(rest, '/'))
        return fail(error, "%.*s: the terms need a closing slash", STR_ARG(text));
    struct str terms = has_terms ? str_take_until(&rest, '/') : STR("");
    str_take(&rest, STR(":"));

    struct perf_event_attr attr = {0};
    bool is_plain = find_plain(name, &attr);
    if (!is_plain && !has_terms)
        return rest.len ? parse_tracepoints(events, text, error) : fail_unknown(name, error);
    struct event *event = event_list_add(events, &attr, text);
    return (is_plain ? pmu_apply_sampling_terms(terms, event, error)
                     : pmu_configure(name, terms, event, error)) &&
           apply_modifiers(rest, event, error);
}

static bool parse_group(struct event_list *events, struct str text, struct error *error)
{
    if (!str_find_char(text, '}'))
        return fail(error, "%.*s: the group needs a closing brace", STR_ARG(text));
    struct str modifiers = str_skip(text, 1);
    struct str members = str_take_until(&modifiers, '}');
    if (modifiers.len && modifiers.ptr[0] != ':')
        return fail(error, "%.*s: only a colon and modifiers may follow a group", STR_ARG(text));
    size_t first = events->events.count;
    SCOPED_BUFFER(member);
    do {
        member.len = 0;
        buffer_add_str(&member, event_name_take(&members));
        /* The group's modifiers join the member's own. */
        struct str own = buffer_str(&member);
        bool needs_colon = !str_find_char(own, '/') && event_name_base(own).len == own.len;
        buffer_add_str(&member, needs_colon ? modifiers : str_skip(modifiers, 1));
        if (!parse_one(events, buffer_str(&member), error))
            return false;
    } while (members.len);
    for (size_t i = first + 1; i < events->events.count; i++) {
        events->events.items[i]->in_group = true;
        events->events.items[i]->attr.pinned = false; /* the leader decides for all */
    }
    return true;
}

bool event_syntax_parse(struct event_list *events, struct str list, struct error *error)
{
    do {
        struct str item = event_name_take(&list);
        if (!(str_starts(item, STR("{")) ? parse_group : parse_one)(events, item, error))
            return false;
    } while (list.len);
    return true;
}
