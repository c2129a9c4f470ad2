#include "import/json.h"

#include "base/text.h"
#include "built_in.h"
#include "import/gunzip.h"

struct json json_member(struct json object, const char *key)
{
    struct str wanted = str_from(key);
    for (size_t i = 0; object.kind == JSON_OBJECT && i < object.size; i += 2)
        if (str_equal(json_text(object.items[i]), wanted))
            return object.items[i + 1];
    return (struct json){JSON_NULL};
}

int32_t json_index(struct json number)
{
    double value = json_number_or(number, -1);
    return value >= 0 && value <= INT32_MAX && value == (int32_t)value ? (int32_t)value : -1;
}

#if HAS_JSON

#include <yajl/yajl_parse.h>

struct builder {
    struct import_parser *parser;
    const struct json_handlers *handlers;
    yajl_handle yajl;
    uint64_t offset; /* of the piece in hand */

    ARRAY(struct json) values; /* the items so far of all open arrays and objects */
    ARRAY(size_t) starts;      /* where the items of each of those begin */
    size_t events_depth;       /* of the open array of events, or 0 */
    struct arena document, event;
};

static struct arena *arena_of(struct builder *builder)
{
    return builder->events_depth ? &builder->event : &builder->document;
}

/* This and yajl's callbacks return whether to go on. */
static int add_value(struct builder *builder, struct json value)
{
    const struct json_handlers *handlers = builder->handlers;
    if (!builder->starts.count) {
        handlers->take_document(handlers->context, value);
        arena_deinit(&builder->document);
    } else if (builder->starts.count == builder->events_depth) {
        handlers->take_event(handlers->context, value);
        arena_deinit(&builder->event);
    } else {
        array_push(&builder->values, value);
    }
    return !builder->parser->failed;
}

static uint32_t checked_size(struct builder *builder, size_t size)
{
    if (size > UINT32_MAX)
        import_fail(builder->parser, "a JSON string or array is longer than the limit of 2^32");
    return (uint32_t)size;
}

static int take_null(void *builder)
{
    return add_value(builder, (struct json){JSON_NULL});
}

static int take_boolean(void *builder, int value)
{
    (void)value;
    return take_null(builder);
}

static int take_number(void *builder, const char *text, size_t len)
{
    uint64_t whole;
    if (str_to_decimal((struct str){text, len}, &whole))
        return add_value(builder, (struct json){JSON_NUMBER, .number = (double)whole});
    SCOPED_BUFFER(copy);
    buffer_add(&copy, text, len);
    return add_value(builder,
                     (struct json){JSON_NUMBER, .number = strtod(buffer_cstr(&copy), NULL)});
}

static int take_string(void *builder, const unsigned char *text, size_t len)
{
    struct str copy = arena_copy(arena_of(builder), (struct str){(const char *)text, len});
    return add_value(builder,
                     (struct json){JSON_STRING, checked_size(builder, len), .text = copy.ptr});
}

static int open_object(void *context)
{
    struct builder *builder = context;
    array_push(&builder->starts, builder->values.count);
    return true;
}

static int open_array(void *context)
{
    struct builder *builder = context;
    size_t depth = builder->starts.count;
    bool holds_events =
        !depth || (depth == 1 && builder->values.count &&
                   str_equal(json_text(array_last(&builder->values)), STR("traceEvents")));
    if (holds_events && builder->handlers->take_event)
        builder->events_depth = depth + 1;
    return open_object(builder);
}

static int close_value(struct builder *builder, enum json_kind kind)
{
    if (builder->starts.count == builder->events_depth)
        builder->events_depth = 0;
    size_t start = builder->starts.items[--builder->starts.count];
    size_t count = builder->values.count - start;
    struct json value = {kind, checked_size(builder, count), .items = NULL};
    if (count) {
        size_t size = count * sizeof value;
        value.items =
            memcpy(arena_alloc(arena_of(builder), size), builder->values.items + start, size);
    }
    builder->values.count = start;
    return add_value(builder, value);
}

static int close_object(void *builder)
{
    return close_value(builder, JSON_OBJECT);
}

static int close_array(void *builder)
{
    return close_value(builder, JSON_ARRAY);
}

static bool take_piece(void *context, struct str piece)
{
    struct builder *builder = context;
    if (!builder->offset)
        str_take(&piece, BYTE_ORDER_MARK);
    if (yajl_parse(builder->yajl, (const unsigned char *)piece.ptr, piece.len) ==
        yajl_status_error) {
        unsigned char *message = yajl_get_error(builder->yajl, false, NULL, 0);
        struct str cause = str_from((const char *)message);
        cause = str_take_until(&cause, '\n');
        import_fail(builder->parser, "not valid JSON at byte %ju: %.*s",
                    (uintmax_t)(builder->offset + yajl_get_bytes_consumed(builder->yajl)),
                    STR_ARG(cause));
        yajl_free_error(builder->yajl, message);
    }
    builder->offset += piece.len;
    return !builder->parser->failed;
}

void json_read(struct import_parser *parser, struct input *input,
               const struct json_handlers *handlers)
{
    static const yajl_callbacks callbacks = {
        .yajl_null = take_null,
        .yajl_boolean = take_boolean,
        .yajl_number = take_number,
        .yajl_string = take_string,
        .yajl_start_map = open_object,
        .yajl_map_key = take_string,
        .yajl_end_map = close_object,
        .yajl_start_array = open_array,
        .yajl_end_array = close_array,
    };
    struct builder builder = {.parser = parser, .handlers = handlers};
    builder.yajl = yajl_alloc(&callbacks, NULL, &builder);
    if (!builder.yajl)
        out_of_memory();
    yajl_config(builder.yajl, yajl_dont_validate_strings, true);
    yajl_config(builder.yajl, yajl_allow_multiple_values, true);
    if (!gunzip_read(input, take_piece, &builder, parser->error))
        parser->failed = true;
    if (builder.starts.count)
        import_fail(parser, "the JSON is cut short at byte %ju", (uintmax_t)builder.offset);
    yajl_free(builder.yajl);
    array_deinit(&builder.values);
    array_deinit(&builder.starts);
    arena_deinit(&builder.document);
    arena_deinit(&builder.event);
}

#else

void json_read(struct import_parser *parser, struct input *input,
               const struct json_handlers *handlers)
{
    (void)input;
    (void)handlers;
    import_fail(parser,
                "%s is JSON, which this build leaves out; install libyajl-dev, and build again "
                "with no json in WITHOUT",
                parser->import->importer->name);
}

#endif
