#include "process/objects.h"

#include "base/intern.h"
#include "process/jit_files.h"
#include "process/object_cache.h"
#include "symbol/stored_names.h"

#include <pthread.h>

#define KERNEL_NAME "[kernel.kallsyms]"
/* pflame(7) states these. */
#define LARGEST_COPY (8 * MIB)
#define ALL_COPIES (64 * MIB)

struct objects {
    const struct search *search;
    runtime_finder *find_runtimes;
    struct object_cache *cache;
    struct roots *roots;
    uint64_t now_ns;

    pthread_mutex_t versions_lock;
    struct table first_versions; /* of the live files with no build id, by hash_of_identity() */

    struct interner listed_paths; /* of a recording's table of build ids */
    ARRAY(struct build_id) listed_ids;

    struct object *kernel;
    struct address_space kernel_extras; /* modules and BPF programs */
};

struct objects *objects_create(const struct search *search, runtime_finder *find_runtimes)
{
    struct objects *objects = memory_new(struct objects);
    objects->search = search;
    objects->find_runtimes = find_runtimes;
    objects->cache = object_cache_create();
    objects->roots = roots_create();
    pthread_mutex_init(&objects->versions_lock, NULL);
    return objects;
}

void objects_destroy(struct objects *objects)
{
    if (!objects)
        return;
    address_space_deinit(&objects->kernel_extras);
    object_release(objects->kernel);
    object_cache_destroy(objects->cache);
    roots_destroy(objects->roots);
    pthread_mutex_destroy(&objects->versions_lock);
    table_deinit(&objects->first_versions);
    interner_deinit(&objects->listed_paths);
    array_deinit(&objects->listed_ids);
    free(objects);
}

void objects_sweep(struct objects *objects, uint64_t now_ns)
{
    objects->now_ns = now_ns;
    if (object_cache_sweep(objects->cache, now_ns))
        roots_sweep(objects->roots);
}

const struct stored_object *objects_stored_names(const struct objects *objects,
                                                 const struct object *object)
{
    return stored_names_of(objects->search->stored_names, object);
}

void objects_list_build_id(struct objects *objects, const struct record_map *entry)
{
    uint32_t id = intern(&objects->listed_paths, entry->path);
    array_extend_zeroed(&objects->listed_ids, (size_t)id + 1);
    objects->listed_ids.items[id] = entry->build_id;
}

static struct object_identity identify(const struct objects *objects, struct str path,
                                       const struct record_map *map)
{
    uint32_t listed = interner_find(&objects->listed_paths, path);
    struct object_identity identity = {map->build_id, map->device, map->inode, map->generation};
    if (!identity.build_id.len && listed != INTERN_ABSENT)
        identity.build_id = objects->listed_ids.items[listed];
    return identity;
}

static uint64_t hash_of_identity(struct str path, const struct object_identity *identity)
{
    const uint64_t numbers[] = {identity->device, identity->inode, identity->generation};
    uint64_t hash = hash_continue(hash_str(path), identity->build_id.bytes, BUILD_ID_SIZE);
    return hash_continue(hash, numbers, sizeof numbers);
}

static uint64_t hash_of_stamp(struct str path, const struct file_stamp *stamp)
{
    return hash_continue(hash_str(path), stamp, sizeof *stamp);
}

static struct object *create(enum object_kind kind, struct str path,
                             struct object_identity identity)
{
    struct object *object = object_create(kind, path);
    object->identity = identity;
    return object;
}

/* For all but the files of a live process. */
static struct object *find_or_add(struct objects *objects, enum object_kind kind,
                                  const struct record_map *map)
{
    struct object_identity identity = identify(objects, map->path, map);
    struct object_key key = {hash_of_identity(map->path, &identity), objects->now_ns};
    struct object *object = object_cache_find(objects->cache, key, NULL);
    if (object)
        return object;
    object = create(kind, map->path, identity);
    if (objects->search->live)
        objects_open(objects, object);
    return object_cache_add(objects->cache, object, key, 0);
}

void objects_open(struct objects *objects, struct object *object)
{
    if (object->kind == OBJECT_FILE || object->kind == OBJECT_VDSO)
        search_open_object(objects->search, object);
}

