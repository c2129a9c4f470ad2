#include "process/objects.h"

#include "process/jit_files.h"

#define KERNEL_NAME "[kernel.kallsyms]"

static struct object *add(struct objects *objects, enum object_kind kind, struct str path)
{
    struct object *object = object_create((uint32_t)objects->all.count, kind, path);
    array_push(&objects->all, object);
    return object;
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
    struct object_identity identity = {map->build_id, map->inode, map->generation};
    if (!identity.build_id.len && listed != INTERN_ABSENT)
        identity.build_id = objects->listed_ids.items[listed];
    return identity;
}

/*
 * The last process to map it may have ended, and taken its container along, before it was opened.
 */
static bool deserves_another_try(const struct objects *objects, const struct object *object)
{
    const unsigned most_attempts = 16;
    return objects->search->live && object->kind == OBJECT_FILE &&
           object->attempt < most_attempts &&
           (object->state == OBJECT_MISSING || object->state == OBJECT_MISMATCHED);
}

static struct object *find_or_add(struct objects *objects, enum object_kind kind,
                                  const struct record_map *map)
{
    struct object_identity identity = identify(objects, map->path, map);
    SCOPED_BUFFER(key);
    buffer_add_u32(&key, kind);
    buffer_add_u64(&key, kind == OBJECT_KERNEL_SYMBOL ? map->start : identity.inode);
    buffer_add_u64(&key, identity.generation);
    buffer_add(&key, identity.build_id.bytes, BUILD_ID_SIZE);
    buffer_add_str(&key, map->path);
    uint32_t id = intern(&objects->keys, buffer_str(&key));
    array_extend_zeroed(&objects->by_key, (size_t)id + 1);
    struct object *known = objects->by_key.items[id];
    if (known && !deserves_another_try(objects, known))
        return known;
    struct object *object = objects->by_key.items[id] = add(objects, kind, map->path);
    object->identity = identity;
    object->attempt = known ? known->attempt + 1 : 0;
    object->anchor_address = map->start;
    object->kernel = objects->kernel;
    return object;
}

/* "[kernel.kallsyms]_text", with that symbol's address as the offset. Its extent is unreliable. */
static void map_kernel_image(struct objects *objects, const struct record_map *map)
{
    struct str symbol = str_skip(map->path, sizeof KERNEL_NAME - 1);
    struct object *kernel = objects->kernel = add(objects, OBJECT_KERNEL, STR(KERNEL_NAME));
    kernel->identity = identify(objects, STR(KERNEL_NAME), map);
    kernel->anchor_symbol = str_dup(symbol);
    kernel->anchor_address = symbol.len ? map->file_offset : 0;
    kernel->end_address = map->start + map->size;
}

void objects_map_kernel(struct objects *objects, const struct record *record)
{
    const struct record_map *map = &record->map;
    bool is_symbol = record->type == PERF_RECORD_KSYMBOL;
    if (!is_symbol && str_starts(map->path, STR(KERNEL_NAME))) {
        map_kernel_image(objects, map);
        return;
    }
    struct object *object = NULL;
    if (map->is_code)
        object = find_or_add(objects, is_symbol ? OBJECT_KERNEL_SYMBOL : OBJECT_MODULE, map);
    space_map(&objects->kernel_extras,
              (struct mapping){map->start, map->start + map->size, 0, object});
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

struct object *objects_of_mapping(struct objects *objects, const struct record_map *map)
{
    if (is_anonymous(map->path))
        return NULL;
    if (str_equal(map->path, STR("[vdso]"))) {
        /* A 32-bit task has another vdso under the same name. */
        struct record_map vdso = *map;
        vdso.path = map->start > UINT32_MAX ? map->path : STR("[vdso32]");
        return find_or_add(objects, OBJECT_VDSO, &vdso);
    }
    return find_or_add(objects, map->path.ptr[0] == '[' ? OBJECT_OTHER : OBJECT_FILE, map);
}

struct build_id objects_probe_build_id(struct objects *objects, const struct record *record)
{
    const struct record_map *map = &record->map;
    const struct object *object = objects_of_mapping(objects, map);
    if (!object || object->kind == OBJECT_OTHER)
        return (struct build_id){0};
    array_extend_zeroed(&objects->probed, (size_t)object->index + 1);
    struct probed *probed = &objects->probed.items[object->index];
    if (!probed->done)
        *probed = (struct probed){
            true, object_probe_build_id(
                      object, objects->search,
                      (struct object_use){record->pid, map->start, map->start + map->size})};
    return probed->id;
}

struct object *objects_add_jit(struct objects *objects, int32_t pid)
{
    SCOPED_BUFFER(path);
    buffer_printf(&path, "/tmp/perf-%d.map", pid);
    struct object *object = add(objects, OBJECT_JIT, buffer_str(&path));
    object->jit = jit_files_create(objects->search, pid);
    return object;
}

void objects_deinit(struct objects *objects)
{
    array_each (object, &objects->all)
        object_destroy(*object);
    array_deinit(&objects->all);
    array_deinit(&objects->probed);
    interner_deinit(&objects->keys);
    array_deinit(&objects->by_key);
    interner_deinit(&objects->listed_paths);
    array_deinit(&objects->listed_ids);
    space_deinit(&objects->kernel_extras);
}
