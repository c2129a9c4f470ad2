#include "process/object_cache.h"

#include "base/table.h"

#include <pthread.h>
#include <sys/param.h>

/* Not for ever, as a mapped file keeps its blocks allocated, and perhaps its file system busy. */
#define LONGEST_IDLE_NS (30 * NS_PER_S)
#define LONGEST_IDLE_IF_PINNING_NS NS_PER_S
#define SWEEP_INTERVAL_NS NS_PER_S
/* What has been read of a file takes memory in proportion to its size. */
#define MOST_IDLE_BYTES (1024 * MIB)

enum {
    MOST_IDLE = 256,
    MOST_IDLE_WITH_ROOT = 32, /* each may keep a descriptor open */
    ADDED_BETWEEN_SWEEPS = 64
};

struct entry {
    struct object *object;
    uint64_t key, alias;
    ARRAY(struct object_key) passing_keys;
    uint64_t needed_ns;
};

struct object_cache {
    pthread_mutex_t lock;
    struct table by_key;
    ARRAY(struct entry *) entries;
    uint64_t swept_ns;
    _Atomic size_t added_since_sweep;
};

struct object_cache *object_cache_create(void)
{
    struct object_cache *cache = memory_new(struct object_cache);
    pthread_mutex_init(&cache->lock, NULL);
    return cache;
}

static void destroy_entry(struct entry *entry)
{
    object_release(entry->object);
    array_deinit(&entry->passing_keys);
    free(entry);
}

void object_cache_destroy(struct object_cache *cache)
{
    if (!cache)
        return;
    array_each (entry, &cache->entries)
        destroy_entry(*entry);
    array_deinit(&cache->entries);
    table_deinit(&cache->by_key);
    pthread_mutex_destroy(&cache->lock);
    free(cache);
}

static struct object *find(struct object_cache *cache, struct object_key key)
{
    struct entry *entry = table_get(&cache->by_key, key.hash).pointer;
    if (!entry)
        return NULL;
    entry->needed_ns = MAX(entry->needed_ns, key.time_ns);
    return entry->object;
}

struct object *object_cache_find(struct object_cache *cache, struct object_key key,
                                 bool *has_changed)
{
    pthread_mutex_lock(&cache->lock);
    struct object *object = find(cache, key);
    if (has_changed)
        *has_changed = object && object_has_changed(object);
    pthread_mutex_unlock(&cache->lock);
    return object;
}

struct object *object_cache_add(struct object_cache *cache, struct object *object,
                                struct object_key key, uint64_t alias)
{
    pthread_mutex_lock(&cache->lock);
    struct object *known = find(cache, key);
    bool is_needed = !known || known->state != OBJECT_OPEN || object_has_changed(known);
    if (is_needed) {
        struct entry *entry = memory_new(struct entry);
        *entry = (struct entry){object, key.hash, alias, .needed_ns = key.time_ns};
        array_push(&cache->entries, entry);
        table_put(&cache->by_key, key.hash, TABLE_POINTER(entry));
        if (alias)
            table_put(&cache->by_key, alias, TABLE_POINTER(entry));
        cache->added_since_sweep++;
    }
    pthread_mutex_unlock(&cache->lock);
    if (is_needed)
        return object;
    object_release(object);
    return known;
}

void object_cache_add_passing_key(struct object_cache *cache, const struct object *object,
                                  struct object_key key)
{
    pthread_mutex_lock(&cache->lock);
    array_each (entry, &cache->entries) {
        if ((*entry)->object == object) {
            array_push(&(*entry)->passing_keys, key);
            table_put(&cache->by_key, key.hash, TABLE_POINTER(*entry));
        }
    }
    pthread_mutex_unlock(&cache->lock);
}

struct object *object_cache_hold(struct object_cache *cache, const struct object *object)
{
    struct object *held = NULL;
    pthread_mutex_lock(&cache->lock);
    for (size_t i = cache->entries.count; !held && i-- > 0;)
        if (cache->entries.items[i]->object == object)
            held = object_hold(cache->entries.items[i]->object);
    pthread_mutex_unlock(&cache->lock);
    return held;
}

