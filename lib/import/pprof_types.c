#include "import/pprof_types.h"

#include "import/units.h"
#include "samples/event_name.h"

enum {
    TYPE_NAME = 1,
    TYPE_UNIT
};

struct value_type {
    struct str name, unit;
};

static struct value_type read_type(struct pprof_tables *tables, struct str message)
{
    uint64_t values[TYPE_UNIT + 1];
    pprof_read_values(tables, message, values, COUNT_OF(values));
    return (struct value_type){pprof_string(tables, values[TYPE_NAME]),
                               pprof_string(tables, values[TYPE_UNIT])};
}

static struct value_type sample_type(struct pprof_tables *tables, size_t index)
{
    return read_type(tables, tables->items[PPROF_SAMPLE_TYPE].items[index]);
}

/* Our name for the same thing, so that the profile can be compared with one from prec. */
static struct str event_of(struct str type)
{
    if (str_equal(type, STR("cpu")))
        return STR("cpu-clock");
    if (str_equal(type, STR("wall")))
        return STR(EVENT_WALL_CLOCK);
    if (str_equal(type, STR("alloc_space")))
        return STR(EVENT_HEAP);
    return type.len ? type : STR(UNIT_EVENTS);
}

/* The number of types if there is no such one. */
static size_t find_type(struct pprof_tables *tables, struct str wanted)
{
    size_t count = tables->items[PPROF_SAMPLE_TYPE].count;
    struct str old_name = wanted;
    str_take(&old_name, STR("inuse_"));
    for (size_t i = 0; i < count; i++) {
        struct str name = sample_type(tables, i).name;
        if (str_equal(name, wanted) || str_equal(name, old_name) ||
            event_name_match(event_of(name), wanted))
            return i;
    }
    return count;
}

static void list_types(struct buffer *out, struct pprof_tables *tables, size_t left_out)
{
    for (size_t i = 0; i < tables->items[PPROF_SAMPLE_TYPE].count; i++)
        if (i != left_out)
            buffer_printf(out, "%s%.*s", out->len ? ", " : "",
                          STR_ARG(sample_type(tables, i).name));
}

static size_t choose_index(struct pprof_tables *tables)
{
    const char *wanted = tables->parser->wanted_event;
    size_t count = tables->items[PPROF_SAMPLE_TYPE].count;
    if (!wanted) {
        struct str name = pprof_string(tables, tables->default_type);
        size_t index = name.len ? find_type(tables, name) : count;
        return index < count ? index : count - 1;
    }
    uint64_t index;
    if (!str_to_decimal(str_from(wanted), &index))
        index = find_type(tables, str_from(wanted));
    if (index < count)
        return index;
    SCOPED_BUFFER(types);
    list_types(&types, tables, count);
    import_fail(tables->parser, "no sample type '%s'; the profile has %s", wanted,
                buffer_cstr(&types));
    return 0;
}

/* A count of samples beside their time is no other thing to look at. */
static void mention_others(struct pprof_tables *tables, const struct pprof_choice *choice)
{
    const struct import_parser *parser = tables->parser;
    size_t count = tables->items[PPROF_SAMPLE_TYPE].count;
    size_t others = count - 1 - (count > 1 && find_type(tables, STR(UNIT_SAMPLES)) < count);
    if (!others || parser->wanted_event || parser->failed ||
        measure_is_known(&parser->import->measure))
        return;
    SCOPED_BUFFER(types);
    list_types(&types, tables, choice->index);
    notice(parser->reader->notices,
           "%s: took the sample type %.*s; --event-filter picks another: %s", parser->input_name,
           STR_ARG(choice->name), buffer_cstr(&types));
}

struct pprof_choice pprof_choose_type(struct pprof_tables *tables)
{
    size_t index = choose_index(tables);
    struct value_type type = sample_type(tables, index);
    struct value_type sampled = read_type(tables, tables->period_type);
    struct import_unit unit = import_unit_named(type.unit);
    struct import_unit period_unit = import_unit_named(sampled.unit);
    struct pprof_choice choice = {index, unit.scale, type.name};
    mention_others(tables, &choice);

    SCOPED_BUFFER(event);
    SCOPED_BUFFER(unit_name);
    double period = 0;
    if (str_equal(type.name, STR(UNIT_SAMPLES)) && unit.name && !strcmp(unit.name, UNIT_EVENTS)) {
        buffer_add_str(&event, event_of(sampled.name.len ? sampled.name : type.name));
        buffer_add_text(&unit_name, UNIT_SAMPLES);
        period = 1;
    } else {
        buffer_add_str(&event, event_of(type.name));
        buffer_add_str(&unit_name, unit.name ? str_from(unit.name) : type.unit);
        /* The period of a heap profile is of "space", for its allocated and its live bytes alike.
         */
        bool is_sampled = str_equal(sampled.name, type.name) || str_ends(type.name, STR("_space"));
        if (is_sampled && str_equal(sampled.unit, type.unit) && tables->period <= INT64_MAX)
            period = (double)tables->period * (double)period_unit.scale;
    }
    import_set_measure(tables->parser, buffer_cstr(&event), buffer_cstr(&unit_name), period);
    return choice;
}
