#include "runtime/ruby_classes.h"

#include <sys/param.h>

enum {
    WORD = sizeof(uint64_t),
    MOST_VARIABLES = 256
};

/* 3.1: from a class to the entries of its st_table, each of which is a hash, a key and a value. */
enum {
    CLASS_EXTENSION = 24,
    EXTENSION_VARIABLES = 8,
    TABLE_ENTRIES_START = 32,
    TABLE_ENTRIES_END = 40,
    TABLE_ENTRIES = 48,
    ENTRY_KEY = 8,
    ENTRY_VALUE = 16,
    ENTRY_SIZE = 24
};

/* 3.2: a shape adds one variable to its parent. A class has the number of its last in its flags. */
enum {
    CLASS_SHAPE = 4,
    CLASS_VARIABLES = 32,
    SHAPE_NAME = 8,
    SHAPE_VARIABLE_COUNT = 16,
    SHAPE_PARENT = 28,
    SHAPE_SIZE = 32
};
#define NO_SHAPE UINT32_MAX
/* The VM's pointer to all shapes lies within this much of it. */
#define START_OF_VM KIB

static bool is_id_of(const struct ruby_read *in, uint64_t id, struct str name)
{
    SCOPED_BUFFER(found);
    return ruby_add_name_of_id(in, id, &found) && str_equal(buffer_str(&found), name);
}

static uint64_t find_in_table(const struct ruby_read *in, uint64_t module, struct str name)
{
    struct remote *memory = in->memory;
    uint64_t extension = remote_u64(memory, module + CLASS_EXTENSION);
    uint64_t table = remote_u64(memory, extension + EXTENSION_VARIABLES);
    if (!table)
        return 0;
    uint64_t start = remote_u64(memory, table + TABLE_ENTRIES_START);
    uint64_t count = remote_u64(memory, table + TABLE_ENTRIES_END) - start;
    uint64_t entry = remote_u64(memory, table + TABLE_ENTRIES) + start * ENTRY_SIZE;
    for (size_t i = 0; i < MIN(count, MOST_VARIABLES); i++, entry += ENTRY_SIZE)
        if (is_id_of(in, remote_u64(memory, entry + ENTRY_KEY), name))
            return remote_u64(memory, entry + ENTRY_VALUE);
    return 0;
}

/*
 * That pointer lies behind locks, whose size depends on the CPU and the C library. It is known by
 * its neighbour, which points to the first shape too. That one has no parent.
 */
static uint64_t find_shapes(const struct ruby_read *in)
{
    uint64_t vm = remote_u64(in->memory, in->thread + RUBY_THREAD_VM);
    for (uint64_t offset = 0; offset < START_OF_VM; offset += WORD) {
        uint64_t shapes = remote_u64(in->memory, vm + offset);
        uint32_t parent;
        if (shapes && shapes == remote_u64(in->memory, vm + offset + WORD) &&
            remote_try(in->memory, shapes + SHAPE_PARENT, &parent, sizeof parent) &&
            parent == NO_SHAPE)
            return shapes;
    }
    return 0;
}

static uint64_t find_by_shape(const struct ruby_read *in, uint64_t module, struct str name)
{
    struct remote *memory = in->memory;
    uint64_t shapes = find_shapes(in);
    uint64_t number = remote_u32(memory, module + CLASS_SHAPE);
    for (size_t i = 0; number != NO_SHAPE && i < MOST_VARIABLES && !memory->has_failed; i++) {
        uint64_t shape = shapes + number * SHAPE_SIZE;
        uint64_t count = remote_u32(memory, shape + SHAPE_VARIABLE_COUNT);
        if (count && is_id_of(in, remote_u64(memory, shape + SHAPE_NAME), name))
            return remote_u64(memory,
                              remote_u64(memory, module + CLASS_VARIABLES) + (count - 1) * WORD);
        number = remote_u32(memory, shape + SHAPE_PARENT);
    }
    return 0;
}

/* What later versions keep at that offset, and earlier ones in a hidden variable. 0 if absent. */
static uint64_t find_member(const struct ruby_read *in, uint64_t module, uint32_t offset,
                            struct str variable)
{
    if (offset)
        return remote_u64(in->memory, module + offset);
    bool has_shapes = strcmp(in->ruby->interpreter.version, "3.1") != 0;
    return (has_shapes ? find_by_shape : find_in_table)(in, module, variable);
}

/* Within a module that has no name, Oven is "#<Module:0x00007f2a>::Oven". */
static struct str drop_address(struct str name)
{
    if (!str_starts(name, STR("#<")))
        return name;
    str_take_until(&name, '>');
    return str_take(&name, STR("::")) ? name : STR("");
}

void ruby_add_owner(const struct ruby_read *in, uint64_t owner, struct buffer *out)
{
    bool is_singleton = ruby_type_of(in, owner) == RUBY_TYPE_CLASS &&
                        remote_u32(in->memory, owner) & in->at->singleton_flag;
    if (is_singleton)
        owner = find_member(in, owner, in->at->class_attached, STR("__attached__"));
    enum ruby_type type = ruby_type_of(in, owner);
    if (type != RUBY_TYPE_CLASS && type != RUBY_TYPE_MODULE)
        return;

    SCOPED_BUFFER(path);
    if (!ruby_add_string(in, find_member(in, owner, in->at->class_name, STR("__classpath__")),
                         &path))
        ruby_add_string(in, find_member(in, owner, in->at->class_name, STR("__tmp_classpath__")),
                        &path);
    struct str name = drop_address(buffer_str(&path));
    if (!name.len || (!is_singleton && str_equal(name, STR("Object"))))
        return;
    buffer_add_str(out, name);
    buffer_add_char(out, is_singleton ? '.' : '#');
}
