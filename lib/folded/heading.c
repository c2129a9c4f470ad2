#include "folded/heading.h"

#include "base/text.h"
#include "folded/items.h"

#include <math.h>

#define HEADING_START "# pflame"
#define LINES_WITH_PATHS "paths"
#define STACKS_WITH_WAKERS "wakers"

static void print_item(struct buffer *out, const char *key, const char *value)
{
    if (!value || !*value)
        return;
    buffer_printf(out, " %s=", key);
    text_add_quoted(out, str_from(value));
}

void heading_print(struct buffer *out, const struct measure *measure)
{
    if (!measure_is_known(measure))
        return;
    buffer_add_text(out, HEADING_START);
    print_item(out, "command", measure->command);
    print_item(out, "event", measure->event);
    if (measure->period > 0)
        buffer_printf(out, " period=\"%.*f\"", measure->period < 1000 ? 2 : 0, measure->period);
    if (measure->old_scale > 0)
        buffer_printf(out, " scaled=\"%.12g\"", measure->old_scale);
    print_item(out, "lines", measure->has_lines ? LINES_WITH_PATHS : NULL);
    print_item(out, "stacks", measure->has_wakers ? STACKS_WITH_WAKERS : NULL);
    print_item(out, "unit", measure->unit);
    buffer_add_char(out, '\n');
}

static double parse_scale(const char *text)
{
    const double most = 1e36;
    double scale = strtod(text, NULL);
    return scale > 1 / most && scale < most ? scale : NAN;
}

bool heading_parse(struct str line, struct measure *measure)
{
    *measure = (struct measure){0};
    if (!str_take(&line, STR(HEADING_START " ")))
        return false;
    SCOPED_BUFFER(value);
    for (struct item item; item_take(&line, &item);) {
        item_unescape(item, &value);
        if (item_is(item, "period"))
            measure->period = strtod(buffer_cstr(&value), NULL);
        else if (item_is(item, "scaled"))
            measure->old_scale = parse_scale(buffer_cstr(&value));
        else if (item_is(item, "lines"))
            measure->has_lines = str_equal(buffer_str(&value), STR(LINES_WITH_PATHS));
        else if (item_is(item, "stacks"))
            measure->has_wakers = str_equal(buffer_str(&value), STR(STACKS_WITH_WAKERS));
        else if (item_is(item, "command") && !measure->command)
            measure->command = memory_strdup(buffer_cstr(&value));
        else if (item_is(item, "event") && !measure->event)
            measure->event = memory_strdup(buffer_cstr(&value));
        else if (item_is(item, "unit") && !measure->unit)
            measure->unit = memory_strdup(buffer_cstr(&value));
    }
    if (!(measure->period > 0 && measure->period < (double)UINT64_MAX))
        measure->period = 0;
    if (!measure_is_known(measure))
        measure_deinit(measure);
    return measure_is_known(measure);
}
