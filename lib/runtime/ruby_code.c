#include "runtime/ruby_code.h"

#include "base/cursor.h"
#include "runtime/ruby_classes.h"
#include "runtime/ruby_paths.h"

#include <sys/param.h>

/* See is_trusted() and are_texts_trusted(). */
#define LONGEST_TRUST_NS (200 * NS_PER_MS)
/* Code that might have been brief, and has lasted this long, is treated like any other. */
#define BRIEF_NS (500 * NS_PER_MS)
enum {
    TRUSTED_PART_OF_AGE = 10,
    TEXTS_TRUSTED_PART_OF_AGE = 2
};

/* In the array that an instruction sequence has if its two paths differ. */
enum {
    PATH_AS_GIVEN,
    REAL_PATH /* nil for eval */
};

/* All that leads to a function's texts. It is hashed whole. What the function lacks is 0. */
struct header {
    struct ruby_instructions instructions;
    uint64_t label;      /* "block in knead" */
    uint64_t base_label; /* "knead" */
    uint64_t paths;
    uint64_t owner, definition, called_id;
};

struct texts {
    struct buffer name, path;
    bool is_from_file;
};

static bool read_header(const struct ruby_read *in, uint64_t iseq, uint64_t method,
                        struct header *header)
{
    struct remote *memory = in->memory;
    *header = (struct header){0};
    if (method) {
        if (ruby_type_of(in, method) != RUBY_TYPE_METHOD)
            return false;
        header->owner = remote_u64(memory, method + RUBY_METHOD_OWNER);
        header->definition = remote_u64(memory, method + RUBY_METHOD_DEFINITION);
        header->called_id = remote_u64(memory, method + RUBY_METHOD_CALLED_ID);
    }
    if (iseq) {
        if (ruby_type_of(in, iseq) != RUBY_TYPE_ISEQ)
            return false;
        uint64_t body = remote_u64(memory, iseq + RUBY_ISEQ_BODY);
        header->instructions = ruby_instructions_of(in, body);
        header->label = remote_u64(memory, body + RUBY_BODY_LABEL);
        header->base_label = remote_u64(memory, body + RUBY_BODY_BASE_LABEL);
        header->paths = remote_u64(memory, body + RUBY_BODY_PATHS);
    }
    return !memory->has_failed;
}

static bool read_path(const struct ruby_read *in, uint64_t paths, struct texts *texts)
{
    texts->is_from_file = ruby_add_string(in, paths, &texts->path) ||
                          ruby_add_string(in, ruby_array_item(in, paths, REAL_PATH), &texts->path);
    if (!texts->is_from_file &&
        !ruby_add_string(in, ruby_array_item(in, paths, PATH_AS_GIVEN), &texts->path))
        return false;
    texts->is_from_file |= str_starts(buffer_str(&texts->path), STR(RUBY_INTERNAL_PATH));
    return true;
}

/* The name that it was defined by, as in Ruby's own backtraces, and not an alias. */
static bool add_method_name(const struct ruby_read *in, const struct header *header,
                            struct buffer *name)
{
    ruby_add_owner(in, header->owner, name);
    return ruby_add_name_of_id(in, remote_u64(in->memory, header->definition + RUBY_DEFINITION_ID),
                               name);
}

/* "block in Oven#knead": the owner goes before the base label. */
static bool add_qualified_label(const struct ruby_read *in, const struct header *header,
                                struct buffer *name)
{
    SCOPED_BUFFER(base);
    if (!ruby_add_string(in, header->label, name) ||
        !ruby_add_string(in, header->base_label, &base))
        return false;
    if (str_ends(buffer_str(name), buffer_str(&base))) {
        name->len -= base.len;
        ruby_add_owner(in, header->owner, name);
        buffer_add_str(name, buffer_str(&base));
    }
    return true;
}

static bool read_texts(const struct ruby_read *in, const struct ruby_callee *callee,
                       const struct header *header, struct texts *texts)
{
    bool has_name = callee->is_named_by_method && header->definition
                        ? add_method_name(in, header, &texts->name)
                        : add_qualified_label(in, header, &texts->name);
    return has_name && (!callee->iseq || read_path(in, header->paths, texts)) &&
           !in->memory->has_failed;
}

static uint64_t hash_texts(const struct texts *texts)
{
    return hash_continue(hash_str(buffer_str(&texts->name)), texts->path.bytes, texts->path.len);
}

static struct interpreted_function *store(const struct ruby_read *in, uint64_t key,
                                          const struct header *header, const struct texts *texts)
{
    struct str name = buffer_str(&texts->name), path = ruby_file_of(buffer_str(&texts->path));
    bool is_native = !header->paths;
    struct ruby_code_place place = {header->instructions};
    if (is_native)
        place.native_function =
            remote_u64(in->memory, header->definition + RUBY_DEFINITION_FUNCTION);
    SCOPED_BUFFER(short_path);
    ruby_add_short_path(path, str_ends(name, STR("<top (required)>")), &short_path);
    struct function_texts stored = {name, buffer_str(&short_path), path,
                                    (struct str){(const char *)&place, sizeof place}};
    struct interpreted_function *function = interpreted_stack_store(in->read->stack, key, &stored);
    function->known_since_ns = in->read->sample->time_ns;
    /* What eval has made, and the body of a file or a class, may be freed once it has run. */
    function->may_be_brief = !is_native && (!texts->is_from_file || str_starts(name, STR("<")));
    return function;
}

