#include "profile/measure.h"

#include "samples/event_name.h"

#include <math.h>

static char *copy_or_null(const char *text)
{
    return text ? memory_strdup(text) : NULL;
}

void measure_init(struct measure *measure, const char *command, const char *event, const char *unit,
                  double period)
{
    *measure =
        (struct measure){copy_or_null(command), copy_or_null(event), copy_or_null(unit), period};
}

void measure_deinit(struct measure *measure)
{
    free(measure->command);
    free(measure->event);
    free(measure->unit);
    *measure = (struct measure){0};
}

bool measure_is_time(const struct measure *measure)
{
    return measure->unit && strcmp(measure->unit, UNIT_NANOSECONDS) == 0;
}

bool measure_is_size(const struct measure *measure)
{
    return measure->unit && strcmp(measure->unit, UNIT_BYTES) == 0;
}

/* One host of a fleet may have sampled cpu-clock and another, with less privilege, cpu-clock:u. */
static struct str base_event(const struct measure *measure)
{
    return measure->event ? event_name_base(str_from(measure->event)) : STR("");
}

bool measure_check_alike(const struct measure *a, const struct measure *b, const char *where,
                         struct error *error)
{
    if (!measure_is_known(a) || !measure_is_known(b) ||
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

void measure_merge(struct measure *into, const struct measure *other)
{
    if (!measure_is_known(other))
        return;
    if (!measure_is_known(into)) {
        measure_init(into, other->command, other->event, other->unit, other->period);
        into->has_lines = other->has_lines;
        into->has_wakers = other->has_wakers;
        into->old_scale = other->old_scale;
        return;
    }
    if (into->old_scale != other->old_scale)
        into->old_scale = NAN;
    into->has_lines |= other->has_lines;
    into->has_wakers |= other->has_wakers;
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
