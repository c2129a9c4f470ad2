#include "pmu/pmu.h"

#include "base/file.h"
#include "event/generic.h"

#include <fcntl.h>

enum {
    WORD_BITS = 64
};

static bool read_entry(struct buffer *text, struct str pmu, const char *folder, struct str name)
{
    if (!file_read(AT_FDCWD, text, PMU_FOLDER "/%.*s/%s%.*s", STR_ARG(pmu), folder, STR_ARG(name)))
        return false;
    text->len -= str_ends(buffer_str(text), STR("\n"));
    return true;
}

static bool parse_value(struct str text, uint64_t *value)
{
    if (str_take(&text, STR("0x")))
        return str_take_hex(&text, value) && !text.len;
    return str_to_decimal(text, value);
}

static __u64 *config_named(struct perf_event_attr *attr, struct str name)
{
    if (str_equal(name, STR("config")))
        return &attr->config;
    if (str_equal(name, STR("config1")))
        return &attr->config1;
    return str_equal(name, STR("config2")) ? &attr->config2 : NULL;
}

/* Spreads the value over the bits that a format such as "config:0-7,32-35" lists. */
static bool deposit(struct perf_event_attr *attr, struct str format, uint64_t value)
{
    __u64 *config = config_named(attr, str_take_until(&format, ':'));
    ranges bits = {0};
    bool ok = config && ranges_parse(&bits, format);
    for (unsigned bit = 0; ok && bit < WORD_BITS; bit++) {
        if (ranges_contain(&bits, bit)) {
            *config = (*config & ~(1ULL << bit)) | (value & 1) << bit;
            value >>= 1;
        }
    }
    array_deinit(&bits);
    return ok && value == 0;
}

static bool apply_sampling_term(struct str key, uint64_t value, struct event *event)
{
    if (!value || (!str_equal(key, STR("period")) && !str_equal(key, STR("freq"))))
        return false;
    event->attr.freq = key.ptr[0] == 'f';
    event->attr.sample_period = value;
    event->own_period = true;
    return true;
}

bool pmu_apply_sampling_terms(struct str terms, struct event *event, struct error *error)
{
    while (terms.len) {
        struct str text = str_take_until(&terms, ',');
        struct str key = str_take_until(&text, '=');
        uint64_t value;
        if (!parse_value(text, &value) || !apply_sampling_term(key, value, event))
            return fail(error, "%s: this event takes only the terms period=N and freq=N",
                        event->name);
    }
    return true;
}

static bool apply_term(struct str pmu, struct str term, struct event *event, struct error *error)
{
    struct str text = term;
    struct str key = str_take_until(&text, '=');
    uint64_t value = 1;
    SCOPED_BUFFER(format);
    if (str_equal(key, STR("name"))) {
        event_rename(event, text);
        return true;
    }
    if (key.len < term.len && !parse_value(text, &value))
        return fail(error, "%s: '%.*s' needs a number", event->name, STR_ARG(key));
    if (apply_sampling_term(key, value, event))
        return true;
    if (config_named(&event->attr, key)) {
        *config_named(&event->attr, key) = value;
        return true;
    }
    if (!read_entry(&format, pmu, "format/", key))
        return fail(error, "%s: %.*s has no event or term '%.*s'; see prec --list", event->name,
                    STR_ARG(pmu), STR_ARG(key));
    return deposit(&event->attr, buffer_str(&format), value) ||
           fail(error, "%s: the value of '%.*s' does not fit its bits", event->name, STR_ARG(key));
}

bool pmu_read_type(struct str pmu, uint64_t *type)
{
    SCOPED_BUFFER(text);
    return read_entry(&text, pmu, "", STR("type")) && str_to_decimal(buffer_str(&text), type);
}

static void read_unit(struct str pmu, struct str name, struct event *event)
{
    SCOPED_BUFFER(file);
    SCOPED_BUFFER(text);
    buffer_printf(&file, "%.*s.unit", STR_ARG(name));
    if (event->unit || !read_entry(&text, pmu, "events/", buffer_str(&file)))
        return;
    event->unit = str_dup(buffer_str(&text));
    file.len = name.len;
    buffer_add_text(&file, ".scale");
    event->scale =
        read_entry(&text, pmu, "events/", buffer_str(&file)) ? strtod(buffer_cstr(&text), NULL) : 1;
}

bool pmu_counts_on_cpu(const struct event *event, int cpu)
{
    ranges cpus = {0};
    bool counts = cpu < 0 || !event->cpus || !ranges_parse(&cpus, str_from(event->cpus)) ||
                  ranges_contain(&cpus, (uint64_t)cpu);
    array_deinit(&cpus);
    return counts;
}

int pmu_first_cpu(const struct event *event)
{
    return event->cpus ? (int)strtol(event->cpus, NULL, 10) : 0;
}

/* "cpu_atom/cycles/" */
static bool take_generic(struct str name, uint64_t pmu_type, struct perf_event_attr *attr)
{
    struct perf_event_attr generic = {0};
    if (!generic_event_find(name, &generic) || !pmu_is_generic(&generic))
        return false;
    attr->type = generic.type;
    attr->config = generic.config | pmu_type << PERF_PMU_TYPE_SHIFT;
    return true;
}

bool pmu_configure(struct str pmu, struct str terms, struct event *event, struct error *error)
{
    uint64_t type;
    if (!pmu_read_type(pmu, &type))
        return fail(error, "%s: this machine has no PMU '%.*s'; see prec --list", event->name,
                    STR_ARG(pmu));
    event->attr.type = (uint32_t)type;
    SCOPED_BUFFER(listed);
    if (read_entry(&listed, pmu, "", STR("cpumask")) || read_entry(&listed, pmu, "", STR("cpus")))
        event->cpus = str_dup(buffer_str(&listed));
    while (terms.len) {
        struct str term = str_take_until(&terms, ',');
        read_unit(pmu, term, event);
        bool is_listed = read_entry(&listed, pmu, "events/", term);
        if (!is_listed && take_generic(term, type, &event->attr))
            continue;
        struct str meaning = is_listed ? buffer_str(&listed) : term;
        while (meaning.len)
            if (!apply_term(pmu, str_take_until(&meaning, ','), event, error))
                return false;
    }
    return true;
}

bool pmu_is_generic(const struct perf_event_attr *attr)
{
    return (attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE) &&
           !(attr->config >> PERF_PMU_TYPE_SHIFT);
}
