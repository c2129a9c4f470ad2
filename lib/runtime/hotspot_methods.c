#include "runtime/hotspot_methods.h"

#include "process/kernel_clock.h"
#include "runtime/hotspot_names.h"
#include "runtime/hotspot_numbers.h"

#include <sys/param.h>

/* An agent that redefines a class has its old methods freed, and nothing counts that. */
#define TRUSTED_FOR_NS (2 * NS_PER_S)
#define LONGEST_LINE_TABLE (64 * KIB)

enum {
    HAS_LINE_TABLE = 1, /* of a ConstMethod's flags */
    /* A line table's byte has the step in bytecodes above that in lines, unless it is this. */
    LONG_STEPS = 0xff,
    LINE_STEP_BITS = 3
};

/* What a Method leads to. The texts are in one buffer. */
struct method_parts {
    uint64_t const_method, pool, class;
    struct str class_name, name, source;
};

/* Returns how many bytes it has added. */
static size_t add_symbol(struct hotspot *jvm, uint64_t symbol, struct buffer *out)
{
    size_t len = symbol ? MIN(hotspot_read(jvm, symbol, JVM_SYMBOL_LENGTH), LONGEST_VM_NAME) : 0;
    return len && remote_add(jvm->memory, symbol + hotspot_offset(jvm, JVM_SYMBOL_BODY), len, out)
               ? len
               : 0;
}

/* 0 if there is no such entry. */
static uint64_t read_pool_entry(struct hotspot *jvm, uint64_t pool, uint64_t index)
{
    if (!index || index >= hotspot_read(jvm, pool, JVM_POOL_LENGTH))
        return 0;
    return remote_u64(jvm->memory, pool + jvm->layout.sizes[JVM_CONSTANT_POOL] + index * JVM_WORD);
}

/* 0 unless it could point to one of the JVM's structures. */
static uint64_t follow(struct hotspot *jvm, uint64_t base, enum hotspot_field field)
{
    return base && base % JVM_WORD == 0 ? hotspot_read(jvm, base, field) : 0;
}

static bool read_parts(struct hotspot *jvm, uint64_t address, struct method_parts *parts,
                       struct buffer *texts)
{
    parts->const_method = follow(jvm, address, JVM_METHOD_CONST);
    uint64_t pool = parts->pool = follow(jvm, parts->const_method, JVM_CONST_POOL);
    parts->class = follow(jvm, pool, JVM_POOL_CLASS);
    size_t class_len = add_symbol(jvm, follow(jvm, parts->class, JVM_CLASS_NAME), texts);
    if (!class_len)
        return false;
    uint64_t name_index = hotspot_read(jvm, parts->const_method, JVM_CONST_NAME_INDEX);
    uint64_t source_index = hotspot_has(jvm, JVM_POOL_SOURCE_INDEX)
                                ? hotspot_read(jvm, pool, JVM_POOL_SOURCE_INDEX)
                                : hotspot_read(jvm, parts->class, JVM_CLASS_SOURCE_INDEX);
    size_t name_len = add_symbol(jvm, read_pool_entry(jvm, pool, name_index), texts);
    add_symbol(jvm, read_pool_entry(jvm, pool, source_index), texts);

    struct cursor cursor = cursor_over(buffer_str(texts));
    parts->class_name = cursor_bytes(&cursor, class_len);
    parts->name = cursor_bytes(&cursor, name_len);
    parts->source = cursor.rest;
    /* The JVM's own form of UTF-8 has no zero byte. */
    return name_len && !str_find_char(buffer_str(texts), '\0');
}

/* The table follows the bytecodes. Its end is not recorded, so this takes what follows it too. */
static void add_line_table(struct hotspot *jvm, uint64_t const_method,
                           const struct hotspot_method *method, struct buffer *out)
{
    uint64_t start = method->bytecodes + method->bytecodes_size;
    uint64_t end = const_method + hotspot_read(jvm, const_method, JVM_CONST_WORDS) * JVM_WORD;
    if (hotspot_read(jvm, const_method, JVM_CONST_FLAGS) & HAS_LINE_TABLE && start < end)
        remote_add(jvm->memory, start, MIN(end - start, LONGEST_LINE_TABLE), out);
}

