#include "symbol/pe_names.h"

#include "base/arena.h"
#include "base/table.h"
#include "symbol/cli_metadata.h"
#include "symbol/pe_entry_points.h"

/* Each catch and finally block is a function of its own, and they follow their method. */
enum {
    MOST_HANDLERS = 256
};

struct pe_names {
    const struct pe_file *file;
    struct cli_metadata metadata;
    struct pe_entry_points entry_points;
    struct table by_method; /* to its name in the arena */
    struct arena arena;
};

struct pe_names *pe_names_create(const struct pe_file *file)
{
    struct pe_names *names = memory_new(struct pe_names);
    names->file = file;
    cli_metadata_init(&names->metadata, file->metadata);
    pe_entry_points_init(&names->entry_points, file);
    return names;
}

void pe_names_destroy(struct pe_names *names)
{
    if (!names)
        return;
    pe_entry_points_deinit(&names->entry_points);
    table_deinit(&names->by_method);
    arena_deinit(&names->arena);
    free(names);
}

/* 0 if unknown. */
static uint32_t method_of(const struct pe_names *names, uint32_t function)
{
    const struct pe_entry_points *points = &names->entry_points;
    size_t reach = points->are_complete ? MOST_HANDLERS : 0;
    for (size_t back = 0; back <= reach && back <= function; back++) {
        const struct pe_entry_point *point = &points->by_function.items[function - back];
        if (!point->is_listed)
            continue;
        /* Of another assembly's generic type, the number would be that assembly's. */
        bool is_ours =
            !point->type || point->type == cli_metadata_type_of(&names->metadata, point->method);
        return is_ours ? point->method : 0;
    }
    return 0;
}

static const char *name_of(struct pe_names *names, uint32_t method)
{
    const char *name = table_get(&names->by_method, method).pointer;
    SCOPED_BUFFER(text);
    if (!name && cli_metadata_add_name(&names->metadata, method, &text)) {
        name = arena_copy(&names->arena, buffer_str(&text)).ptr;
        table_add(&names->by_method, method, TABLE_POINTER((void *)name));
    }
    return name;
}

void pe_names_find(struct pe_names *names, uint64_t file_offset, struct place_names *place)
{
    struct pe_function function;
    if (!pe_file_find_function(names->file, file_offset, &function))
        return;
    place->symbol = name_of(names, method_of(names, function.index));
    place->has_function = true;
    place->function_address = function.address;
    place->offset = file_offset - function.file_offset;
}
