#include "runtime/v8_functions.h"

/* A scope's flags. */
enum {
    SCOPE_TYPE_MASK = 0xf,
    HAS_NAME = 0x3000,
    HAS_INFERRED_NAME = 0x4000
};

enum {
    MOST_LISTED_LOCALS = 74, /* the names of more than this are in one hash table */
    NAME_SIZE = 2 * V8_WORD, /* with the variable that holds the function */
    POSITION_SIZE = 2 * V8_WORD
};

/* What a function's name is made from. */
struct parts {
    uint64_t shared, scope, script, script_id;
};

/* What its scope says. */
struct declaration {
    bool is_function; /* and not the top level of a script */
    uint64_t name, inferred_name;
    int32_t position;
};

uint64_t v8_shared_of(struct v8 *v8, uint64_t closure)
{
    uint64_t shared = v8_type_of(v8, &closure) - v8->symbols->closure_type < V8_CLOSURE_TYPE_COUNT
                          ? v8_word(v8, closure, v8->symbols->closure_shared)
                          : 0;
    return v8_as(v8, shared, v8->symbols->shared_type);
}

/* Returns their hash, or 0. */
static uint64_t read_parts(struct v8 *v8, uint64_t shared, struct parts *parts)
{
    const struct v8_symbols *symbols = v8->symbols;
    parts->shared = v8_as(v8, shared, symbols->shared_type);
    parts->scope = v8_word(v8, parts->shared, symbols->shared_scope);
    uint64_t script = v8_word(v8, parts->shared, symbols->shared_script);
    if (v8_type_of(v8, &script) == symbols->debug_info_type)
        script = v8_word(v8, script, V8_DEBUG_INFO_SCRIPT);
    parts->script = v8_as(v8, script, symbols->script_type);
    parts->script_id = v8_word(v8, parts->script, V8_SCRIPT_ID);
    return parts->script ? hash_continue(0, parts, sizeof *parts) : 0;
}

uint64_t v8_function_key(struct v8 *v8, uint64_t shared)
{
    struct parts parts;
    return read_parts(v8, shared, &parts);
}

/* A scope's members follow one another, and its flags say which are there. */
static struct declaration read_scope(struct v8 *v8, uint64_t scope)
{
    bool has_position_first = v8->version->has_scope_position_first;
    uint32_t flags = has_position_first ? v8_u32(v8, scope, V8_SCOPE_FLAGS)
                                        : (uint32_t)v8_smi(v8, scope, V8_SCOPE_FLAGS);
    if ((flags & SCOPE_TYPE_MASK) != v8->version->function_scope_type)
        return (struct declaration){.is_function = false};
    struct declaration found = {.is_function = true};
    uint64_t locals = (uint32_t)v8_smi(v8, scope, V8_SCOPE_LOCAL_COUNT);
    uint64_t at = V8_SCOPE_REST + (has_position_first ? POSITION_SIZE : 0U) +
                  (locals + (locals <= MOST_LISTED_LOCALS ? locals : 1)) * V8_WORD;
    if (flags & HAS_NAME) {
        found.name = v8_word(v8, scope, at);
        at += NAME_SIZE;
    }
    if (flags & HAS_INFERRED_NAME) {
        found.inferred_name = v8_word(v8, scope, at);
        at += V8_WORD;
    }
    found.position = v8_smi(v8, scope, has_position_first ? V8_SCOPE_REST : at);
    return found;
}

/* No name is 0 or undefined. False if there is one that cannot be read. */
static bool add_name(struct v8 *v8, uint64_t value, struct buffer *out)
{
    uint32_t type = v8_type_of(v8, &value);
    return type < V8_FIRST_NON_STRING_TYPE ? v8_add_string(v8, value, out)
                                           : !value || type != V8_NO_TYPE;
}

static struct v8_function *read_function(struct v8 *v8, const struct parts *parts)
{
    SCOPED_BUFFER(name);
    SCOPED_BUFFER(place);
    uint64_t scope = v8_as(v8, parts->scope, v8->symbols->scope_type);
    struct declaration declared = read_scope(v8, scope);
    if (!scope || !add_name(v8, declared.name, &name) ||
        (!name.len && !add_name(v8, declared.inferred_name, &name)))
        return NULL;
    /* node wraps a CommonJS module in a function, which starts where its source does. */
    bool is_anonymous = !name.len && declared.is_function && declared.position > 0;
    const struct v8_script *script =
        v8_script_at(v8, parts->script, is_anonymous || v8->frame->wants_lines);
    if (!script || v8->memory->has_failed)
        return NULL;

    if (!name.len)
        buffer_add_text(&name, is_anonymous ? "<anonymous>" : "<module>");
    buffer_add_str(&place, script->short_path);
    struct v8_place start = v8_script_place(script, declared.position);
    if (is_anonymous && start.line)
        buffer_printf(&place, ":%u:%u", start.line, start.column);
    struct v8_function *function = arena_alloc(&v8->vm.arena, sizeof *function);
    *function = (struct v8_function){
        vm_add_function(&v8->vm, buffer_str(&name), buffer_str(&place), script->path), script};
    return function;
}

const struct v8_function *v8_function_at(struct v8 *v8, uint64_t shared)
{
    struct parts parts;
    uint64_t key = read_parts(v8, shared, &parts);
    struct v8_function *function = key ? table_get(&v8->functions, key).pointer : NULL;
    if (function || !key)
        return function;
    struct remote *memory = v8->memory;
    bool had_failed = memory->has_failed;
    memory->has_failed = false;
    function = read_function(v8, &parts);
    memory->has_failed |= had_failed;
    if (function)
        table_add(&v8->functions, key, TABLE_POINTER(function));
    return function;
}

const struct v8_function *v8_function_of_frame(struct v8 *v8)
{
    return v8_function_at(v8, v8_shared_of(v8, v8_slot(v8, V8_SLOT_CLOSURE)));
}

void v8_add_call(struct v8 *v8, const struct v8_function *function, int64_t position)
{
    bool has_line = function && v8->frame->wants_lines;
    vm_frame_add(v8->frame, function ? function->shown : NULL,
                 has_line ? v8_script_place(function->script, position).line : 0);
}

void v8_add_label(struct v8 *v8, const char *prefix, const char *name)
{
    const struct vm_function *label = table_get(&v8->labels, (uintptr_t)name).pointer;
    if (!label) {
        SCOPED_BUFFER(text);
        buffer_printf(&text, "%s%s", prefix, name);
        label = vm_add_function(&v8->vm, buffer_str(&text), STR(""), STR(""));
        table_add(&v8->labels, (uintptr_t)name, TABLE_POINTER((void *)label));
    }
    vm_frame_add(v8->frame, label, 0);
}
