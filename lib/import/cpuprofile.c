/*
 * The profiles of `node --cpu-prof` and of Chrome. A .cpuprofile is one of import/v8_profile.h. A
 * performance trace has one for each thread, in pieces among its other events:
 *
 *     {"name": "Profile", "pid": 7, "tid": 7, "id": "0x1", "args": {"data": {"startTime": 812}}},
 *     {"name": "ProfileChunk", "pid": 7, "id": "0x1", "args": {"data": {"cpuProfile": {"nodes": ...
 */
#include "base/intern.h"
#include "base/text.h"
#include "import/v8_profile.h"
#include "samples/event_name.h"

#define EVENT_CPU "cpu-clock"

struct traced_profile {
    struct v8_profile profile;
    bool has_begun;
};

struct reading {
    struct import_parser *parser;
    bool keeps_idle;
    struct v8_totals totals;

    /* Of the trace in hand. */
    bool has_events;
    struct interner keys;                  /* a profile's process and id */
    ARRAY(struct traced_profile) profiles; /* by id in `keys` */
    struct table thread_names;             /* by thread_key() */
};

static struct sample thread_of(struct json event)
{
    return (struct sample){.fields = FIELD_PID | FIELD_TID,
                           .pid = json_index(json_member(event, "pid")),
                           .tid = json_index(json_member(event, "tid"))};
}

static uint64_t thread_key(struct sample thread)
{
    return table_key_of_pair((uint32_t)thread.pid, (uint32_t)thread.tid);
}

static struct traced_profile *profile_of(struct reading *reading, struct json event)
{
    SCOPED_BUFFER(key);
    struct json id = json_member(event, "id");
    buffer_printf(&key, "%d %d %.*s", thread_of(event).pid, json_index(id), STR_ARG(json_text(id)));
    uint32_t index = intern(&reading->keys, buffer_str(&key));
    if (index == reading->profiles.count)
        array_push(&reading->profiles, (struct traced_profile){.profile.parser = reading->parser});
    return &reading->profiles.items[index];
}

static void name_thread(struct reading *reading, struct json event, struct str name)
{
    struct str kept = import_share_text(reading->parser, name);
    table_put(&reading->thread_names, thread_key(thread_of(event)),
              TABLE_POINTER((void *)kept.ptr));
}

static void take_event(void *context, struct json event)
{
    struct reading *reading = context;
    struct str name = json_text(json_member(event, "name"));
    struct json arguments = json_member(event, "args"), data = json_member(arguments, "data");
    reading->has_events |= json_member(event, "ph").kind == JSON_STRING;
    if (str_equal(name, STR("thread_name"))) {
        name_thread(reading, event, json_text(json_member(arguments, "name")));
    } else if (str_equal(name, STR("Profile"))) {
        struct traced_profile *traced = profile_of(reading, event);
        traced->has_begun = true;
        traced->profile.thread = thread_of(event);
        traced->profile.start_us = json_number_or(json_member(data, "startTime"), 0);
    } else if (str_equal(name, STR("ProfileChunk"))) {
        struct traced_profile *traced = profile_of(reading, event);
        struct json chunk = json_member(data, "cpuProfile");
        v8_profile_add_nodes(&traced->profile, json_member(chunk, "nodes"));
        v8_profile_add_samples(&traced->profile, json_member(chunk, "samples"),
                               json_member(data, "timeDeltas"), json_member(data, "lines"));
    }
}

static void forget_trace(struct reading *reading)
{
    array_each (traced, &reading->profiles)
        v8_profile_deinit(&traced->profile);
    array_deinit(&reading->profiles);
    interner_deinit(&reading->keys);
    reading->keys = (struct interner){0};
    table_deinit(&reading->thread_names);
    reading->has_events = false;
}

static void finish_trace(struct reading *reading)
{
    array_each (traced, &reading->profiles) {
        if (!traced->has_begun)
            import_fail(reading->parser, "the trace lacks the start of a profile, as when its "
                                         "buffer has wrapped around; record a shorter one");
        struct sample *thread = &traced->profile.thread;
        const char *name = table_get(&reading->thread_names, thread_key(*thread)).pointer;
        thread->comm = str_from(name ? name : "");
        v8_profile_emit(&traced->profile, reading->keeps_idle, &reading->totals);
    }
}

static void take_profile(struct reading *reading, struct json whole)
{
    struct v8_profile profile = {.parser = reading->parser,
                                 .start_us = json_number_or(json_member(whole, "startTime"), 0),
                                 .end_us = json_number_or(json_member(whole, "endTime"), 0)};
    v8_profile_add_nodes(&profile, json_member(whole, "nodes"));
    v8_profile_add_samples(&profile, json_member(whole, "samples"),
                           json_member(whole, "timeDeltas"), (struct json){JSON_NULL});
    v8_profile_emit(&profile, reading->keeps_idle, &reading->totals);
    v8_profile_deinit(&profile);
}

static void take_document(void *context, struct json document)
{
    struct reading *reading = context;
    /* The inspector's Profiler.stop wraps it so. */
    if (json_member(document, "profile").kind == JSON_OBJECT)
        document = json_member(document, "profile");
    if (json_member(document, "nodes").kind == JSON_ARRAY)
        take_profile(reading, document);
    else if (reading->profiles.count)
        finish_trace(reading);
    else if (reading->has_events)
        import_fail(reading->parser,
                    "this trace has events but no JavaScript samples; open it in Perfetto");
    else if (json_member(document, "profiles").kind == JSON_ARRAY)
        import_fail(reading->parser, "this is a speedscope file; use --from speedscope");
    else
        import_fail(reading->parser, "this JSON has no \"nodes\", so it is not a cpuprofile");
    forget_trace(reading);
}

static void read_input(struct import_parser *parser, struct input *input)
{
    const char *event = parser->wanted_event ? parser->wanted_event : EVENT_CPU;
    struct reading reading = {parser, .keeps_idle = strcmp(event, EVENT_WALL_CLOCK) == 0};
    if (!reading.keeps_idle && !str_equal(event_name_base(str_from(event)), STR(EVENT_CPU))) {
        import_fail(parser,
                    "no samples of event '%s'; a cpuprofile has " EVENT_CPU
                    " and " EVENT_WALL_CLOCK,
                    event);
        return;
    }
    json_read(parser, input, &(struct json_handlers){take_document, take_event, &reading});
    forget_trace(&reading);

    struct v8_totals totals = reading.totals;
    if (totals.samples || totals.idle_samples)
        import_set_measure(parser, event, UNIT_NANOSECONDS,
                           totals.samples ? totals.weight / (double)totals.samples : 0);
    if (totals.idle_samples && !parser->failed)
        notice(parser->reader->notices,
               "%s: left out %ju sample%s of (idle); to keep them, add "
               "--event-filter " EVENT_WALL_CLOCK,
               input->name, (uintmax_t)totals.idle_samples, text_plural(totals.idle_samples));
}

const struct importer cpuprofile_importer = {
    .name = "cpuprofile", .read = read_input, .has_times = true};
