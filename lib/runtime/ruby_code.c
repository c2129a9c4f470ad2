#include "runtime/ruby_code.h"

#include "base/cursor.h"
#include "runtime/ruby_classes.h"
#include "runtime/ruby_paths.h"

/* See is_trusted(). */
#define TRUSTED_FOR_NS (50 * NS_PER_MS)
/* The name of a class takes the most reads, and hardly ever changes. */
#define OWNER_TRUSTED_FOR_NS NS_PER_S
enum {
    ALWAYS_CHECKED_FRAMES = 4
};

/* In the array that an instruction sequence has if its two paths differ. */
enum {
    PATH_AS_GIVEN,
    REAL_PATH /* nil for eval */
};

/* What is read of an instruction sequence. */
struct code {
    uint64_t body;
    struct ruby_instructions instructions;
    struct buffer label; /* "block in knead" */
    struct buffer path;
    bool is_from_file;
};

static bool read_path(const struct ruby_read *in, struct code *code)
{
    uint64_t paths = remote_u64(in->memory, code->body + RUBY_BODY_PATHS);
    code->is_from_file = ruby_add_string(in, paths, &code->path) ||
                         ruby_add_string(in, ruby_array_item(in, paths, REAL_PATH), &code->path);
    if (!code->is_from_file &&
        !ruby_add_string(in, ruby_array_item(in, paths, PATH_AS_GIVEN), &code->path))
        return false;
    code->is_from_file |= str_starts(buffer_str(&code->path), STR("<internal:"));
    return true;
}

static bool read_code(const struct ruby_read *in, uint64_t iseq, struct code *code)
{
    if (ruby_type_of(in, iseq) != RUBY_TYPE_ISEQ)
        return false;
    code->body = remote_u64(in->memory, iseq + RUBY_ISEQ_BODY);
    code->instructions = ruby_instructions_of(in, code->body);
    return ruby_add_string(in, remote_u64(in->memory, code->body + RUBY_BODY_LABEL),
                           &code->label) &&
           read_path(in, code);
}

static uint64_t hash_code(const struct code *code)
{
    uint64_t hash = hash_str(buffer_str(&code->label));
    hash = hash_continue(hash, code->path.bytes, code->path.len);
    return hash_continue(hash, &code->instructions, sizeof code->instructions);
}

static uint64_t method_word(const struct ruby_read *in, const struct ruby_callee *callee,
                            enum ruby_offset offset)
{
    return callee->method ? remote_u64(in->memory, callee->method + offset) : 0;
}

/* "block in Oven#knead": the owner goes before the label's last part, the "base label". */
static bool add_name(const struct ruby_read *in, const struct ruby_callee *callee,
                     const struct code *code, struct buffer *name)
{
    uint64_t owner = method_word(in, callee, RUBY_METHOD_OWNER);
    if (callee->is_named_by_method) {
        uint64_t definition = method_word(in, callee, RUBY_METHOD_DEFINITION);
        ruby_add_owner(in, owner, name);
        return ruby_add_name_of_id(in, remote_u64(in->memory, definition + RUBY_DEFINITION_ID),
                                   name);
    }
    SCOPED_BUFFER(base);
    if (!ruby_add_string(in, remote_u64(in->memory, code->body + RUBY_BODY_BASE_LABEL), &base))
        return false;
    struct str start = buffer_str(&code->label);
    bool has_base = str_drop(&start, buffer_str(&base));
    buffer_add_str(name, start);
    if (has_base) {
        ruby_add_owner(in, owner, name);
        buffer_add_str(name, buffer_str(&base));
    }
    return true;
}

static struct interpreted_function *store(const struct ruby_read *in, uint64_t key,
                                          const struct code *code, struct str name)
{
    SCOPED_BUFFER(short_path);
    struct str path = buffer_str(&code->path);
    bool is_top_level = str_ends(name, STR("<top (required)>"));
    ruby_add_short_path(path, is_top_level, &short_path);
    struct str line_table = {(const char *)&code->instructions, sizeof code->instructions};
    struct interpreted_function *function = interpreted_stack_store(
        in->read->stack, key,
        &(struct function_texts){name, buffer_str(&short_path), path, line_table});
    function->fingerprint = hash_code(code);
    function->texts_hash = hash_str(name);
    /* What is not a method or a block in one runs once, and is then freed. */
    function->may_be_brief = code->body && (!code->is_from_file || str_starts(name, STR("<")));
    return function;
}

struct ruby_instructions ruby_instructions_in(const struct interpreted_function *function)
{
    struct ruby_instructions instructions;
    struct cursor cursor = cursor_over(function->line_table);
    cursor_copy(&cursor, &instructions, sizeof instructions);
    return instructions;
}

/*
 * To read the texts of every frame would take five times as long. A file's methods seldom go, and
 * the next code would have to take the places of the object, its class and its instructions. So far
 * from the leaf they are read only now and then.
 */
static bool is_trusted(const struct ruby_read *in, const struct ruby_callee *callee,
                       const struct interpreted_function *function)
{
    struct ruby_instructions instructions = ruby_instructions_in(function);
    return !function->may_be_brief && in->read->stack->frames.count >= ALWAYS_CHECKED_FRAMES &&
           in->read->sample->time_ns < function->checked_at_ns + TRUSTED_FOR_NS &&
           ruby_instructions_have(&instructions, callee->pc);
}

/* `known` may be NULL. */
static struct interpreted_function *check_or_store(const struct ruby_read *in,
                                                   const struct ruby_callee *callee, uint64_t key,
                                                   const struct code *code,
                                                   struct interpreted_function *known)
{
    bool is_same_code = known && known->fingerprint == hash_code(code);
    if (is_same_code && !known->may_be_brief &&
        in->read->sample->time_ns / OWNER_TRUSTED_FOR_NS ==
            known->checked_at_ns / OWNER_TRUSTED_FOR_NS)
        return known;
    SCOPED_BUFFER(name);
    if (!add_name(in, callee, code, &name) || in->memory->has_failed)
        return NULL;
    return is_same_code && known->texts_hash == hash_str(buffer_str(&name))
               ? known
               : store(in, key, code, buffer_str(&name));
}

/* The same instructions may serve several classes, and with define_method several names. */
static uint64_t key_of(const struct ruby_read *in, const struct ruby_callee *callee)
{
    uint64_t parts[] = {method_word(in, callee, RUBY_METHOD_OWNER),
                        callee->is_named_by_method ? method_word(in, callee, RUBY_METHOD_CALLED_ID)
                                                   : 0};
    return hash_continue(callee->iseq, parts, sizeof parts);
}

struct interpreted_function *ruby_function_of(const struct ruby_read *in,
                                              const struct ruby_callee *callee)
{
    uint64_t key = key_of(in, callee);
    struct interpreted_function *function = interpreted_stack_find(in->read->stack, key);
    if (function &&
        (interpreted_stack_has(in->read->stack, function) || is_trusted(in, callee, function)))
        return function;

    struct code code = {0};
    bool is_read = !callee->iseq || read_code(in, callee->iseq, &code);
    function = is_read ? check_or_store(in, callee, key, &code, function) : NULL;
    if (function)
        function->checked_at_ns = in->read->sample->time_ns;
    buffer_deinit(&code.label);
    buffer_deinit(&code.path);
    return function;
}
