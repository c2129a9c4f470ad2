#include "runtime/source_paths.h"

#include "base/text.h"

static bool take_folder(struct str *path, struct str folder)
{
    for (;;) {
        bool has_gap = str_find_char(folder, '?');
        if (!str_take(path, str_take_until(&folder, '?')))
            return false;
        if (!has_gap)
            return true;
        const char *slash = str_find_char(*path, '/');
        *path = str_between(slash ? slash : str_end(*path), str_end(*path));
    }
}

struct str source_path_after(struct str path, const char *const *folders)
{
    for (size_t start = path.len; start-- > 0;) {
        for (const char *const *folder = folders; path.ptr[start] == '/' && *folder; folder++) {
            struct str rest = str_skip(path, start);
            if (take_folder(&rest, str_from(*folder)))
                return rest;
        }
    }
    return STR("");
}

struct str source_path_beside(struct str path, struct str other)
{
    size_t shared = 0;
    for (size_t i = 0; i < path.len && i < other.len && path.ptr[i] == other.ptr[i]; i++)
        if (i && path.ptr[i] == '/')
            shared = i + 1;
    return str_skip(path, shared);
}

void source_name_add(struct buffer *out, struct str name, struct str short_path)
{
    text_add_printable(out, name);
    if (short_path.len) {
        buffer_add_text(out, " (");
        text_add_printable(out, short_path);
        buffer_add_char(out, ')');
    }
}
