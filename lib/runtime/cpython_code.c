#include "runtime/cpython_code.h"

#include "base/text.h"
#include "runtime/source_paths.h"

#include <sys/param.h>

#define LARGEST_LINE_TABLE (256 * KIB)
/* See is_trusted(). pflame(7) states these. */
#define LONGEST_TRUST_NS (200 * NS_PER_MS)
enum {
    TRUSTED_PART_OF_AGE = 10,
    ALWAYS_CHECKED_FRAMES = 4,
    WORD = sizeof(uint64_t)
};

/* The state of a string, from its kind on. */
enum {
    STRING_KIND = 7, /* the bytes in a character */
    STRING_IS_COMPACT = 8,
    STRING_IS_ASCII = 16,
    ESCAPED_BYTES = 0xdc00 /* plus a byte of a file name that is not UTF-8 */
};

/* In the keys of a dictionary. */
enum {
    OLD_KEYS_SIZE = 8,
    OLD_KEYS_INDEXES = 40,
    KEYS_LOG_INDEX_BYTES = 9,
    KEYS_KIND = 10,
    KEYS_INDEXES = 32
};

struct code_texts {
    struct buffer name, path, lines;
};

static bool add_string(const struct cpython_layout *at, struct remote *memory, uint64_t string,
                       struct buffer *out)
{
    uint64_t length = remote_u64(memory, string + at->string_length);
    uint32_t state = remote_u32(memory, string + at->string_state) >> at->string_kind_shift;
    size_t width = state & STRING_KIND;
    if (width != 1 && width != 2 && width != 4)
        return false;
    length = MIN(length, LONGEST_INTERPRETED_NAME);
    if (state & STRING_IS_COMPACT && state & STRING_IS_ASCII)
        return remote_add(memory, string + at->string_ascii_data, length, out);

    uint64_t data = string + at->string_wide_data;
    data = state & STRING_IS_COMPACT ? data : remote_u64(memory, data);
    for (size_t i = 0; i < length; i++) {
        uint32_t character = 0;
        remote_copy(memory, data + i * width, &character, width);
        if ((character & ~(uint32_t)UINT8_MAX) == ESCAPED_BYTES)
            buffer_add_char(out, (char)character);
        else
            text_add_code_point(out, character);
    }
    return !memory->has_failed;
}

static bool has_type(const struct cpython_layout *at, struct remote *memory, uint64_t object,
                     const char name[static sizeof "code"])
{
    char found[sizeof "code"];
    uint64_t type = remote_u64(memory, object + at->object_type);
    remote_copy(memory, remote_u64(memory, type + at->type_name), found, sizeof found);
    return memcmp(found, name, sizeof found) == 0;
}

/* The address of the key in a dictionary's first entry, which its value follows. */
static uint64_t find_first_key(const struct cpython *python, struct remote *memory, uint64_t dict)
{
    uint64_t keys = remote_u64(memory, dict + python->at.dict_keys);
    if (python->minor < 11) {
        uint64_t size = remote_u64(memory, keys + OLD_KEYS_SIZE);
        unsigned width = size <= UINT8_MAX ? 1 : size <= UINT16_MAX ? 2 : 4;
        return keys + OLD_KEYS_INDEXES + size * width + WORD;
    }
    bool has_hashes = !remote_u8(memory, keys + KEYS_KIND);
    unsigned log_bytes = remote_u8(memory, keys + KEYS_LOG_INDEX_BYTES) % 32;
    return keys + KEYS_INDEXES + (UINT64_C(1) << log_bytes) + (has_hashes ? WORD : 0);
}

/* A module's first global is __name__. `name` stays empty for the globals of anything else. */
static void read_module_name(const struct cpython *python, struct remote *memory, uint64_t globals,
                             struct buffer *name)
{
    const struct cpython_layout *at = &python->at;
    uint64_t key =
        has_type(at, memory, globals, "dict") ? find_first_key(python, memory, globals) : 0;
    bool is_name = key && add_string(at, memory, remote_u64(memory, key), name) &&
                   str_equal(buffer_str(name), STR("__name__"));
    name->len = 0;
    if (is_name && !add_string(at, memory, remote_u64(memory, key + WORD), name))
        name->len = 0;
    memory->has_failed = false;
}

/* multiprocessing imports the main script again, under a name of its own. */
static bool is_main(struct str module)
{
    return str_equal(module, STR("__main__")) || str_equal(module, STR("__mp_main__"));
}

