#include "import/units.h"

#include "samples/event_name.h"

struct import_unit import_unit_named(struct str name)
{
    static const struct {
        const char *singular;
        struct import_unit unit;
    } units[] = {
        {"nanosecond", {UNIT_NANOSECONDS, 1}},
        {"microsecond", {UNIT_NANOSECONDS, NS_PER_US}},
        {"millisecond", {UNIT_NANOSECONDS, NS_PER_MS}},
        {"second", {UNIT_NANOSECONDS, NS_PER_S}},
        {"byte", {UNIT_BYTES, 1}},
        {"kilobyte", {UNIT_BYTES, KIB}},
        {"megabyte", {UNIT_BYTES, MIB}},
        {"count", {UNIT_EVENTS, 1}},
        {"none", {UNIT_EVENTS, 1}},
        {"", {UNIT_EVENTS, 1}},
    };
    if (str_to_time_unit_ns(name))
        return (struct import_unit){UNIT_NANOSECONDS, str_to_time_unit_ns(name)};
    str_drop(&name, STR("s"));
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (str_equal(name, str_from(units[i].singular)))
            return units[i].unit;
    return (struct import_unit){NULL, 1};
}
