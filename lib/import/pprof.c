/*
 * pprof's profile.proto, as Go, pexport and many others write it. A sample is a list of locations
 * from the leaf, a value of each sample type, and labels.
 */
#include "import/gunzip.h"
#include "import/pprof_types.h"
#include "import/protobuf.h"
#include "import/source_frames.h"

/* The field numbers of the messages in a profile. */
enum {
    SAMPLE_LOCATIONS = 1,
    SAMPLE_VALUES,
    SAMPLE_LABEL
};
enum {
    LABEL_KEY = 1,
    LABEL_TEXT,
    LABEL_NUMBER
};
enum {
    MAPPING_FILE = 5
};
enum {
    LOCATION_MAPPING = 2,
    LOCATION_ADDRESS,
    LOCATION_LINE
};
enum {
    LINE_FUNCTION = 1,
    LINE_NUMBER
};
enum {
    FUNCTION_NAME = 2,
    FUNCTION_SYSTEM_NAME,
    FUNCTION_FILE
};

struct reading {
    struct import_parser *parser;
    struct pprof_tables tables;
    struct pprof_choice type;
    ARRAY(struct frame *) frames; /* of each location met so far, leaf first, and then NULL */
    struct table first_frames;    /* by a location's id: its index in `frames`, plus one */

    /* Of the sample in hand. */
    protobuf_numbers locations, values;
    struct str waker, waker_stack;
};

static struct source_frame read_line(struct pprof_tables *tables, struct str message)
{
    uint64_t line[LINE_NUMBER + 1], function[FUNCTION_FILE + 1] = {0};
    pprof_read_values(tables, message, line, COUNT_OF(line));
    if (line[LINE_FUNCTION])
        pprof_read_values(tables, pprof_item(tables, PPROF_FUNCTION, line[LINE_FUNCTION]), function,
                          COUNT_OF(function));
    struct str name = pprof_string(tables, function[FUNCTION_NAME]);
    return (struct source_frame){
        name.len ? name : pprof_string(tables, function[FUNCTION_SYSTEM_NAME]),
        pprof_string(tables, function[FUNCTION_FILE]), (int64_t)line[LINE_NUMBER]};
}

/* All of a location's lines but the last are inlined calls. With none, it is an unnamed address. */
static void make_frames(struct reading *reading, struct str message)
{
    struct pprof_tables *tables = &reading->tables;
    uint64_t location[LOCATION_ADDRESS + 1], mapping[MAPPING_FILE + 1];
    pprof_read_values(tables, message, location, COUNT_OF(location));
    pprof_read_values(tables, pprof_item(tables, PPROF_MAPPING, location[LOCATION_MAPPING]),
                      mapping, COUNT_OF(mapping));
    const struct frame host = {.address = location[LOCATION_ADDRESS],
                               .object = pprof_string(tables, mapping[MAPPING_FILE])};
    struct frame *latest = NULL;
    struct cursor cursor = cursor_over(message);
    for (struct protobuf_field field; protobuf_take_field(&cursor, &field);) {
        if (field.number != LOCATION_LINE)
            continue;
        if (latest && latest->kind != FRAME_INTERPRETED) {
            latest->host_kind = latest->kind;
            latest->kind = FRAME_INLINED;
        }
        latest = source_frame_share_named(reading->parser, read_line(tables, field.bytes), host);
        array_push(&reading->frames, latest);
    }
    if (!latest)
        array_push(&reading->frames, import_share_frame(reading->parser, host));
    array_push(&reading->frames, NULL);
}

static void add_location(struct reading *reading, uint64_t id)
{
    uint64_t position = table_get(&reading->first_frames, id).number;
    if (!position) {
        position = reading->frames.count + 1;
        table_put(&reading->first_frames, id, TABLE_NUMBER(position));
        make_frames(reading, pprof_item(&reading->tables, PPROF_LOCATION, id));
    }
    for (struct frame **frame = &reading->frames.items[position - 1]; *frame; frame++)
        import_add_shared_frame(reading->parser, *frame);
}

static bool names_thread(struct str key)
{
    static const char *const keys[] = {"thread",     "thread_name", "thread name",
                                       "threadName", "thread_comm", "comm"};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (str_equal(key, str_from(keys[i])))
            return true;
    return false;
}

static void take_label(struct reading *reading, struct str message)
{
    struct sample *sample = &reading->parser->sample;
    uint64_t label[LABEL_NUMBER + 1];
    pprof_read_values(&reading->tables, message, label, COUNT_OF(label));
    struct str key = pprof_string(&reading->tables, label[LABEL_KEY]);
    struct str text = pprof_string(&reading->tables, label[LABEL_TEXT]);
    uint64_t id = label[LABEL_NUMBER];
    bool is_id = (!text.len || str_to_decimal(text, &id)) && id <= INT32_MAX;
    if (names_thread(key)) {
        import_name_thread(reading->parser, text);
    } else if (is_id && str_equal(key, STR("pid"))) {
        sample->pid = (int32_t)id;
        sample->fields |= FIELD_PID;
    } else if (is_id && str_equal(key, STR("tid"))) {
        sample->tid = (int32_t)id;
        sample->fields |= FIELD_TID;
    } else if (str_equal(key, STR("waker"))) {
        reading->waker = text;
    } else if (str_equal(key, STR("waker_stack"))) {
        reading->waker_stack = text;
    }
}

