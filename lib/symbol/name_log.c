#include "symbol/name_log.h"

#include "symbol/stored_format.h"

/* A JIT's names never run out. Past this, texts are forgotten, and written again when needed. */
#define TEXTS_LIMIT (16 * MIB)

static void add_entry(struct name_log *log, enum stored_entry kind, struct str body)
{
    buffer_add_varint(&log->entries, kind);
    buffer_add_varint(&log->entries, body.len);
    buffer_add_str(&log->entries, body);
}

static void begin_body(struct name_log *log)
{
    log->body.len = 0;
    if (log->texts.arena.size < TEXTS_LIMIT)
        return;
    interner_deinit(&log->texts);
    add_entry(log, STORED_RENUMBERING, STR(""));
}

static void add_number(struct name_log *log, uint64_t number)
{
    buffer_add_varint(&log->body, number);
}

/* A new text has its own entry before the one that is being made. */
static void add_text(struct name_log *log, const char *text)
{
    uint32_t known = interner_count(&log->texts);
    uint32_t number = text ? intern(&log->texts, str_from(text)) + 1 : 0;
    if (number > known)
        add_entry(log, STORED_TEXT, str_from(text));
    add_number(log, number);
}

uint64_t name_log_add_object(struct name_log *log, const struct object *object,
                             struct name_sources sources)
{
    const struct object_identity *identity = &object->identity;
    begin_body(log);
    add_text(log, object->path);
    add_number(log, identity->build_id.len);
    buffer_add(&log->body, identity->build_id.bytes, identity->build_id.len);
    add_number(log, identity->device);
    add_number(log, identity->inode);
    add_number(log, identity->generation);
    add_number(log, object_version(object));
    add_number(log, (sources.is_stripped ? STORED_IS_STRIPPED : 0U) |
                        (sources.has_debug_info ? STORED_HAS_DEBUG_INFO : 0U));
    add_entry(log, STORED_OBJECT, buffer_str(&log->body));
    return ++log->object_count;
}

void name_log_add_place(struct name_log *log, uint64_t object_number, struct place_key key,
                        const struct place_names *names)
{
    begin_body(log);
    add_number(log, object_number);
    add_number(log, (key.is_return ? STORED_IS_RETURN : 0U) |
                        (names->has_function ? STORED_HAS_FUNCTION : 0U) |
                        (names->lacks_dwo ? STORED_LACKS_DWO : 0U));
    add_number(log, key.address);
    add_number(log, key.since_ns);
    add_text(log, names->symbol);
    add_number(log, names->symbol || names->has_function ? names->offset + key.is_return : 0);
    add_number(log, names->symbol ? 0 : names->function_address);
    add_text(log, names->module);
    add_number(log, names->calls.count);
    array_each (call, &names->calls) {
        add_text(log, call->name);
        add_text(log, call->file);
        add_number(log, call->line);
    }
    add_entry(log, STORED_PLACE, buffer_str(&log->body));
}

void name_log_deinit(struct name_log *log)
{
    buffer_deinit(&log->entries);
    buffer_deinit(&log->body);
    interner_deinit(&log->texts);
    log->object_count = 0;
}
