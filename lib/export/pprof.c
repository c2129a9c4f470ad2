#include "export/pprof.h"

#include "base/text.h"
#include "profile/frame_ids.h"
#include "profile/naming.h"
#include "profile/wakers.h"
#include "samples/build_ids.h"
#include "samples/event_name.h"
#include "samples/srcline.h"

#include <math.h>
#include <sys/param.h>

#define ZLIB_CONST
#include <zlib.h>

/* The field numbers of profile.proto. */
enum {
    SAMPLE_TYPE = 1,
    SAMPLE,
    MAPPING,
    LOCATION,
    FUNCTION,
    STRING,
    DURATION = 10,
    PERIOD_TYPE,
    PERIOD,
    COMMENT,
    DEFAULT_TYPE
};
enum {
    ID = 1
};
enum {
    TYPE_NAME = 1,
    TYPE_UNIT
};
enum {
    SAMPLE_LOCATIONS = 1,
    SAMPLE_VALUES,
    SAMPLE_LABEL,
    LABEL_KEY = 1,
    LABEL_TEXT
};
enum {
    MAPPING_LIMIT = 3,
    MAPPING_FILE = 5,
    MAPPING_BUILD_ID,
    MAPPING_HAS_FUNCTIONS,
    MAPPING_HAS_FILES,
    MAPPING_HAS_LINES,
    MAPPING_HAS_INLINES
};
enum {
    LOCATION_MAPPING = 2,
    LOCATION_ADDRESS,
    LOCATION_LINE,
    LINE_FUNCTION = 1,
    LINE_NUMBER
};
enum {
    FUNCTION_NAME = 2,
    FUNCTION_FILE = 4
};
enum {
    WIRE_NUMBER = 0,
    WIRE_BYTES = 2,
    GZIP_WINDOW = 15 + 16,
    ZLIB_MEMORY_LEVEL = 8
};

/* What a stack of `stacks` holds. A label is a string, and 0 if there is none. */
enum {
    AT_EVENT,
    AT_THREAD_LABEL,
    AT_WAKER_LABEL,
    AT_WAKER_STACK_LABEL,
    AT_LOCATIONS /* from the leaf */
};

/* Each table holds encoded messages, less their ids: a message's id is its own plus one. */
struct pprof {
    struct sample_sink sink;
    struct interner strings, mappings, functions, locations, lines;
    struct interner events;
    struct stacks stacks;
    uint64_t first_ns, last_ns;
    uint32_t program; /* the mapping that is most likely the program's, or 0 */
    struct build_ids build_ids;
    bool has_lines; /* with full paths, as the input has announced */

    struct name_ids folded;
    ARRAY(uint32_t) stack; /* the one in hand */
    struct buffer message;
};

static void add_number(struct buffer *out, unsigned field, uint64_t value)
{
    buffer_add_varint(out, field << 3 | WIRE_NUMBER);
    buffer_add_varint(out, value);
}

static void add_bytes(struct buffer *out, unsigned field, struct str bytes)
{
    buffer_add_varint(out, field << 3 | WIRE_BYTES);
    buffer_add_varint(out, bytes.len);
    buffer_add_str(out, bytes);
}

/* Protocol buffers want valid UTF-8. */
static uint32_t string_of(struct pprof *pprof, struct str text)
{
    SCOPED_BUFFER(printable);
    text_add_printable(&printable, text);
    return intern(&pprof->strings, buffer_str(&printable));
}

