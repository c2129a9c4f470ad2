#include "folded/heading.h"

#include "base/text.h"
#include "samples/event_name.h"

#define HEADING_START "# pflame"

static char *copy_or_null(const char *text)
{
    return text ? memory_strdup(text) : NULL;
}

void heading_init(struct heading *heading, const char *command, const char *event, const char *unit,
                  double period)
{
    *heading =
        (struct heading){copy_or_null(command), copy_or_null(event), copy_or_null(unit), period};
}

void heading_deinit(struct heading *heading)
{
    free(heading->command);
    free(heading->event);
    free(heading->unit);
    *heading = (struct heading){0};
}

bool heading_is_time(const struct heading *heading)
{
    return heading->unit && strcmp(heading->unit, UNIT_NANOSECONDS) == 0;
}

static void print_item(struct buffer *out, const char *key, const char *value)
{
    if (!value || !*value)
        return;
    buffer_printf(out, " %s=", key);
    text_add_quoted(out, str_from(value));
}

void heading_print(struct buffer *out, const struct heading *heading)
{
    if (!heading_is_present(heading))
        return;
    buffer_add_text(out, HEADING_START);
    print_item(out, "command", heading->command);
    print_item(out, "event", heading->event);
    if (heading->period > 0)
        buffer_printf(out, " period=\"%.*f\"", heading->period < 1000 ? 2 : 0, heading->period);
    print_item(out, "unit", heading->unit);
    buffer_add_char(out, '\n');
}

static bool take_quoted(struct str *text, struct buffer *value)
{
    value->len = 0;
    if (!str_take(text, STR("\"")))
        return false;
    while (!str_take(text, STR("\""))) {
        str_take(text, STR("\\"));
        if (!text->len)
            return false;
        buffer_add_char(value, text->ptr[0]);
        *text = str_skip(*text, 1);
    }
    return true;
}

bool heading_parse(struct str line, struct heading *heading)
{
    *heading = (struct heading){0};
    if (!str_take(&line, STR(HEADING_START " ")))
        return false;
    SCOPED_BUFFER(value);
    while (line.len) {
        struct str key = str_trim(str_take_until(&line, '='));
        if (!take_quoted(&line, &value))
            break;
        if (str_equal(key, STR("period")))
            heading->period = strtod(buffer_cstr(&value), NULL);
        else if (str_equal(key, STR("command")) && !heading->command)
            heading->command = memory_strdup(buffer_cstr(&value));
        else if (str_equal(key, STR("event")) && !heading->event)
            heading->event = memory_strdup(buffer_cstr(&value));
        else if (str_equal(key, STR("unit")) && !heading->unit)
            heading->unit = memory_strdup(buffer_cstr(&value));
    }
    if (!(heading->period > 0 && heading->period < (double)UINT64_MAX))
        heading->period = 0;
    if (!heading_is_present(heading))
        heading_deinit(heading);
    return heading_is_present(heading);
}

/* One host of a fleet may have sampled cpu-clock and another, with less privilege, cpu-clock:u. */
static struct str base_event(const struct heading *heading)
{
    return heading->event ? event_name_base(str_from(heading->event)) : STR("");
}

bool heading_check_alike(const struct heading *a, const struct heading *b, const char *where,
                         struct error *error)
{
    if (!heading_is_present(a) || !heading_is_present(b) ||
        (strcmp(a->unit, b->unit) == 0 && str_equal(base_event(a), base_event(b))))
        return true;
    return fail(error,
                "%s: measures %.*s in %s, but earlier input measures %.*s in %s; "
                "unlike units cannot be combined",
                where, STR_ARG(base_event(b)), b->unit, STR_ARG(base_event(a)), a->unit);
}

static bool same_text(const char *a, const char *b)
{
    return a && b && strcmp(a, b) == 0;
}

void heading_merge(struct heading *into, const struct heading *other)
{
    if (!heading_is_present(other))
        return;
    if (!heading_is_present(into)) {
        heading_init(into, other->command, other->event, other->unit, other->period);
        return;
    }
    if (!same_text(into->command, other->command)) {
        free(into->command);
        into->command = NULL;
    }
    if (into->event && !same_text(into->event, other->event))
        into->event[base_event(into).len] = '\0';
    /* The larger period means fewer samples, so it never understates the noise. */
    if (into->period > 0 && (other->period > into->period || other->period <= 0))
        into->period = other->period;
}