/* An inode alone can be another file in the next container, or after a rebuild; a stamp cannot. */
static struct object *find_by_stamp(struct objects *objects, const struct object *wanted,
                                    const struct mapper *mapper, uint64_t time_ns)
{
    struct file_stamp stamp;
    if (!mapped_file_stamp(wanted, mapper, objects->roots, &stamp))
        return NULL;
    struct object_key key = {hash_of_stamp(str_from(wanted->path), &stamp), time_ns};
    bool has_changed;
    struct object *object = object_cache_find(objects->cache, key, &has_changed);
    return has_changed ? NULL : object;
}

/* For one process's mapping of a file with no build id, which may be gone when its turn comes. */
static struct object_key key_of_mapping(const struct record_map *map, const struct mapper *mapper)
{
    const uint64_t numbers[] = {(uint32_t)mapper->pid, map->start, map->inode, map->generation};
    return (struct object_key){hash_continue(hash_str(map->path), numbers, sizeof numbers),
                               mapper->time_ns};
}

/* A file that was there before the recording is kept busy by the process that has it mapped. */
static uint64_t copy_limit(struct objects *objects, const struct mapper *mapper)
{
    return mapper->time_ns && object_cache_copied_bytes(objects->cache) < ALL_COPIES ? LARGEST_COPY
                                                                                     : 0;
}

/*
 * A file that cp writes over keeps its inode and generation. With no build id, a recording would
 * have nothing to tell its versions apart by, so each after the first gets a made-up generation.
 */
static void tell_from_earlier_versions(struct objects *objects, struct object *object)
{
    uint64_t version = object_version(object);
    if (!version)
        return;
    uint64_t hash = hash_of_identity(str_from(object->path), &object->identity);
    pthread_mutex_lock(&objects->versions_lock);
    uint64_t first = table_get(&objects->first_versions, hash).number;
    if (!first)
        table_add(&objects->first_versions, hash, TABLE_NUMBER(version));
    else if (first != version)
        object->identity.generation = version;
    pthread_mutex_unlock(&objects->versions_lock);
}

/* Whatever the record said of it, from now on it goes by the build id in its file. */
static struct object *add_opened(struct objects *objects, struct object *object, uint64_t time_ns)
{
    tell_from_earlier_versions(objects, object);
    if (objects->find_runtimes)
        objects->find_runtimes(object);
    struct str path = str_from(object->path);
    struct object_identity by_build_id = {object->identity.build_id};
    uint64_t by_stamp = hash_of_stamp(path, &object->files[FOR_NAMING]->stamp);
    uint64_t hash = by_build_id.build_id.len ? hash_of_identity(path, &by_build_id) : by_stamp;
    return object_cache_add(objects->cache, object, (struct object_key){hash, time_ns}, by_stamp);
}

static struct object *find_or_open_live(struct objects *objects, const struct record_map *map,
                                        const struct mapper *mapper, uint64_t time_ns)
{
    struct object_identity identity = {map->build_id, map->device, map->inode, map->generation};
    struct object_key key = {hash_of_identity(map->path, &identity), time_ns};
    bool has_changed;
    struct object *known = object_cache_find(objects->cache, key, &has_changed);
    if (known && !has_changed)
        return known;
    /* A failure counts for this process and these ancestors alone. Another may have the file. */
    key.hash = hash_continue(key.hash, &mapper->pid, sizeof mapper->pid);
    key.hash = hash_continue(key.hash, mapper->ancestors, sizeof mapper->ancestors);
    struct object *found = object_cache_find(objects->cache, key, NULL);
    if (found)
        return found;

    struct object *object = create(OBJECT_FILE, map->path, identity);
    found = identity.build_id.len ? NULL : find_by_stamp(objects, object, mapper, time_ns);
    if (!found)
        mapped_file_open(object, mapper, objects->roots, objects->search,
                         copy_limit(objects, mapper));
    if (object->state == OBJECT_OPEN)
        return add_opened(objects, object, time_ns);
    if (!found && !known)
        return object_cache_add(objects->cache, object, key, 0);
    object_release(object);
    return found ? found : known;
}

