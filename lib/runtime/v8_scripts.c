#include "runtime/v8_scripts.h"

#include "runtime/source_paths.h"

#include <sys/param.h>

#define LONGEST_SOURCE (64 * MIB)
#define MOST_LINES (2 * MIB)
#define CHARACTERS_AT_ONCE (64 * KIB)

typedef ARRAY(uint32_t) positions;

/* An ES module is named by a URL, as in "file:///srv/my%20shop/oven.mjs". */
static void add_path(struct buffer *out, struct str name)
{
    bool is_url = str_take(&name, STR("file://"));
    for (size_t i = 0; i < name.len; i++) {
        struct str digits = str_head(str_skip(name, i + 1), 2);
        uint64_t byte = (uint8_t)name.ptr[i], escaped;
        if (is_url && byte == '%' && digits.len == 2 && str_take_hex(&digits, &escaped) &&
            !digits.len) {
            byte = escaped;
            i += 2;
        }
        buffer_add_char(out, (char)byte);
    }
}

/* A package's file is known by its package, and one of the program's own by its folder. */
static struct str shorten_path(struct str path)
{
    static const char *const packages[] = {"/node_modules/", "/share/nodejs/", NULL};
    struct str in_package = source_path_after(path, packages), file = str_basename(path);
    if (in_package.len)
        return in_package;
    if (!str_starts(path, STR("/")))
        return path;
    struct str folder = str_basename(str_between(path.ptr, file.ptr - 1));
    return folder.len ? str_between(folder.ptr, str_end(path)) : file;
}

static struct v8_script *read_script(struct v8 *v8, uint64_t object, uint64_t id)
{
    SCOPED_BUFFER(name);
    SCOPED_BUFFER(path);
    uint64_t value = v8_word(v8, object, V8_SCRIPT_NAME);
    uint32_t type = v8_type_of(v8, &value);
    int32_t first_line = v8_smi(v8, object, V8_SCRIPT_FIRST_LINE);
    if (type == V8_NO_TYPE ||
        (type < V8_FIRST_NON_STRING_TYPE && !v8_add_string(v8, value, &name)) ||
        v8->memory->has_failed)
        return NULL;
    add_path(&path, name.len ? buffer_str(&name) : STR("<eval>"));
    struct v8_script *script = arena_alloc(&v8->vm.arena, sizeof *script);
    *script = (struct v8_script){arena_copy(&v8->vm.arena, buffer_str(&path)),
                                 .first_line = (uint32_t)first_line, .id = id};
    script->short_path = shorten_path(script->path);
    return script;
}

/* `position` is that of the first character in `bytes`. */
static void find_line_starts(struct str bytes, uint32_t width, size_t position, positions *starts)
{
    struct str rest = bytes;
    for (const char *end; starts->count < MOST_LINES && (end = str_find_char(rest, '\n'));) {
        size_t offset = (size_t)(end - bytes.ptr);
        if (width == 1 || (offset % width == 0 && !end[1]))
            array_push(starts, (uint32_t)(position + offset / width + 1));
        rest = str_skip(bytes, offset + 1);
    }
}

static bool count_lines(struct v8 *v8, const v8_pieces *source, positions *starts)
{
    SCOPED_BUFFER(buffer);
    size_t position = 0;
    array_push(starts, 0);
    array_each (piece, source) {
        for (size_t done = 0, count; done < piece->length; done += count, position += count) {
            count = MIN(piece->length - done, CHARACTERS_AT_ONCE);
            size_t size = count * piece->width;
            char *bytes = buffer_reserve(&buffer, size);
            if (position > LONGEST_SOURCE ||
                !remote_try_uncached(v8->memory, piece->address + done * piece->width, bytes, size))
                return false;
            find_line_starts((struct str){bytes, size}, piece->width, position, starts);
        }
    }
    return starts->count < MOST_LINES;
}

static void read_lines(struct v8 *v8, uint64_t object, struct v8_script *script)
{
    v8_pieces source = {0};
    positions starts = {0};
    if (v8_string_pieces(v8, v8_word(v8, object, V8_SCRIPT_SOURCE), &source) &&
        count_lines(v8, &source, &starts)) {
        size_t size = starts.count * sizeof *starts.items;
        script->line_starts = memcpy(arena_alloc(&v8->vm.arena, size), starts.items, size);
        script->line_count = starts.count;
    }
    script->tries++;
    script->tried_at_ns = v8->frame->read_at_ns;
    array_deinit(&source);
    array_deinit(&starts);
}

/* A new source is young, and may have moved since the view was taken. */
static bool has_final_lines(const struct v8_script *script)
{
    const unsigned most_tries = 3;
    return script->line_count || script->tries >= most_tries;
}

struct v8_script *v8_script_at(struct v8 *v8, uint64_t object, bool needs_lines)
{
    uint64_t id = v8_word(v8, object, V8_SCRIPT_ID);
    uint64_t key = hash_continue(object, &id, sizeof id);
    struct v8_script *script = table_get(&v8->scripts, key).pointer;
    if (!script && (script = read_script(v8, object, id)))
        table_add(&v8->scripts, key, TABLE_POINTER(script));
    if (!script || !needs_lines || has_final_lines(script))
        return script;
    if (script->tried_at_ns != v8->frame->read_at_ns)
        read_lines(v8, object, script);
    return has_final_lines(script) ? script : NULL;
}

struct v8_place v8_script_place(const struct v8_script *script, int64_t position)
{
    if (!script->line_count || position < 0)
        return (struct v8_place){0};
    size_t line = 0;
    for (size_t end = script->line_count; end - line > 1;) {
        size_t middle = (line + end) / 2;
        if (script->line_starts[middle] <= position)
            line = middle;
        else
            end = middle;
    }
    return (struct v8_place){script->first_line + (uint32_t)line + 1,
                             (uint32_t)position - script->line_starts[line] + 1};
}
