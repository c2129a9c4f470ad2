#include "runtime/php_function.h"

#include "runtime/source_paths.h"

#include <sys/param.h>

/* Ends the path of code that eval() has compiled. */
#define EVAL_SUFFIX ") : eval()'d code"

/* Up to its first NUL: the name of an anonymous class has a full path and a serial after that. */
static void add_string(struct remote *memory, uint64_t string, struct buffer *out)
{
    size_t start = out->len;
    uint64_t length = remote_u64(memory, string + PHP_STRING_LENGTH);
    remote_add(memory, string + PHP_STRING_BYTES, MIN(length, LONGEST_INTERPRETED_NAME), out);
    struct str added = str_skip(buffer_str(out), start);
    out->len = start + str_take_until(&added, '\0').len;
}

void php_names_begin(struct php_names *names, uint64_t globals)
{
    struct remote *memory = names->read->memory;
    uint64_t files = globals + PHP_GLOBALS_INCLUDED_FILES;
    if (!remote_u32(memory, files + PHP_TABLE_USED))
        return;
    uint64_t first = remote_u64(memory, files + PHP_TABLE_BUCKETS);
    add_string(memory, remote_u64(memory, first + PHP_BUCKET_KEY), &names->script);
}

void php_names_deinit(struct php_names *names)
{
    buffer_deinit(&names->script);
    buffer_deinit(&names->name);
    buffer_deinit(&names->path);
}

static struct str folder_and_file(struct str path)
{
    struct str file = str_basename(path);
    if (file.len == path.len)
        return path;
    return str_between(str_basename(str_between(path.ptr, file.ptr - 1)).ptr, str_end(path));
}

static struct str shorten_path(struct str path, struct str script)
{
    static const char *const libraries[] = {"/vendor/", "/share/php/", "/share/pear/", NULL};
    struct str in_library = source_path_after(path, libraries);
    if (in_library.len)
        return in_library;
    str_take(&path, STR("phar://"));
    struct str beside = source_path_beside(path, script);
    return str_starts(beside, STR("/")) ? folder_and_file(beside) : beside;
}

/* Gives "src/Oven.php:12" for "/srv/shop/src/Oven.php(12) : eval()'d code". */
static void add_place(struct buffer *out, struct str path, struct str script)
{
    const char *close = str_find(path, STR(EVAL_SUFFIX));
    const char *open = close ? str_find_last(str_between(path.ptr, close), '(') : NULL;
    buffer_add_str(out, shorten_path(open ? str_between(path.ptr, open) : path, script));
    if (open)
        buffer_printf(out, ":%.*s", STR_ARG(str_between(open + 1, close)));
}

/* A closure is "Shop\{closure}", or from 8.4 something like "{closure:/srv/shop/index.php:12}". */
static struct interpreted_function *store(struct php_names *names, uint64_t address,
                                          uint32_t first_line)
{
    SCOPED_BUFFER(name);
    SCOPED_BUFFER(place);
    struct str given = buffer_str(&names->name), path = buffer_str(&names->path);
    const char *closure = str_find(given, STR("{closure"));
    if (closure) {
        const char *colon = str_find_char(str_between(given.ptr, closure), ':');
        buffer_add_str(&name, str_between(given.ptr, colon ? colon + strlen("::") : given.ptr));
        buffer_add_text(&name, "{closure}");
    } else if (given.len) {
        buffer_add_str(&name, given);
    } else {
        buffer_add_text(&name, str_ends(path, STR(EVAL_SUFFIX)) ? "{eval}" : "{main}");
    }
    add_place(&place, path, buffer_str(&names->script));
    if (path.len && (closure || str_find(given, STR("@anonymous::"))))
        buffer_printf(&place, ":%u", first_line);
    return interpreted_stack_store(
        names->read->stack, address,
        &(struct function_texts){buffer_str(&name), buffer_str(&place), path});
}

/* A file's top level has no name of its own, but has the class of the method that included it. */
static void read_name(struct remote *memory, uint64_t function, struct buffer *out)
{
    uint64_t name = remote_u64(memory, function + PHP_FUNCTION_NAME);
    uint64_t class = remote_u64(memory, function + PHP_FUNCTION_CLASS);
    if (name && class) {
        add_string(memory, remote_u64(memory, class + PHP_CLASS_NAME), out);
        buffer_add_text(out, "::");
    }
    if (name)
        add_string(memory, name, out);
}

/*
 * Each request compiles its code anew, at the addresses that the last one used, and nothing but the
 * texts tells two functions apart for sure. So they are read each time.
 */
struct interpreted_function *php_function_at(struct php_names *names, uint64_t address)
{
    struct remote *memory = names->read->memory;
    struct interpreted_function *function = interpreted_stack_find(names->read->stack, address);
    if (function && interpreted_stack_has(names->read->stack, function))
        return function;

    uint32_t first_line = 0;
    uint8_t type = remote_u8(memory, address + PHP_FUNCTION_TYPE);
    names->name.len = names->path.len = 0;
    if (type == PHP_USER_FUNCTION || type == PHP_EVAL_CODE) {
        add_string(memory, remote_u64(memory, address + names->at->function_file), &names->path);
        first_line = remote_u32(memory, address + names->at->function_first_line);
    } else if (type != PHP_INTERNAL_FUNCTION) {
        return NULL;
    }
    read_name(memory, address, &names->name);
    if (memory->has_failed)
        return NULL;

    uint64_t hash = hash_continue(first_line, names->name.bytes, names->name.len);
    hash = hash_continue(hash, names->path.bytes, names->path.len);
    hash = hash_continue(hash, names->script.bytes, names->script.len);
    if (!function || function->texts_hash != hash) {
        function = store(names, address, first_line);
        function->texts_hash = hash;
    }
    return function;
}