/* "shop/oven.py" or "shop/oven/__init__.py" for shop.oven. Empty if the path does not end so. */
static struct str path_of_module(struct str path, struct str module)
{
    struct str stem = path;
    if (!str_drop(&stem, STR("/__init__.py")))
        str_drop(&stem, STR(".py"));
    if (!module.len || stem.len < module.len || is_main(module))
        return STR("");
    size_t start = stem.len - module.len;
    for (size_t i = 0; i < module.len; i++)
        if (stem.ptr[start + i] != (module.ptr[i] == '.' ? '/' : module.ptr[i]))
            return STR("");
    return !start || path.ptr[start - 1] == '/' ? str_skip(path, start) : STR("");
}

/* For the main script, templates, and whatever else was not imported under the name of its file. */
static struct str shorten_path(struct str path, struct str module)
{
    static const char *const libraries[] = {"/site-packages/", "/dist-packages/", "/lib/python3?/",
                                            "/lib64/python3?/", NULL};
    struct str in_library = source_path_after(path, libraries);
    struct str file = str_basename(path);
    if (in_library.len)
        return in_library;
    if (str_starts(path, STR("<")) || file.len == path.len)
        return path;
    if (is_main(module) && !str_equal(file, STR("__main__.py")))
        return file;
    struct str folder = str_basename(str_between(path.ptr, file.ptr - 1));
    return str_between(folder.ptr, str_end(path));
}

/* code.replace(co_name=...) leaves the qualified name as it was, as in all of numpy's wrappers. */
static bool read_name(const struct cpython *python, struct remote *memory, uint64_t code,
                      struct buffer *name)
{
    const struct cpython_layout *at = &python->at;
    uint64_t plain = remote_u64(memory, code + at->code_name);
    uint64_t qualified =
        at->code_qualified_name ? remote_u64(memory, code + at->code_qualified_name) : plain;
    if (!add_string(at, memory, plain, name))
        return false;
    SCOPED_BUFFER(longer);
    if (qualified != plain && add_string(at, memory, qualified, &longer) &&
        str_ends(buffer_str(&longer), buffer_str(name)))
        buffer_swap(name, &longer);
    return !memory->has_failed;
}

static bool read_texts(const struct cpython *python, struct stack_read *read, uint64_t code,
                       struct code_texts *texts)
{
    const struct cpython_layout *at = &python->at;
    struct remote *memory = read->memory;
    if (!read_name(python, memory, code, &texts->name) ||
        !add_string(at, memory, remote_u64(memory, code + at->code_file), &texts->path))
        return false;
    if (!read->wants_lines)
        return true;
    uint64_t table = remote_u64(memory, code + at->code_lines);
    uint64_t size = remote_u64(memory, table + at->bytes_size);
    return size > LARGEST_LINE_TABLE ||
           remote_add(memory, table + at->bytes_data, size, &texts->lines);
}

/* Whether others in its file are likely to have that name. Before 3.11 none is qualified. */
static bool needs_first_line(const struct cpython *python, struct str name)
{
    return python->minor < 11 || str_ends(name, STR("<lambda>")) || str_equal(name, STR("_")) ||
           str_ends(name, STR("._"));
}

static struct interpreted_function *store(const struct cpython *python, struct stack_read *read,
                                          uint64_t globals, uint64_t code, struct code_texts *texts)
{
    SCOPED_BUFFER(module);
    if (!has_type(&python->at, read->memory, code, "code"))
        return NULL;
    uint32_t first_line = remote_u32(read->memory, code + python->at.code_first_line);
    read_module_name(python, read->memory, globals, &module);
    struct str path = buffer_str(&texts->path);
    struct str own_path = path_of_module(path, buffer_str(&module));
    bool is_module = str_equal(buffer_str(&texts->name), STR("<module>"));

    SCOPED_BUFFER(place);
    buffer_add_str(&place, own_path.len ? own_path : shorten_path(path, buffer_str(&module)));
    if (!is_module && needs_first_line(python, buffer_str(&texts->name)))
        buffer_printf(&place, ":%u", first_line);
    struct function_texts stored = {buffer_str(&texts->name), buffer_str(&place), path,
                                    buffer_str(&texts->lines)};
    /* From 3.13 a frame with this for its file checks what __init__ has returned. */
    if (str_equal(path, STR("__init__")))
        stored = (struct function_texts){0};
    struct interpreted_function *function = interpreted_stack_store(read->stack, code, &stored);
    function->first_line = first_line;
    function->known_since_ns = read->sample->time_ns;
    function->may_be_brief = is_module || !own_path.len;
    return function;
}

