#include "runtime/interpreted_places.h"

#include "base/intern.h"
#include "base/shared_table.h"

/* The addresses that each object takes. */
#define OBJECT_SPAN (UINT64_C(1) << 32)
#define MOST_TEXT (16 * MIB)
enum {
    MOST_PLACES = 500000
};

struct interpreted_place {
    const char *name, *path;
    uint32_t line;
};

/* An object's `interpreted_places`. */
struct place_table {
    struct object_part part;
    struct shared_table offsets; /* by the hash of a function and a line */
    pthread_mutex_t lock;        /* over the rest */
    struct interner texts;
    ARRAY(struct interpreted_place) places;
};

static struct place_table *table_of(const struct object *object)
{
    return (struct place_table *)object->interpreted_places;
}

static void destroy_table(struct object_part *part)
{
    struct place_table *table = (struct place_table *)part;
    shared_table_deinit(&table->offsets);
    interner_deinit(&table->texts);
    pthread_mutex_destroy(&table->lock);
    array_deinit(&table->places);
    free(table);
}

static struct object *create_object(struct interpreted_places *places, const char *path)
{
    struct place_table *table = memory_new(struct place_table);
    table->part.destroy = destroy_table;
    pthread_mutex_init(&table->lock, NULL);
    struct object *object = object_create(OBJECT_INTERPRETED, str_from(path));
    object->identity.inode = ++places->last_serial;
    object->interpreted_places = &table->part;
    return object;
}

void interpreted_places_deinit(struct interpreted_places *places)
{
    array_each (object, &places->objects)
        object_release(*object);
    array_deinit(&places->objects);
}

bool interpreted_places_renew(struct interpreted_places *places)
{
    bool has_replaced = false;
    array_each (object, &places->objects) {
        struct place_table *table = table_of(*object);
        if (shared_table_settle(&table->offsets)->count > MOST_PLACES ||
            table->texts.arena.size > MOST_TEXT) {
            struct object *old = *object;
            *object = create_object(places, old->path);
            object_release(old);
            has_replaced = true;
        }
    }
    return has_replaced;
}

struct object *interpreted_places_object(struct interpreted_places *places, const char *path)
{
    pthread_mutex_lock(&places->lock);
    size_t at = 0;
    while (at < places->objects.count && strcmp(places->objects.items[at]->path, path) != 0)
        at++;
    if (at == places->objects.count)
        array_push(&places->objects, create_object(places, path));
    struct object *object = places->objects.items[at];
    pthread_mutex_unlock(&places->lock);
    return object;
}

static uint64_t add_place(struct place_table *table, uint64_t hash,
                          const struct interpreted_place_key *key)
{
    struct interpreted_place place = {intern_text(&table->texts, key->name).ptr,
                                      intern_text(&table->texts, key->path).ptr, key->line};
    array_push(&table->places, place);
    shared_table_put(&table->offsets, hash, TABLE_NUMBER(table->places.count));
    return table->places.count;
}

uint64_t interpreted_object_add(struct object *object, const struct interpreted_place_key *key)
{
    struct place_table *table = table_of(object);
    uint64_t hash = hash_continue(key->function_hash, &key->line, sizeof key->line);
    uint64_t offset = shared_table_get(&table->offsets, hash).number;
    if (offset)
        return offset;
    pthread_mutex_lock(&table->lock);
    offset = shared_table_get(&table->offsets, hash).number;
    offset = offset ? offset : add_place(table, hash, key);
    pthread_mutex_unlock(&table->lock);
    return offset;
}

struct record_map interpreted_object_map(const struct object *object)
{
    return (struct record_map){ADDRESS_OF_INTERPRETED + (object->identity.inode - 1) * OBJECT_SPAN,
                               OBJECT_SPAN, .inode = object->identity.inode, .is_code = true,
                               .path = str_from(object->path)};
}

bool interpreted_object_find(struct object *object, uint64_t offset, struct place_names *names)
{
    struct place_table *table = table_of(object);
    if (!table)
        return false;
    pthread_mutex_lock(&table->lock);
    struct interpreted_place place = table->places.items[offset - 1];
    pthread_mutex_unlock(&table->lock);
    names->symbol = *place.name ? place.name : NULL;
    if (place.line && *place.path)
        array_push(&names->calls, (struct source_call){NULL, place.path, place.line});
    return true;
}
