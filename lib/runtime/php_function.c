#include "runtime/php_function.h"

#include "runtime/source_paths.h"

#include <sys/param.h>

/* Ends the path of code that eval() has compiled. */
#define EVAL_SUFFIX ") : eval()'d code"
/* What outlives a request changes only if opcache is emptied, so it is read again this seldom. */
#define TRUSTED_FOR_NS NS_PER_S

/* What a function's name depends on. Closures and inherited methods are copies that share it. */
struct header {
    uint64_t name, class, file; /* addresses, or 0 */
    uint64_t first_line;
};

/* Up to its first NUL: the name of an anonymous class has a full path and a serial after that. */
static void add_string(struct remote *memory, uint64_t string, struct buffer *out)
{
    size_t start = out->len;
    uint64_t length = remote_u64(memory, string + PHP_STRING_LENGTH);
    remote_add(memory, string + PHP_STRING_BYTES, MIN(length, LONGEST_INTERPRETED_NAME), out);
    struct str added = str_skip(buffer_str(out), start);
    out->len = start + str_take_until(&added, '\0').len;
}

/* If the script's path ends in its URI, only the root of the site is left. */
static void drop_uri(struct php_names *names, uint64_t request)
{
    struct remote *memory = names->read->memory;
    struct buffer *uri = &names->path;
    uint64_t address = remote_u64(memory, request + PHP_REQUEST_URI);
    for (char c; address && uri->len < names->script.len &&
                 remote_try(memory, address + uri->len, &c, sizeof c) && c;)
        buffer_add_char(uri, c);
    if (str_starts(buffer_str(uri), STR("/")) &&
        str_ends(buffer_str(&names->script), buffer_str(uri)))
        names->script.len -= uri->len - strlen("/");
}

/* The script that a request is for is the first file that it includes. */
void php_names_begin(struct php_names *names, uint64_t globals, uint64_t request)
{
    struct remote *memory = names->read->memory;
    uint64_t files = globals + PHP_GLOBALS_INCLUDED_FILES;
    if (!remote_u32(memory, files + PHP_TABLE_USED))
        return;
    uint64_t first = remote_u64(memory, files + PHP_TABLE_BUCKETS);
    add_string(memory, remote_u64(memory, first + PHP_BUCKET_KEY), &names->script);
    drop_uri(names, request);
    names->script_hash = hash_str(buffer_str(&names->script));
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
static struct interpreted_function *store(struct php_names *names, uint64_t key,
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
    path = str_ends(path, STR(EVAL_SUFFIX)) ? STR("<eval>") : path;
    return interpreted_stack_store(
        names->read->stack, key,
        &(struct function_texts){buffer_str(&name), buffer_str(&place), path});
}

/* False if there is no function there. A file's top level has the class of what included it. */
static bool read_header(const struct php_names *names, uint64_t address, struct header *header)
{
    struct remote *memory = names->read->memory;
    uint8_t type = remote_u8(memory, address + PHP_FUNCTION_TYPE);
    bool is_in_php = type == PHP_USER_FUNCTION || type == PHP_EVAL_CODE;
    *header = (struct header){.name = remote_u64(memory, address + PHP_FUNCTION_NAME)};
    if (header->name)
        header->class = remote_u64(memory, address + PHP_FUNCTION_CLASS);
    if (is_in_php) {
        header->file = remote_u64(memory, address + names->at->function_file);
        header->first_line = remote_u32(memory, address + names->at->function_first_line);
    }
    return (is_in_php ? header->file : type == PHP_INTERNAL_FUNCTION && header->name) &&
           !memory->has_failed;
}

/* Returns their hash. */
static uint64_t read_texts(struct php_names *names, const struct header *header)
{
    struct remote *memory = names->read->memory;
    names->name.len = names->path.len = 0;
    if (header->class) {
        add_string(memory, remote_u64(memory, header->class + PHP_CLASS_NAME), &names->name);
        buffer_add_text(&names->name, "::");
    }
    if (header->name)
        add_string(memory, header->name, &names->name);
    if (header->file)
        add_string(memory, header->file, &names->path);
    return hash_continue(hash_str(buffer_str(&names->name)), names->path.bytes, names->path.len);
}

static bool is_permanent(struct remote *memory, uint64_t string)
{
    return !string || remote_u32(memory, string + PHP_STRING_FLAGS) & PHP_IS_PERMANENT;
}

/* What is internal does, and what is in opcache's shared memory. */
static bool outlives_request(struct remote *memory, const struct header *header)
{
    return is_permanent(memory, header->name) && is_permanent(memory, header->file) &&
           (!header->class ||
            remote_u8(memory, header->class + PHP_CLASS_TYPE) == PHP_INTERNAL_CLASS ||
            remote_u32(memory, header->class + PHP_CLASS_FLAGS) & PHP_IS_IMMUTABLE);
}

/*
 * Without opcache each request compiles its code anew, at the addresses that the last one used.
 * Then nothing but the texts tells two functions apart, and they are read for every stack.
 */
struct interpreted_function *php_function_at(struct php_names *names, uint64_t address)
{
    struct stack_read *read = names->read;
    struct header header;
    if (!read_header(names, address, &header))
        return NULL;
    uint64_t key = hash_continue(names->script_hash, &header, sizeof header);
    struct interpreted_function *function = interpreted_stack_find(read->stack, key);
    if (function && (interpreted_stack_has(read->stack, function) ||
                     (!function->may_be_brief &&
                      read->sample->time_ns < function->checked_at_ns + TRUSTED_FOR_NS)))
        return function;

    uint64_t texts_hash = read_texts(names, &header);
    bool may_be_brief = !outlives_request(read->memory, &header);
    if (read->memory->has_failed)
        return NULL;
    if (!function || function->texts_hash != texts_hash)
        function = store(names, key, (uint32_t)header.first_line);
    function->texts_hash = texts_hash;
    function->may_be_brief = may_be_brief;
    function->checked_at_ns = read->sample->time_ns;
    return function;
}