struct ruby_code_place ruby_code_place_of(const struct interpreted_function *function)
{
    struct ruby_code_place place;
    struct cursor cursor = cursor_over(function->line_table);
    cursor_copy(&cursor, &place, sizeof place);
    return place;
}

/*
 * Objects are freed or moved, and others come at their addresses. To look at every frame's each
 * time would take twice as long. So a function that is running the same instructions as before, or
 * is called from the same place, is trusted for a small part of the time that it has been known.
 */
static bool is_trusted(const struct ruby_read *in, const struct ruby_callee *callee,
                       const struct interpreted_function *function)
{
    if (interpreted_stack_has(in->read->stack, function))
        return true;
    struct ruby_code_place place = ruby_code_place_of(function);
    uint64_t age_ns = function->checked_at_ns - function->known_since_ns;
    bool is_in_place = callee->iseq ? ruby_instructions_have(&place.instructions, callee->pc)
                                    : function->scope == callee->pc;
    return is_in_place && !function->may_be_brief &&
           in->read->sample->time_ns - function->checked_at_ns <
               MIN(age_ns / TRUSTED_PART_OF_AGE, LONGEST_TRUST_NS);
}

/* For a function with the same header, which other code has only if all its parts lie as before. */
static bool are_texts_trusted(const struct ruby_read *in,
                              const struct interpreted_function *function)
{
    uint64_t age_ns = function->texts_checked_at_ns - function->known_since_ns;
    return !function->may_be_brief && in->read->sample->time_ns - function->texts_checked_at_ns <
                                          age_ns / TEXTS_TRUSTED_PART_OF_AGE;
}

/* `old` has the same header, or is NULL. It is the result if its texts are the same too. */
static struct interpreted_function *read_function(const struct ruby_read *in,
                                                  const struct ruby_callee *callee, uint64_t key,
                                                  const struct header *header,
                                                  struct interpreted_function *old)
{
    struct texts texts = {0};
    struct interpreted_function *function = NULL;
    if (read_texts(in, callee, header, &texts))
        function =
            old && old->texts_hash == hash_texts(&texts) ? old : store(in, key, header, &texts);
    if (function) {
        function->texts_hash = hash_texts(&texts);
        function->texts_checked_at_ns = in->read->sample->time_ns;
        function->may_be_brief &=
            function->texts_checked_at_ns < function->known_since_ns + BRIEF_NS;
    }
    buffer_deinit(&texts.name);
    buffer_deinit(&texts.path);
    return function;
}

/* The same instructions may serve several classes, and with define_method several names. */
static uint64_t key_of(const struct ruby_callee *callee, uint64_t method)
{
    const uint64_t parts[] = {callee->iseq, method, callee->is_named_by_method};
    return hash_str((struct str){(const char *)parts, sizeof parts});
}

/* `function` is what was last stored for them, or NULL. */
static struct interpreted_function *check_function(const struct ruby_read *in,
                                                   const struct ruby_callee *callee,
                                                   uint64_t method,
                                                   struct interpreted_function *function)
{
    struct header header;
    if (!read_header(in, callee->iseq, method, &header))
        return NULL;
    uint64_t fingerprint = hash_str((struct str){(const char *)&header, sizeof header});
    if (function && function->fingerprint != fingerprint)
        function = NULL;
    if (!function || !are_texts_trusted(in, function))
        function = read_function(in, callee, key_of(callee, method), &header, function);
    if (function) {
        function->fingerprint = fingerprint;
        function->scope = callee->pc;
        function->checked_at_ns = in->read->sample->time_ns;
    }
    return function;
}

struct interpreted_function *ruby_function_of(const struct ruby_read *in,
                                              const struct ruby_callee *callee)
{
    uint64_t method = callee->method_slot;
    struct interpreted_function *function =
        interpreted_stack_find(in->read->stack, key_of(callee, method));
    if (function && is_trusted(in, callee, function))
        return function;
    /* A method that uses $~ has its entry moved to the object which holds that. */
    if (ruby_type_of(in, method) == RUBY_TYPE_SPECIALS) {
        method = remote_u64(in->memory, method + RUBY_SPECIALS_METHOD);
        function = interpreted_stack_find(in->read->stack, key_of(callee, method));
        if (function && is_trusted(in, callee, function))
            return function;
    }
    in->memory->is_one_off = !function || !function->may_be_brief;
    function = check_function(in, callee, method, function);
    in->memory->is_one_off = false;
    return function;
}
