#include "symbol/stored_names.h"

#include "base/arena.h"
#include "base/cursor.h"
#include "base/table.h"
#include "symbol/stored_format.h"

struct stored_names {
    struct arena arena;
    struct table objects; /* by the hash of their identity */

    /* While the entries are read. */
    ARRAY(const char *) texts;
    ARRAY(struct stored_object *) numbered;
    size_t place_count;
};

/* A mapping's record has a build id or an inode, but never both. */
static struct object_identity as_recorded(struct object_identity identity)
{
    return identity.build_id.len ? (struct object_identity){identity.build_id} : identity;
}

static uint64_t hash_of(const char *path, const struct object_identity *identity)
{
    uint64_t hash = hash_continue(identity->inode, path, strlen(path));
    return hash_continue(hash, identity->build_id.bytes, BUILD_ID_SIZE);
}

static struct stored_object *find_object(const struct stored_names *names, const char *path,
                                         const struct object_identity *identity)
{
    struct table_probe probe = table_probe(&names->objects, hash_of(path, identity));
    for (const struct table_slot *slot; (slot = table_probe_next(&probe));) {
        struct stored_object *object = slot->value.pointer;
        const struct object_identity *other = &object->identity;
        if (!strcmp(object->path, path) && other->device == identity->device &&
            other->inode == identity->inode && other->generation == identity->generation &&
            !memcmp(other->build_id.bytes, identity->build_id.bytes, BUILD_ID_SIZE))
            return object;
    }
    return NULL;
}

/* NULL for number 0. One that there is no text for counts as an overrun. */
static const char *read_text(const struct stored_names *names, struct cursor *body)
{
    uint64_t number = cursor_varint(body);
    body->overrun |= number > names->texts.count;
    return number && !body->overrun ? names->texts.items[number - 1] : NULL;
}

static bool read_object(struct stored_names *names, struct cursor *body)
{
    struct stored_object read = {.path = read_text(names, body)};
    read.identity.build_id = build_id_from(cursor_bytes(body, cursor_varint(body)));
    read.identity.device = cursor_varint(body);
    read.identity.inode = cursor_varint(body);
    read.identity.generation = cursor_varint(body);
    read.identity = as_recorded(read.identity);
    read.version = cursor_varint(body);
    uint64_t flags = cursor_varint(body);
    read.sources = (struct name_sources){flags & STORED_IS_STRIPPED, flags & STORED_HAS_DEBUG_INFO};
    if (body->overrun || !read.path)
        return false;

    struct stored_object *object = find_object(names, read.path, &read.identity);
    if (!object) {
        object = arena_alloc(&names->arena, sizeof *object);
        *object = read;
        table_add(&names->objects, hash_of(read.path, &read.identity), TABLE_POINTER(object));
    }
    object->is_ambiguous |= object->version != read.version;
    object->sources.has_debug_info &= read.sources.has_debug_info;
    array_push(&names->numbered, object);
    return true;
}

static void read_calls(struct stored_names *names, struct cursor *body, source_calls *calls)
{
    uint64_t count = cursor_varint(body);
    body->overrun |= count > body->rest.len;
    if (body->overrun || !count)
        return;
    *calls = (source_calls){arena_alloc(&names->arena, count * sizeof *calls->items), count};
    array_each (call, calls) {
        call->name = read_text(names, body);
        call->file = read_text(names, body);
        call->line = (unsigned)cursor_varint(body);
    }
}

static bool read_place(struct stored_names *names, struct cursor *body)
{
    uint64_t object_number = cursor_varint(body);
    uint64_t flags = cursor_varint(body);
    struct stored_place place = {.key.is_return = flags & STORED_IS_RETURN,
                                 .serial = ++names->place_count,
                                 .names.has_function = flags & STORED_HAS_FUNCTION,
                                 .names.lacks_dwo = flags & STORED_LACKS_DWO};
    place.key.address = cursor_varint(body);
    place.key.since_ns = cursor_varint(body);
    place.names.symbol = read_text(names, body);
    place.names.offset = cursor_varint(body);
    place.names.function_address = cursor_varint(body);
    place.names.module = read_text(names, body);
    read_calls(names, body, &place.names.calls);
    if (body->overrun || !object_number || object_number > names->numbered.count)
        return false;
    array_push(&names->numbered.items[object_number - 1]->places, place);
    return true;
}

static bool read_entry(struct stored_names *names, uint64_t kind, struct cursor body)
{
    switch (kind) {
    case STORED_TEXT:
        array_push(&names->texts, arena_copy(&names->arena, body.rest).ptr);
        return true;
    case STORED_RENUMBERING:
        names->texts.count = 0;
        return true;
    case STORED_OBJECT:
        return read_object(names, &body);
    case STORED_PLACE:
        return read_place(names, &body);
    default:
        return true;
    }
}

static int compare_keys(const struct place_key *a, const struct place_key *b)
{
    if (a->address != b->address)
        return THREE_WAY(a->address, b->address);
    return a->is_return != b->is_return ? THREE_WAY(a->is_return, b->is_return)
                                        : THREE_WAY(a->since_ns, b->since_ns);
}

static int compare_places(const void *first, const void *second)
{
    const struct stored_place *a = first;
    const struct stored_place *b = second;
    int order = compare_keys(&a->key, &b->key);
    return order ? order : THREE_WAY(a->serial, b->serial);
}

struct stored_names *stored_names_create(struct str entries, bool *is_damaged)
{
    struct stored_names *names = memory_new(struct stored_names);
    *is_damaged = false;
    for (struct cursor cursor = cursor_over(entries); cursor.rest.len && !*is_damaged;) {
        uint64_t kind = cursor_varint(&cursor);
        struct str body = cursor_bytes(&cursor, cursor_varint(&cursor));
        if (cursor.overrun)
            break;
        *is_damaged = !read_entry(names, kind, cursor_over(body));
    }
    array_deinit(&names->texts);
    array_deinit(&names->numbered);
    table_each (slot, &names->objects)
        array_sort(&((struct stored_object *)slot->value.pointer)->places, compare_places);
    return names;
}

void stored_names_destroy(struct stored_names *names)
{
    if (!names)
        return;
    table_each (slot, &names->objects)
        array_deinit(&((struct stored_object *)slot->value.pointer)->places);
    table_deinit(&names->objects);
    arena_deinit(&names->arena);
    free(names);
}

const struct stored_object *stored_names_of(const struct stored_names *names,
                                            const struct object *object)
{
    struct object_identity identity = as_recorded(object->identity);
    const struct stored_object *found = names ? find_object(names, object->path, &identity) : NULL;
    return found && !found->is_ambiguous ? found : NULL;
}

/* The last whose key is not after that one, or NULL. */
static const struct stored_place *find_up_to(const struct stored_object *object,
                                             struct place_key key)
{
    size_t low = 0;
    for (size_t high = object->places.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (compare_keys(&object->places.items[middle].key, &key) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &object->places.items[low - 1] : NULL;
}

bool stored_object_has_place_in(const struct stored_object *object, uint64_t start, uint64_t end)
{
    const struct stored_place *last =
        find_up_to(object, (struct place_key){end - 1, true, UINT64_MAX});
    return last && last->key.address >= start;
}

const struct stored_place *stored_object_find(const struct stored_object *object,
                                              struct place_key key)
{
    const struct stored_place *last = find_up_to(object, key);
    return last && last->key.address == key.address && last->key.is_return == key.is_return ? last
                                                                                            : NULL;
}
