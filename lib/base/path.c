#include "base/path.h"

/* Takes the last part, with its slash, off the path that begins at `start`, if ".." undoes it. */
static bool step_back(struct buffer *out, size_t start)
{
    struct str path = str_skip(buffer_str(out), start);
    str_drop(&path, STR("/"));
    struct str last = str_basename(path);
    bool is_at_top = str_starts(path, STR("/")) && last.len + 1 == path.len;
    if (!last.len || is_at_top || str_equal(last, STR("..")))
        return false;
    out->len -= last.len + 1;
    return true;
}

/* Ends each part with a slash. */
static void add_parts(struct buffer *out, size_t start, struct str path)
{
    while (path.len) {
        struct str part = str_take_until(&path, '/');
        if (!part.len || str_equal(part, STR(".")) ||
            (str_equal(part, STR("..")) && step_back(out, start)))
            continue;
        buffer_add_str(out, part);
        buffer_add_char(out, '/');
    }
}

void path_add_joined(struct buffer *out, struct str folder, struct str path)
{
    size_t start = out->len;
    bool is_absolute = str_starts(path, STR("/"));
    if (is_absolute || str_starts(folder, STR("/")))
        buffer_add_char(out, '/');
    if (!is_absolute)
        add_parts(out, start, folder);
    add_parts(out, start, path);
    if (out->len > start + 1)
        out->len--;
}