/* 0 for a frame with no object. */
static uint32_t mapping_of(void *context, const struct frame *frame, const struct frame *host)
{
    struct pprof *pprof = context;
    struct str object = frame->object;
    (void)host;
    if (!object.len)
        return 0;
    SCOPED_BUFFER(mapping);
    add_number(&mapping, MAPPING_LIMIT, UINT64_MAX);
    add_number(&mapping, MAPPING_FILE, string_of(pprof, object));
    const struct build_id *build_id = build_ids_find(&pprof->build_ids, object);
    if (build_id)
        add_number(&mapping, MAPPING_BUILD_ID,
                   string_of(pprof, str_from(build_id_text(build_id).hex)));
    /* Or pprof would look for the file, to name the addresses itself. */
    add_number(&mapping, MAPPING_HAS_FUNCTIONS, true);
    if (pprof->has_lines) {
        add_number(&mapping, MAPPING_HAS_FILES, true);
        add_number(&mapping, MAPPING_HAS_LINES, true);
    }
    add_number(&mapping, MAPPING_HAS_INLINES, true);
    uint32_t id = intern(&pprof->mappings, buffer_str(&mapping)) + 1;
    if (!pprof->program && str_starts(object, STR("/")) && !str_find(object, STR(".so")))
        pprof->program = id;
    return id;
}

/* An entry of `lines`, ready to be part of a location. */
static uint32_t line_of(void *context, const struct frame *frame, const struct frame *host)
{
    struct pprof *pprof = context;
    (void)host;
    SCOPED_BUFFER(name);
    SCOPED_BUFFER(message);
    SCOPED_BUFFER(path);
    struct str file;
    uint64_t number = 0;
    if (srcline_split(frame->srcline, &file, &number))
        srcline_add_plain_file(&path, file);
    if (!frame_is_named(frame))
        naming_add_frame(&name, &(struct naming){0}, frame, false);
    add_number(&message, FUNCTION_NAME,
               string_of(pprof, name.len ? buffer_str(&name) : frame->symbol));
    add_number(&message, FUNCTION_FILE, string_of(pprof, buffer_str(&path)));
    uint32_t function = intern(&pprof->functions, buffer_str(&message)) + 1;

    message.len = name.len = 0;
    add_number(&message, LINE_FUNCTION, function);
    add_number(&message, LINE_NUMBER, number);
    add_bytes(&name, LOCATION_LINE, buffer_str(&message));
    return intern(&pprof->lines, buffer_str(&name));
}

/* One address: the calls that are inlined there, and last their host. */
static uint32_t location_of(struct pprof *pprof, struct frame *const *frames, size_t count)
{
    const struct frame_ids lines = {line_of, pprof, .slot = 0};
    const struct frame_ids mappings = {mapping_of, pprof, .slot = 1};
    struct frame *host = frames[count - 1];
    struct buffer *location = &pprof->message;
    location->len = 0;
    add_number(location, LOCATION_MAPPING, frame_id(&mappings, host));
    add_number(location, LOCATION_ADDRESS, host->address);
    for (size_t i = 0; i < count; i++)
        buffer_add_str(location, interner_text(&pprof->lines, frame_id(&lines, frames[i])));
    return intern(&pprof->locations, buffer_str(location)) + 1;
}

static uint32_t location_of_name(void *context, struct str name)
{
    struct pprof *pprof = context;
    struct frame frame = naming_parse_frame(name, pprof->has_lines);
    if (frame.kind == FRAME_KERNEL)
        frame.object = STR(NAME_KERNEL);
    return location_of(pprof, &(struct frame *){&frame}, 1);
}

static void begin_stack(struct pprof *pprof, struct str event, struct str comm)
{
    pprof->stack.count = 0;
    array_extend_zeroed(&pprof->stack, AT_LOCATIONS);
    pprof->stack.items[AT_EVENT] = intern(&pprof->events, event);
    pprof->stack.items[AT_THREAD_LABEL] = comm.len ? string_of(pprof, comm) : 0;
}

/* As locations, a waker's frames would pass for callers or callees of the wait. */
static void label_waker(struct pprof *pprof, struct str thread, struct str stack)
{
    str_drop(&stack, STR(";"));
    pprof->stack.items[AT_WAKER_LABEL] = string_of(pprof, thread);
    pprof->stack.items[AT_WAKER_STACK_LABEL] = string_of(pprof, stack);
}

