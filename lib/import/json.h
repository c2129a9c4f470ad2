/*
 * JSON as a tree of values, parsed by yajl. A trace can be gigabytes of events that are of no
 * interest, so its events are handed over one by one and never join the tree.
 *
 * What is absent, or of another kind than was asked for, reads as null: so follow a whole path,
 * then check once.
 */
#pragma once

#include "import/parser.h"

enum json_kind {
    JSON_NULL, /* stands for true and false as well */
    JSON_NUMBER,
    JSON_STRING,
    JSON_ARRAY,
    JSON_OBJECT,
};

struct json {
    enum json_kind kind;
    uint32_t size; /* of `text` or `items` */
    union {
        double number;
        const char *text;
        const struct json *items; /* in an object, each key and then its value */
    };
};

/* A value lasts for the length of the call. These stop the reading with import_fail(). */
struct json_handlers {
    void (*take_document)(void *context, struct json document);
    /* If set, it gets the items of a document that is an array, or of its "traceEvents". */
    void (*take_event)(void *context, struct json event);
    void *context;
};

/* Reads any number of documents, gzipped or not. Fails in a build that has no JSON. */
void json_read(struct import_parser *parser, struct input *input,
               const struct json_handlers *handlers);

/* Whether a whole object on its first line has more after it. Dumps may follow in such a log. */
static inline bool json_starts_as_log(struct str start)
{
    struct str line = str_trim(str_take_until(&start, '\n'));
    return str_starts(line, STR("{")) && str_ends(line, STR("}")) && str_trim(start).len > 1;
}

struct json json_member(struct json object, const char *key);

static inline size_t json_count(struct json array)
{
    return array.kind == JSON_ARRAY ? array.size : 0;
}

static inline struct json json_item(struct json array, size_t index)
{
    return index < json_count(array) ? array.items[index] : (struct json){JSON_NULL};
}

static inline struct str json_text(struct json string)
{
    return string.kind == JSON_STRING ? (struct str){string.text, string.size} : STR("");
}

static inline double json_number_or(struct json number, double otherwise)
{
    return number.kind == JSON_NUMBER ? number.number : otherwise;
}

/* -1 unless it is a whole number from 0 to INT32_MAX. */
int32_t json_index(struct json number);

#define json_each(item, array)                                                                     \
    for (const struct json *item = json_count(array) ? (array).items : NULL;                       \
         item && item != (array).items + (array).size; item++)