static const struct vm_function *add_function(struct hotspot *jvm, const struct method_parts *parts)
{
    SCOPED_BUFFER(name);
    SCOPED_BUFFER(path);
    hotspot_class_name_add(&name, parts->class_name);
    buffer_add_char(&name, '.');
    buffer_add_str(&name, parts->name);
    /* A generated class may give its own name as its source. */
    struct str source = str_find_char(parts->source, '.') ? parts->source : STR("");
    if (source.len)
        hotspot_source_path_add(&path, parts->class_name, source);
    return vm_add_function(&jvm->vm, buffer_str(&name), source, buffer_str(&path));
}

/* To be unloaded, give its place to another and be loaded there again takes two purges. */
static bool may_have_been_away(struct hotspot *jvm, const struct hotspot_method *method)
{
    uint32_t purges = hotspot_count_purges(jvm, JVM_CLASSES, false);
    bool had_one_earlier =
        method->checked.count != hotspot_count_for(jvm, JVM_CLASSES, &jvm->before_sample);
    return purges >= (had_one_earlier ? 1 : 2);
}

/* Returns `known`, which may be NULL, if that is still what is there. */
static struct hotspot_method *read_method(struct hotspot *jvm, uint64_t address,
                                          struct hotspot_method *known)
{
    SCOPED_BUFFER(texts);
    SCOPED_BUFFER(lines);
    struct method_parts parts;
    jvm->memory->has_failed = false;
    if (!read_parts(jvm, address, &parts, &texts))
        return NULL;
    struct hotspot_method found = {
        .bytecodes = parts.const_method + jvm->layout.sizes[JVM_CONST_METHOD],
        .bytecodes_size = hotspot_read(jvm, parts.const_method, JVM_CONST_CODE_SIZE),
        .pool_cache = hotspot_read(jvm, parts.pool, JVM_POOL_CACHE)};
    if (jvm->frame->wants_lines)
        add_line_table(jvm, parts.const_method, &found, &lines);
    if (jvm->memory->has_failed)
        return NULL;
    uint64_t numbers[] = {found.bytecodes, found.bytecodes_size, found.pool_cache,
                          hash_str(buffer_str(&lines))};
    found.identity = hash_continue(hash_str(buffer_str(&texts)), numbers, sizeof numbers);
    if (known && known->identity == found.identity) {
        if (may_have_been_away(jvm, known))
            known->there_since_ns = kernel_clock_now_ns();
        return known;
    }

    if (hotspot_count_purges(jvm, JVM_CLASSES, known))
        found.there_since_ns = kernel_clock_now_ns();
    found.function = add_function(jvm, &parts);
    found.lines = arena_copy(&jvm->vm.arena, buffer_str(&lines));
    struct hotspot_method *method = arena_alloc(&jvm->vm.arena, sizeof *method);
    *method = found;
    table_put(&jvm->methods, address, TABLE_POINTER(method));
    return method;
}

static const struct hotspot_method *find_latest(struct hotspot *jvm, uint64_t address)
{
    struct hotspot_method *known = table_get(&jvm->methods, address).pointer;
    if (known && hotspot_is_trusted(jvm, JVM_CLASSES, known->checked, TRUSTED_FOR_NS))
        return known;
    struct hotspot_method *method = read_method(jvm, address, known);
    if (!method)
        return known && hotspot_outlives_process(jvm, known->checked) ? known : NULL;
    method->checked = hotspot_check_now(jvm, JVM_CLASSES);
    return method;
}

const struct hotspot_method *hotspot_method_find(struct hotspot *jvm, uint64_t address)
{
    const struct hotspot_method *method = find_latest(jvm, address);
    return method && jvm->frame->sampled_at_ns >= method->there_since_ns ? method : NULL;
}

/* The entries need not be in order. */
static uint32_t find_line(struct str table, unsigned release, uint64_t index)
{
    struct cursor cursor = cursor_over(table);
    uint32_t start = 0, line = 0, best_start = 0, best_line = 0;
    for (;;) {
        uint8_t steps;
        cursor_copy(&cursor, &steps, sizeof steps);
        if (!steps)
            return best_line;
        if (steps == LONG_STEPS) {
            start += hotspot_take_difference(&cursor, release);
            line += hotspot_take_difference(&cursor, release);
        } else {
            start += steps >> LINE_STEP_BITS;
            line += steps & ((1U << LINE_STEP_BITS) - 1);
        }
        if (start <= index && start >= best_start && !cursor.overrun) {
            best_start = start;
            best_line = line;
        }
    }
}

struct vm_call hotspot_method_call(const struct hotspot *jvm, const struct hotspot_method *method,
                                   uint64_t index)
{
    if (!method)
        return (struct vm_call){0};
    return (struct vm_call){method->function, find_line(method->lines, jvm->release, index)};
}