uint64_t object_cache_copied_bytes(struct object_cache *cache)
{
    uint64_t bytes = 0;
    pthread_mutex_lock(&cache->lock);
    array_each (entry, &cache->entries)
        if ((*entry)->object->is_copy)
            bytes += (*entry)->object->files[FOR_NAMING]->stamp.size;
    pthread_mutex_unlock(&cache->lock);
    return bytes;
}

static void remove_key(struct object_cache *cache, uint64_t key, const struct entry *entry)
{
    if (table_get(&cache->by_key, key).pointer == entry)
        table_remove(&cache->by_key, key);
}

static void remove_passing_keys(struct object_cache *cache, struct entry *entry, uint64_t before_ns)
{
    size_t kept = 0;
    array_each (key, &entry->passing_keys) {
        if (key->time_ns < before_ns)
            remove_key(cache, key->hash, entry);
        else
            entry->passing_keys.items[kept++] = *key;
    }
    entry->passing_keys.count = kept;
}

static int latest_first(const void *a, const void *b)
{
    return THREE_WAY((*(struct entry *const *)b)->needed_ns,
                     (*(struct entry *const *)a)->needed_ns);
}

struct idle_load {
    size_t count, with_root;
    uint64_t bytes;
};

/* Whether an idle object can stay beside the more recent ones, which make up `load`. */
static bool still_fits(const struct object *object, struct idle_load *load)
{
    bool was_read = object->state == OBJECT_OPEN && object->parts[FOR_NAMING];
    struct idle_load with = {load->count + 1, load->with_root + (object->root != NULL),
                             load->bytes + (was_read ? object->files[FOR_NAMING]->stamp.size : 0)};
    /* One huge program that runs again and again is what the cache is for. */
    if (with.count > MOST_IDLE || with.with_root > MOST_IDLE_WITH_ROOT ||
        (was_read && load->bytes > MOST_IDLE_BYTES))
        return false;
    *load = with;
    return true;
}

typedef ARRAY(struct entry *) entry_list;

/* Moves those that nothing refers to, and no record still to come is known to need, to `idle`. */
static void take_out_idle(struct object_cache *cache, uint64_t now_ns, entry_list *idle)
{
    size_t kept = 0;
    array_each (item, &cache->entries) {
        struct entry *entry = *item;
        remove_passing_keys(cache, entry, now_ns);
        if (entry->object->references > 1)
            entry->needed_ns = MAX(entry->needed_ns, now_ns);
        if (entry->needed_ns >= now_ns)
            cache->entries.items[kept++] = entry;
        else
            array_push(idle, entry);
    }
    cache->entries.count = kept;
}

/* Puts the most recent back, and leaves in `idle` those that are to go. */
static void put_back_what_fits(struct object_cache *cache, uint64_t now_ns, entry_list *idle)
{
    struct idle_load load = {0};
    size_t evicted = 0;
    array_sort(idle, latest_first);
    array_each (item, idle) {
        struct entry *entry = *item;
        uint64_t limit_ns =
            entry->object->pins_mount ? LONGEST_IDLE_IF_PINNING_NS : LONGEST_IDLE_NS;
        if (now_ns - entry->needed_ns < limit_ns && still_fits(entry->object, &load)) {
            array_push(&cache->entries, entry);
            continue;
        }
        remove_key(cache, entry->key, entry);
        remove_key(cache, entry->alias, entry);
        remove_passing_keys(cache, entry, UINT64_MAX);
        idle->items[evicted++] = entry;
    }
    idle->count = evicted;
}

bool object_cache_sweep(struct object_cache *cache, uint64_t now_ns)
{
    if (now_ns < cache->swept_ns + SWEEP_INTERVAL_NS &&
        cache->added_since_sweep < ADDED_BETWEEN_SWEEPS)
        return false;
    entry_list idle = {0};
    pthread_mutex_lock(&cache->lock);
    cache->swept_ns = now_ns;
    cache->added_since_sweep = 0;
    take_out_idle(cache, now_ns, &idle);
    put_back_what_fits(cache, now_ns, &idle);
    pthread_mutex_unlock(&cache->lock);

    array_each (entry, &idle)
        destroy_entry(*entry);
    array_deinit(&idle);
    return true;
}