static bool is_anonymous(struct str path)
{
    static const char *const prefixes[] = {"//anon", "/dev/zero", "/anon_hugepage", "[heap]",
                                           "[stack", "[anon",     "/SYSV"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (str_starts(path, str_from(prefixes[i])))
            return true;
    return !path.len;
}

struct object *objects_open_early(struct objects *objects, const struct record *record)
{
    const struct record_map *map = &record->map;
    struct mapper mapper = {record->pid, map->start, map->start + map->size, record->time_ns};
    if (!map->is_code || is_anonymous(map->path) || map->path.ptr[0] == '[' ||
        jit_files_is_dump(map->path))
        return NULL;
    struct object_key key = key_of_mapping(map, &mapper);
    const struct object *object = find_or_open_live(objects, map, &mapper, record->time_ns);
    if (!map->build_id.len)
        object_cache_add_passing_key(objects->cache, object, key);
    return object_cache_hold(objects->cache, object);
}

struct object *objects_of_mapping(struct objects *objects, const struct record_map *map,
                                  const struct mapper *mapper)
{
    if (is_anonymous(map->path))
        return NULL;
    if (str_equal(map->path, STR("[vdso]"))) {
        /* A 32-bit task has another vdso under the same name. */
        struct record_map vdso = *map;
        vdso.path = map->start > UINT32_MAX ? map->path : STR("[vdso32]");
        return find_or_add(objects, OBJECT_VDSO, &vdso);
    }
    bool is_made_up = map->start >= ADDRESS_OF_INTERPRETED && map->start <= INT64_MAX;
    if (map->path.ptr[0] == '[')
        return find_or_add(objects, is_made_up ? OBJECT_INTERPRETED : OBJECT_OTHER, map);
    if (!objects->search->live)
        return find_or_add(objects, OBJECT_FILE, map);
    struct object *early =
        map->build_id.len || !mapper->time_ns
            ? NULL
            : object_cache_find(objects->cache, key_of_mapping(map, mapper), NULL);
    return early && (early->state == OBJECT_OPEN || early->state == OBJECT_NOT_ELF)
               ? early
               : find_or_open_live(objects, map, mapper, objects->now_ns);
}

struct object *objects_create_jit(struct objects *objects, int32_t pid, uint64_t not_before_ns)
{
    SCOPED_BUFFER(path);
    buffer_printf(&path, "/tmp/perf-%d.map", pid);
    struct object *object = object_create(OBJECT_JIT, buffer_str(&path));
    object->jit_files =
        &jit_files_create(objects->search, objects->roots, pid, not_before_ns)->part;
    return object;
}

void objects_set_jit_dump(struct objects *objects, struct object *jit, const struct record_map *map,
                          uint64_t time_ns)
{
    jit_files_set_dump(jit_files_of(jit), objects->search, objects->roots, map, time_ns);
}

/* "[kernel.kallsyms]_text", with that symbol's address as the offset. Its extent is unreliable. */
static void map_kernel_image(struct objects *objects, const struct record_map *map)
{
    struct str symbol = str_skip(map->path, sizeof KERNEL_NAME - 1);
    struct object *kernel =
        create(OBJECT_KERNEL, STR(KERNEL_NAME), identify(objects, STR(KERNEL_NAME), map));
    kernel->anchor_symbol = str_dup(symbol);
    kernel->anchor_address = symbol.len ? map->file_offset : 0;
    kernel->start_address = map->start;
    kernel->end_address = map->start + map->size;
    object_release(objects->kernel);
    objects->kernel = kernel;
}

void objects_map_kernel(struct objects *objects, const struct record *record)
{
    const struct record_map *map = &record->map;
    bool is_symbol = record->type == PERF_RECORD_KSYMBOL;
    if (!is_symbol && str_starts(map->path, STR(KERNEL_NAME))) {
        map_kernel_image(objects, map);
    } else if (map->is_code) {
        struct object *object = create(is_symbol ? OBJECT_KERNEL_SYMBOL : OBJECT_MODULE, map->path,
                                       identify(objects, map->path, map));
        object->anchor_address = map->start;
        object->parent = object_hold(objects->kernel);
        address_space_map(&objects->kernel_extras,
                          (struct mapping){map->start, map->start + map->size, 0, object});
        object_release(object);
    } else {
        address_space_unmap(&objects->kernel_extras, map->start, map->start + map->size);
    }
}

struct object *objects_kernel(const struct objects *objects)
{
    return objects->kernel;
}

const struct address_space *objects_kernel_extras(const struct objects *objects)
{
    return &objects->kernel_extras;
}

struct object *objects_kernel_at(const struct objects *objects, uint64_t address)
{
    const struct mapping *extra = address_space_from(&objects->kernel_extras, address);
    return extra && extra->start <= address ? extra->object : objects->kernel;
}