/* `frames` starts with the FRAME_WAKER. */
static void take_waker(struct pprof *pprof, struct frame *const *frames, size_t count)
{
    SCOPED_BUFFER(stack);
    for (size_t i = count; i-- > 1;) {
        naming_add_frame(&stack, &(struct naming){0}, frames[i], false);
        buffer_add_char(&stack, ';');
    }
    label_waker(pprof, frames[0]->symbol, buffer_str(&stack));
}

static struct str function_of_name(const struct pprof *pprof, uint32_t name)
{
    return naming_parse_frame(interner_text(&pprof->folded.names, name), pprof->has_lines).symbol;
}

static void take_folded_waker(struct pprof *pprof, const uint32_t *names, size_t count)
{
    SCOPED_BUFFER(stack);
    for (size_t i = count - 1; i-- > 0;) {
        buffer_add_str(&stack, function_of_name(pprof, names[i]));
        buffer_add_char(&stack, ';');
    }
    label_waker(pprof, function_of_name(pprof, names[count - 1]), buffer_str(&stack));
}

static void end_stack(struct pprof *pprof, weight_t weight)
{
    stacks_add_sample(&pprof->stacks, (struct stack){pprof->stack.items, pprof->stack.count},
                      weight);
}

static bool take_sample(struct sample_sink *sink, const struct sample *sample, struct error *error)
{
    struct pprof *pprof = (struct pprof *)sink;
    (void)error;
    if (sample->fields & FIELD_TIME) {
        uint64_t start_ns = sample->time_ns - sample_length_ns(sample);
        pprof->first_ns = pprof->last_ns ? MIN(pprof->first_ns, start_ns) : start_ns;
        pprof->last_ns = MAX(pprof->last_ns, sample->time_ns);
    }
    begin_stack(pprof, sample->event, sample->comm);
    size_t depth = sample_own_depth(sample);
    if (depth < sample->depth)
        take_waker(pprof, sample->frames + depth, sample->depth - depth);
    for (size_t first = 0, last = 0; first < depth; first = ++last) {
        while (last + 1 < depth && sample->frames[last]->kind == FRAME_INLINED &&
               sample->frames[last + 1]->address == sample->frames[last]->address)
            last++;
        array_push(&pprof->stack, location_of(pprof, sample->frames + first, last - first + 1));
    }
    end_stack(pprof, weight_of(sample_weight(sample)));
    return true;
}

static void take_comment(struct sample_sink *sink, struct str line)
{
    struct pprof *pprof = (struct pprof *)sink;
    struct str object;
    struct build_id id;
    pprof->has_lines |= comments_announce_lines(line);
    if (comments_parse_object(line, &object, &id))
        build_ids_set(&pprof->build_ids, object, &id);
}

static void take_folded(void *context, const struct weighted_stack *weighted)
{
    struct pprof *pprof = context;
    pprof->has_lines = weighted->has_lines;
    const uint32_t *locations = name_ids_update(&pprof->folded, location_of_name, pprof);
    begin_stack(pprof, STR(""), STR(""));
    struct stack stack = weighted->stack;
    size_t depth = wakers_own_depth(&pprof->folded.names, stack);
    if (depth < stack.depth)
        take_folded_waker(pprof, stack.names + depth + 1, stack.depth - depth - 1);
    for (size_t i = depth; i-- > 0;)
        array_push(&pprof->stack, locations[stack.names[i]]);
    end_stack(pprof, weighted->weight);
}

struct pprof *pprof_create(void)
{
    struct pprof *pprof = memory_new(struct pprof);
    pprof->sink.sample = take_sample;
    pprof->sink.comment = take_comment;
    intern(&pprof->strings, STR(""));
    return pprof;
}

void pprof_destroy(struct pprof *pprof)
{
    if (!pprof)
        return;
    struct interner *interners[] = {&pprof->strings,   &pprof->mappings, &pprof->functions,
                                    &pprof->locations, &pprof->lines,    &pprof->events};
    for (size_t i = 0; i < COUNT_OF(interners); i++)
        interner_deinit(interners[i]);
    stacks_deinit(&pprof->stacks);
    build_ids_deinit(&pprof->build_ids);
    name_ids_deinit(&pprof->folded);
    array_deinit(&pprof->stack);
    buffer_deinit(&pprof->message);
    free(pprof);
}

