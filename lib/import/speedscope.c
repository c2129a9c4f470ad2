/*
 * speedscope's own format, as py-spy, rbspy and dotnet-trace write it. Its profiles share a list of
 * frames. Each has either samples, as stacks from the root, or events that open and close frames.
 *
 *     {"shared": {"frames": [{"name": "knead", "file": "oven.py", "line": 9}]}, "profiles": [
 *      {"type": "sampled", "unit": "seconds", "samples": [[0]], "weights": [0.01]},
 *      {"type": "evented", "unit": "seconds", "events": [{"type": "O", "frame": 0, "at": 0}, ...
 */
#include "import/json.h"
#include "import/source_frames.h"
#include "import/units.h"
#include "samples/event_name.h"

#include <math.h>

#define LARGEST_VALUE 4e18 /* keeps the sum of two within 63 bits */

struct reading {
    struct import_parser *parser;
    ARRAY(struct frame *) frames;
    const char *event, *unit; /* of the profiles that are kept */
    double total, samples;
    bool has_events, has_fractions;

    /* Of the profile in hand. */
    struct str name;
    bool is_one_of_several;
    double scale;
    ARRAY(struct frame *) stack; /* from the root */
};

static struct import_unit unit_of(struct json profile)
{
    return import_unit_named(json_text(json_member(profile, "unit")));
}

/* The file does not say by which clock a time was taken, or what was counted. */
static const char *event_of(const char *unit)
{
    if (strcmp(unit, UNIT_NANOSECONDS) == 0)
        return "time";
    return strcmp(unit, UNIT_BYTES) == 0 ? "bytes" : "samples";
}

static bool take_id(struct str *text, struct str label, int32_t *id)
{
    struct str rest = *text;
    uint64_t value;
    if (!str_take(&rest, label) ||
        !(str_take(&rest, STR("0x")) ? str_take_hex : str_take_decimal)(&rest, &value))
        return false;
    *id = value <= INT32_MAX ? (int32_t)value : -1;
    *text = str_trim_left(rest);
    return true;
}

/* A root with the ids of `Process 7 Thread 8 "oven"` in it would differ from run to run. */
static void name_thread(struct reading *reading)
{
    struct sample *sample = &reading->parser->sample;
    struct str name = reading->name;
    if (take_id(&name, STR("Process "), &sample->pid) ||
        take_id(&name, STR("rbspy profile - pid "), &sample->pid))
        sample->fields |= FIELD_PID;
    if (take_id(&name, STR("Thread "), &sample->tid))
        sample->fields |= FIELD_TID;
    bool is_quoted = str_take(&name, STR("\"")) && str_drop(&name, STR("\""));
    if (is_quoted || reading->is_one_of_several)
        import_name_thread(reading->parser, name);
}

/* A value of the profile in hand, in our unit. */
static double scaled(struct reading *reading, double value)
{
    value *= reading->scale;
    if (fabs(value) < LARGEST_VALUE)
        return value;
    import_fail(reading->parser, "a weight or time is no number, or is out of range");
    return 0;
}

/* Gives the stack in hand what lies between two positions. Rounding those keeps the total. */
static void emit(struct reading *reading, double start, double end)
{
    struct import_parser *parser = reading->parser;
    if (end < start || end >= LARGEST_VALUE)
        import_fail(parser, "a weight is negative or too large, or events are out of order");
    if (parser->failed)
        return;
    uint64_t weight = (uint64_t)(llround(end) - llround(start));
    bool is_time = strcmp(reading->unit, UNIT_NANOSECONDS) == 0;
    reading->has_fractions |= !is_time && end - start != (double)weight;
    reading->total += (double)weight;
    reading->samples += weight > 0;
    import_begin_stack(parser);
    name_thread(reading);
    if (is_time) {
        /* A timeline spreads each sample of this event over the time that it stands for. */
        parser->sample.event = STR(EVENT_WALL_CLOCK);
        parser->sample.time_ns = (uint64_t)llround(fmax(end, 0));
        parser->sample.fields |= FIELD_TIME;
    }
    for (size_t i = reading->stack.count; i-- > 0 && !parser->failed;)
        import_add_shared_frame(parser, reading->stack.items[i]);
    if (!parser->frames.count && !parser->sample.comm.len)
        import_add_frame(parser, (struct frame){0});
    import_end_stack(parser, parser->import->wants_counts ? 1 : weight);
}

static struct frame *frame_at(struct reading *reading, struct json number)
{
    int32_t index = json_index(number);
    if (index >= 0 && (size_t)index < reading->frames.count)
        return reading->frames.items[index];
    import_fail(reading->parser, "a stack refers to a frame that is not there");
    return NULL;
}

static void take_samples(struct reading *reading, struct json profile)
{
    struct json samples = json_member(profile, "samples"),
                weights = json_member(profile, "weights");
    if (json_count(samples) != json_count(weights))
        import_fail(reading->parser, "there are %zu samples, but %zu weights", json_count(samples),
                    json_count(weights));
    double position = scaled(reading, json_number_or(json_member(profile, "startValue"), 0));
    for (size_t i = 0; i < json_count(samples) && !reading->parser->failed; i++) {
        struct json stack = json_item(samples, i);
        reading->stack.count = 0;
        json_each (number, stack)
            array_push(&reading->stack, frame_at(reading, *number));
        double end = position + scaled(reading, json_number_or(json_item(weights, i), NAN));
        emit(reading, position, end);
        position = end;
    }
}