/* Of the part that does not change, which lies between the count of references and the caches. */
static uint64_t hash_header(const struct cpython_layout *at, struct remote *memory, uint64_t code)
{
    char header[CPYTHON_LARGEST_CODE_HEADER];
    size_t size = at->code_lines + WORD - at->object_type;
    remote_copy(memory, code + at->object_type, header, size);
    return hash_str((struct str){header, size});
}

static uint64_t hash_texts(const struct code_texts *texts)
{
    uint64_t hash = hash_str(buffer_str(&texts->name));
    hash = hash_continue(hash, texts->path.bytes, texts->path.len);
    return hash_continue(hash, texts->lines.bytes, texts->lines.len);
}

/*
 * Code is freed, and other code comes at its address. To look at every frame's each time would take
 * three times as long, and an imported module's functions seldom go. So one of those that is far
 * from the leaf, and has the same globals, is trusted for a small part of the time that it has been
 * known.
 */
static bool is_trusted(const struct stack_read *read, const struct interpreted_function *function,
                       uint64_t globals)
{
    uint64_t age_ns = function->checked_at_ns - function->known_since_ns;
    return !function->may_be_brief && function->scope == globals &&
           read->stack->frames.count >= ALWAYS_CHECKED_FRAMES &&
           read->sample->time_ns - function->checked_at_ns <
               MIN(age_ns / TRUSTED_PART_OF_AGE, LONGEST_TRUST_NS);
}

/* Before 3.12, new code may have the very header of the old, if its strings lie where those did. */
static bool are_texts_trusted(const struct cpython *python, const struct stack_read *read,
                              const struct interpreted_function *function, uint64_t globals)
{
    uint64_t age_ns = function->texts_checked_at_ns - function->known_since_ns;
    return python->minor >= 12 ||
           (!function->may_be_brief && function->scope == globals &&
            read->sample->time_ns - function->texts_checked_at_ns < age_ns / TRUSTED_PART_OF_AGE);
}

/* `old` has the same header, or is NULL. It is the result if its texts are the same too. */
static struct interpreted_function *read_function(const struct cpython *python,
                                                  struct stack_read *read, uint64_t globals,
                                                  uint64_t code, struct interpreted_function *old)
{
    struct code_texts texts = {0};
    struct interpreted_function *function = NULL;
    if (read_texts(python, read, code, &texts))
        function = old && old->texts_hash == hash_texts(&texts)
                       ? old
                       : store(python, read, globals, code, &texts);
    if (function) {
        function->texts_hash = hash_texts(&texts);
        function->texts_checked_at_ns = read->sample->time_ns;
    }
    buffer_deinit(&texts.name);
    buffer_deinit(&texts.path);
    buffer_deinit(&texts.lines);
    return function;
}

/* `function` is what was at that address before, or NULL. */
static struct interpreted_function *check_function(const struct cpython *python,
                                                   struct stack_read *read, uint64_t globals,
                                                   uint64_t code,
                                                   struct interpreted_function *function)
{
    uint64_t fingerprint = hash_header(&python->at, read->memory, code);
    if (read->memory->has_failed)
        return NULL;
    if (function && function->fingerprint != fingerprint)
        function = NULL;
    if (!function || !are_texts_trusted(python, read, function, globals))
        function = read_function(python, read, globals, code, function);
    if (function) {
        function->fingerprint = fingerprint;
        function->scope = globals;
        function->checked_at_ns = read->sample->time_ns;
    }
    return function;
}

struct interpreted_function *cpython_function_of(const struct cpython *python,
                                                 struct stack_read *read, uint64_t frame,
                                                 uint64_t code)
{
    uint64_t globals = remote_u64(read->memory, frame + python->at.frame_globals);
    struct interpreted_function *function = interpreted_stack_find(read->stack, code);
    if (function &&
        (interpreted_stack_has(read->stack, function) || is_trusted(read, function, globals)))
        return function;
    read->memory->is_one_off = !function || !function->may_be_brief;
    function = check_function(python, read, globals, code, function);
    read->memory->is_one_off = false;
    return function;
}