/* As pexport labels a wait: with the waker's thread, and with its stack folded from the root. */
static void add_waker(struct reading *reading)
{
    struct import_parser *parser = reading->parser;
    struct frame waker = {.symbol = reading->waker, .object = STR(NAME_WAKER)};
    import_add_shared_frame(parser, import_share_frame(parser, waker));
    size_t first = parser->frames.count;
    for (struct str rest = reading->waker_stack; rest.len && !parser->failed;) {
        struct source_frame source = {.function = str_take_until(&rest, ';')};
        import_add_shared_frame(parser,
                                source_frame_share_named(parser, source, (struct frame){0}));
    }
    import_reverse_frames(parser, first, parser->frames.count);
    parser->import->measure.has_wakers = true;
}

static void read_sample(struct reading *reading, struct str message)
{
    struct cursor cursor = cursor_over(message);
    reading->locations.count = reading->values.count = 0;
    reading->waker = reading->waker_stack = STR("");
    for (struct protobuf_field field; protobuf_take_field(&cursor, &field);) {
        if (field.number == SAMPLE_LOCATIONS)
            cursor.overrun = !protobuf_add_numbers(&reading->locations, &field);
        else if (field.number == SAMPLE_VALUES)
            cursor.overrun = !protobuf_add_numbers(&reading->values, &field);
        else if (field.number == SAMPLE_LABEL)
            take_label(reading, field.bytes);
    }
    if (cursor.overrun || reading->values.count != reading->tables.items[PPROF_SAMPLE_TYPE].count)
        pprof_fail_damaged(&reading->tables, "a sample does not have one value of each type");
}

static void take_sample(struct reading *reading, struct str message)
{
    struct import_parser *parser = reading->parser;
    import_begin_stack(parser);
    read_sample(reading, message);
    uint64_t value = parser->failed ? 0 : reading->values.items[reading->type.index], weight = 0;
    if (value > INT64_MAX)
        import_fail(parser,
                    "%.*s has negative values, as a difference has; fold each of the two profiles, "
                    "and compare them with pdiff",
                    STR_ARG(reading->type.name));
    else if (__builtin_mul_overflow(value, reading->type.scale, &weight))
        import_fail(parser, "a sample weighs more than 64 bits can hold");
    if (!weight)
        return;
    array_each (id, &reading->locations)
        if (!parser->failed)
            add_location(reading, *id);
    if (!parser->frames.count && !parser->sample.comm.len)
        import_add_frame(parser, (struct frame){0});
    if (reading->waker.len)
        add_waker(reading);
    import_end_stack(parser, weight);
}

static void take_profile(struct import_parser *parser, struct str bytes)
{
    struct reading reading = {parser};
    pprof_tables_init(&reading.tables, parser, bytes);
    if (!parser->failed)
        reading.type = pprof_choose_type(&reading.tables);
    array_each (sample, &reading.tables.items[PPROF_SAMPLE])
        if (!parser->failed)
            take_sample(&reading, *sample);
    pprof_tables_deinit(&reading.tables);
    array_deinit(&reading.frames);
    table_deinit(&reading.first_frames);
    array_deinit(&reading.locations);
    array_deinit(&reading.values);
}

/* Several gzip members are several profiles after `cat`, but one after bgzip or pigz -i. */
struct members {
    struct import_parser *parser;
    struct buffer bytes;
    size_t latest; /* where the latest member starts in them */
};

static bool take_piece(void *context, struct str piece)
{
    struct members *members = context;
    struct buffer *bytes = &members->bytes;
    if (bytes->len + piece.len > INT32_MAX) {
        import_fail(members->parser, "larger than the 2 GiB that a protocol buffer can be");
    } else if (piece.len) {
        buffer_add_str(bytes, piece);
    } else {
        struct str earlier = str_head(buffer_str(bytes), members->latest);
        if (earlier.len && pprof_stands_alone(str_skip(buffer_str(bytes), earlier.len)) &&
            pprof_stands_alone(earlier)) {
            take_profile(members->parser, earlier);
            buffer_consume(bytes, earlier.len);
        }
        members->latest = bytes->len;
    }
    return !members->parser->failed;
}

static void read_input(struct import_parser *parser, struct input *input)
{
    struct members members = {parser};
    if (!gunzip_read(input, take_piece, &members, parser->error))
        parser->failed = true;
    else if (members.bytes.len)
        take_profile(parser, buffer_str(&members.bytes));
    buffer_deinit(&members.bytes);
}

const struct importer pprof_importer = {
    .name = "pprof", .read = read_input, .count_event = "samples"};
