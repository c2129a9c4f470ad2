#include "annotate/source_files.h"

#include "base/file.h"
#include "base/text.h"
#include "symbol/root.h"

#include <errno.h>

#define LARGEST_SOURCE (256 * MIB)

struct source_file {
    int errnum;
    uint64_t modified_ns;
    bool is_newer; /* than some code that was made of it */
    struct buffer text;
    ARRAY(struct str) lines;
};

/* Returns an errno, or 0. */
static int read_source(struct source_file *file, const char *symfs, const char *path)
{
    SCOPED_FD fd = symfs ? root_open_regular(NULL, "%s/%s", symfs, path) : -1;
    struct file_stamp stamp;
    if (fd < 0)
        fd = file_open_regular(path);
    if (fd < 0 || !file_stamp_read(fd, &stamp))
        return errno;
    if (stamp.size > LARGEST_SOURCE)
        return EFBIG;
    if (!file_read_up_to(fd, stamp.size, &file->text))
        return errno;
    file->modified_ns = stamp.modified_ns;
    struct str rest = buffer_str(&file->text);
    for (str_take(&rest, BYTE_ORDER_MARK); rest.len;)
        array_push(&file->lines, str_trim_right(str_take_until(&rest, '\n')));
    return 0;
}

bool source_files_line(struct source_files *sources, struct position position, uint64_t built_ns,
                       struct str *text)
{
    if (!position.line)
        return false;
    uint32_t id = intern(&sources->paths, position.file);
    if (id == sources->files.count) {
        struct source_file file = {0};
        file.errnum = read_source(&file, sources->symfs, interner_text(&sources->paths, id).ptr);
        array_push(&sources->files, file);
    }
    struct source_file *file = &sources->files.items[id];
    file->is_newer |= built_ns && file->modified_ns > built_ns;
    if (position.line > file->lines.count)
        return false;
    *text = file->lines.items[position.line - 1];
    return true;
}

/* "/src/a.c and 2 more files". Returns the first of those, or NULL. */
static const struct source_file *name_files(struct buffer *out, const struct source_files *sources,
                                            bool (*test)(const struct source_file *file))
{
    const struct source_file *first = NULL;
    size_t others = 0;
    out->len = 0;
    for (uint32_t id = 0; id < sources->files.count; id++) {
        if (!test(&sources->files.items[id]))
            continue;
        others += first != NULL;
        if (!first) {
            first = &sources->files.items[id];
            buffer_add_str(out, interner_text(&sources->paths, id));
        }
    }
    if (others)
        buffer_printf(out, " and %zu more file%s", others, text_plural(others));
    return first;
}

static bool is_unread(const struct source_file *file)
{
    return file->errnum;
}

static bool is_newer(const struct source_file *file)
{
    return file->is_newer;
}

void source_files_report(const struct source_files *sources, const struct notices *notices)
{
    SCOPED_BUFFER(names);
    const struct source_file *unread = name_files(&names, sources, is_unread);
    if (unread)
        notice(notices,
               "%s: cannot read the source: %s; for its text, copy it to that path inside a folder "
               "and give --symfs FOLDER",
               buffer_cstr(&names), strerror(unread->errnum));
    if (name_files(&names, sources, is_newer))
        notice(notices, "%s: the source is newer than the code that ran, so lines may have moved",
               buffer_cstr(&names));
}

void source_files_deinit(struct source_files *sources)
{
    array_each (file, &sources->files) {
        buffer_deinit(&file->text);
        array_deinit(&file->lines);
    }
    array_deinit(&sources->files);
    interner_deinit(&sources->paths);
}