struct sample_sink *pprof_sink(struct pprof *pprof)
{
    return &pprof->sink;
}

struct stack_sink pprof_stack_sink(struct pprof *pprof)
{
    return (struct stack_sink){&pprof->folded.names, take_folded, pprof, .takes_lines = true};
}

/* The servers know CPU time and memory by the names that Go gives them. */
static struct str name_of_type(const struct pprof *pprof, struct str event, const char *unit)
{
    struct str base = event_name_base(event);
    bool is_size = strcmp(unit, UNIT_BYTES) == 0;
    if (is_size && str_equal(base, STR(EVENT_HEAP)))
        return STR("alloc_space");
    if (is_size && str_equal(base, STR(EVENT_LEAKS)))
        return STR("inuse_space");
    if (strcmp(unit, UNIT_NANOSECONDS) == 0 && interner_count(&pprof->events) == 1 &&
        (str_equal(base, STR("cpu-clock")) || str_equal(base, STR("task-clock"))))
        return STR("cpu");
    return event.len ? event : STR(UNIT_EVENTS);
}

static struct str name_of_unit(const char *unit)
{
    if (strcmp(unit, UNIT_NANOSECONDS) == 0)
        return STR("nanoseconds");
    return strcmp(unit, UNIT_BYTES) == 0 ? STR("bytes") : STR("count");
}

/* Returns the string of the name. */
static uint32_t add_type(struct pprof *pprof, struct buffer *out, unsigned field, struct str event,
                         const char *unit)
{
    bool is_space = field == PERIOD_TYPE && strcmp(unit, UNIT_BYTES) == 0;
    uint32_t name = string_of(pprof, is_space ? STR("space") : name_of_type(pprof, event, unit));
    SCOPED_BUFFER(type);
    add_number(&type, TYPE_NAME, name);
    add_number(&type, TYPE_UNIT, string_of(pprof, name_of_unit(unit)));
    add_bytes(out, field, buffer_str(&type));
    return name;
}

/* Folded stacks have one value. Samples have their number, then a value for each event. */
static void add_types(struct pprof *pprof, const struct profile_summary *summary,
                      struct buffer *out)
{
    struct str event = interner_text(&pprof->events, 0);
    const char *unit = event_name_unit(event);
    double period = 0;
    if (summary) {
        const struct measure *measure = &summary->measure;
        unit = profile_unit(summary);
        event = str_from(measure->event && strcmp(unit, UNIT_SAMPLES) != 0 ? measure->event : unit);
        period = measure->period;
    } else {
        double weight = 0;
        double samples = 0;
        for (uint32_t id = 0; id < stacks_count(&pprof->stacks); id++) {
            bool is_first_event = stacks_get(&pprof->stacks, id).names[AT_EVENT] == 0;
            weight += is_first_event ? weight_value(pprof->stacks.weights.items[id]) : 0;
            samples += is_first_event ? (double)pprof->stacks.samples.items[id] : 0;
        }
        period = weight / samples;
        add_type(pprof, out, SAMPLE_TYPE, STR(UNIT_SAMPLES), UNIT_SAMPLES);
    }
    add_number(out, DEFAULT_TYPE, add_type(pprof, out, SAMPLE_TYPE, event, unit));
    add_type(pprof, out, PERIOD_TYPE, event, unit);
    add_number(out, PERIOD, (uint64_t)fmin(round(period), (double)(INT64_MAX / 2)));
    for (uint32_t id = 1; id < interner_count(&pprof->events); id++)
        add_type(pprof, out, SAMPLE_TYPE, interner_text(&pprof->events, id),
                 event_name_unit(interner_text(&pprof->events, id)));
}

static void add_label(struct pprof *pprof, struct buffer *sample, struct str key, uint32_t text)
{
    if (!text)
        return;
    SCOPED_BUFFER(label);
    add_number(&label, LABEL_KEY, string_of(pprof, key));
    add_number(&label, LABEL_TEXT, text);
    add_bytes(sample, SAMPLE_LABEL, buffer_str(&label));
}