static void take_events(struct reading *reading, struct json profile)
{
    struct import_parser *parser = reading->parser;
    struct json events = json_member(profile, "events");
    double position = -LARGEST_VALUE;
    if (parser->import->wants_counts)
        import_fail(parser, "an evented profile has no samples to count; leave out --count");
    reading->has_events = true;
    reading->stack.count = 0;
    for (size_t i = 0; i < json_count(events) && !parser->failed; i++) {
        struct json event = json_item(events, i);
        struct str type = json_text(json_member(event, "type"));
        struct frame *frame = frame_at(reading, json_member(event, "frame"));
        double at = scaled(reading, json_number_or(json_member(event, "at"), NAN));
        if (at < position || (at > position && reading->stack.count))
            emit(reading, position, at);
        position = at;
        if (str_equal(type, STR("O")))
            array_push(&reading->stack, frame);
        else if (str_equal(type, STR("C")) && reading->stack.count &&
                 array_last(&reading->stack) == frame)
            reading->stack.count--;
        else
            import_fail(parser, "event %zu neither opens a frame nor closes the innermost", i + 1);
    }
    if (reading->stack.count) {
        double end = scaled(reading, json_number_or(json_member(profile, "endValue"), 0));
        emit(reading, position, fmax(end, position));
    }
}

/* Weights of unlike units cannot be added, so the first unit is kept unless another is wanted. */
static bool keeps_unit(struct reading *reading, struct import_unit unit)
{
    const char *wanted = reading->event ? reading->event : reading->parser->wanted_event;
    if (wanted && strcmp(wanted, event_of(unit.name)) != 0)
        return false;
    reading->event = event_of(unit.name);
    reading->unit = strcmp(unit.name, UNIT_EVENTS) == 0 ? UNIT_SAMPLES : unit.name;
    return true;
}

static void take_profile(struct reading *reading, struct json profile, struct buffer *left_out)
{
    struct import_unit unit = unit_of(profile);
    struct str type = json_text(json_member(profile, "type"));
    bool is_sampled = str_equal(type, STR("sampled"));
    if (!unit.name || !(is_sampled || str_equal(type, STR("evented")))) {
        import_fail(reading->parser, "a profile has a type or unit that speedscope does not");
    } else if (keeps_unit(reading, unit)) {
        reading->name = json_text(json_member(profile, "name"));
        reading->scale = (double)unit.scale;
        (is_sampled ? take_samples : take_events)(reading, profile);
    } else if (!strstr(buffer_cstr(left_out), event_of(unit.name))) {
        buffer_printf(left_out, "%s%s", left_out->len ? ", " : "", event_of(unit.name));
    }
}

static void take_frames(struct reading *reading, struct json frames)
{
    reading->frames.count = 0;
    json_each (frame, frames) {
        struct source_frame source = {json_text(json_member(*frame, "name")),
                                      json_text(json_member(*frame, "file")),
                                      json_index(json_member(*frame, "line"))};
        array_push(&reading->frames,
                   source_frame_share_named(reading->parser, source, (struct frame){0}));
    }
}

static void take_document(void *context, struct json document)
{
    struct reading *reading = context;
    struct import_parser *parser = reading->parser;
    struct json profiles = json_member(document, "profiles");
    if (profiles.kind != JSON_ARRAY) {
        import_fail(parser, "this JSON has no \"profiles\", so it is not from speedscope");
        return;
    }
    SCOPED_BUFFER(left_out);
    take_frames(reading, json_member(json_member(document, "shared"), "frames"));
    reading->is_one_of_several = json_count(profiles) > 1;
    json_each (profile, profiles)
        take_profile(reading, *profile, &left_out);
    if (left_out.len && !reading->event)
        import_fail(parser, "no samples of event '%s'; the input has %s", parser->wanted_event,
                    buffer_cstr(&left_out));
    else if (left_out.len && !parser->failed && !parser->wanted_event)
        notice(parser->reader->notices,
               "%s: took the profiles of %s; --event-filter picks others: %s", parser->input_name,
               reading->event, buffer_cstr(&left_out));
}

static void read_input(struct import_parser *parser, struct input *input)
{
    struct reading reading = {parser};
    /* A name may be anything, so what is in its parentheses need not be arguments. */
    parser->reader->info.signatures = true;
    json_read(parser, input, &(struct json_handlers){take_document, .context = &reading});
    bool has_period = !reading.has_events && reading.samples > 0;
    if (reading.event)
        import_set_measure(parser, reading.event, reading.unit,
                           has_period ? reading.total / reading.samples : 0);
    if (reading.has_fractions && !parser->failed)
        notice(parser->reader->notices, "%s: weights with fractions were rounded", input->name);
    array_deinit(&reading.frames);
    array_deinit(&reading.stack);
}

const struct importer speedscope_importer = {
    .name = "speedscope", .read = read_input, .has_times = true};