static void add_sample(struct pprof *pprof, uint32_t id, bool with_count, struct buffer *out)
{
    struct stack stack = stacks_get(&pprof->stacks, id);
    SCOPED_BUFFER(sample);
    SCOPED_BUFFER(part);
    for (size_t i = AT_LOCATIONS; i < stack.depth; i++)
        buffer_add_varint(&part, stack.names[i]);
    add_bytes(&sample, SAMPLE_LOCATIONS, buffer_str(&part));

    part.len = 0;
    if (with_count)
        buffer_add_varint(&part, pprof->stacks.samples.items[id]);
    for (uint32_t event = 0; event < interner_count(&pprof->events); event++)
        buffer_add_varint(&part, event == stack.names[AT_EVENT]
                                     ? weight_count(pprof->stacks.weights.items[id])
                                     : 0);
    add_bytes(&sample, SAMPLE_VALUES, buffer_str(&part));

    add_label(pprof, &sample, STR("thread"), stack.names[AT_THREAD_LABEL]);
    add_label(pprof, &sample, STR("waker"), stack.names[AT_WAKER_LABEL]);
    add_label(pprof, &sample, STR("waker_stack"), stack.names[AT_WAKER_STACK_LABEL]);
    add_bytes(out, SAMPLE, buffer_str(&sample));
}

static void add_table(struct buffer *out, unsigned field, const struct interner *table,
                      uint32_t first)
{
    SCOPED_BUFFER(message);
    for (uint32_t i = 0; i < interner_count(table); i++) {
        uint32_t id = (first + i) % interner_count(table);
        message.len = 0;
        if (field != STRING)
            add_number(&message, ID, (uint64_t)id + 1);
        buffer_add_str(&message, interner_text(table, id));
        add_bytes(out, field, buffer_str(&message));
    }
}

static bool add_gzipped(struct buffer *out, struct str bytes, struct error *error)
{
    z_stream stream = {.next_in = (const Bytef *)bytes.ptr, .avail_in = (uInt)bytes.len};
    if (bytes.len > INT32_MAX)
        return fail(error, "the profile is larger than the 2 GiB that a protocol buffer can be");
    if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW, ZLIB_MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        out_of_memory();
    stream.avail_out = (uInt)deflateBound(&stream, bytes.len);
    stream.next_out = (Bytef *)buffer_reserve(out, stream.avail_out);
    deflate(&stream, Z_FINISH);
    out->len += stream.total_out;
    deflateEnd(&stream);
    return true;
}

bool pprof_write(struct pprof *pprof, const struct stream_info *info,
                 const struct profile_summary *summary, struct writer *out, struct error *error)
{
    if (summary && summary->has_fractions)
        return fail(error, "pprof holds only whole numbers, and these counts have fractions; "
                           "multiply them up with awk");
    array_each (weight, &pprof->stacks.weights)
        if (*weight > weight_of(INT64_MAX))
            return fail(error, "a stack weighs more than the 63 bits that pprof holds");

    SCOPED_BUFFER(profile);
    const char *command = summary ? summary->measure.command : info->command;
    add_types(pprof, summary, &profile);
    add_number(&profile, DURATION, pprof->last_ns - pprof->first_ns);
    if (command)
        add_number(&profile, COMMENT, string_of(pprof, str_from(command)));
    for (uint32_t id = 0; id < stacks_count(&pprof->stacks); id++)
        add_sample(pprof, id, !summary, &profile);
    /* Readers take the first for the program. */
    add_table(&profile, MAPPING, &pprof->mappings, MAX(pprof->program, 1) - 1);
    add_table(&profile, LOCATION, &pprof->locations, 0);
    add_table(&profile, FUNCTION, &pprof->functions, 0);
    add_table(&profile, STRING, &pprof->strings, 0);
    return add_gzipped(&out->buffer, buffer_str(&profile), error);
}
