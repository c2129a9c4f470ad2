#include "import/source_frames.h"

#include "profile/symbol_text.h"

static bool is_named_by_file_alone(struct str path)
{
    static const char *const endings[] = {".py", ".rb", ".php", ".lua", NULL};
    return import_ends_with_any(path, endings);
}

static bool is_script(struct source_frame source)
{
    static const char *const javascript[] = {".js", ".mjs", ".cjs", ".jsx", ".ts", ".tsx", NULL};
    static const char *const built_in[] = {"<frozen ", "<string>", "<internal:", "node:"};
    for (size_t i = 0; i < COUNT_OF(built_in); i++)
        if (str_starts(source.path, str_from(built_in[i])))
            return true;
    return is_named_by_file_alone(source.path) || import_ends_with_any(source.path, javascript);
}

/* What follows the innermost folder of packages, or empty. */
static struct str path_in_package(struct str path)
{
    static const char *const folders[] = {"/node_modules/", "/share/nodejs/", "/site-packages/",
                                          "/dist-packages/"};
    static const char *const versioned[] = {"/lib/python3", "/lib64/python3", "/lib/ruby/3."};
    for (size_t start = path.len; start-- > 0;) {
        struct str rest = str_skip(path, start);
        for (size_t i = 0; i < COUNT_OF(folders); i++)
            if (str_take(&rest, str_from(folders[i])))
                return rest;
        for (size_t i = 0; i < COUNT_OF(versioned); i++) {
            if (str_take(&rest, str_from(versioned[i]))) {
                str_take_until(&rest, '/');
                return rest;
            }
        }
    }
    return STR("");
}

struct str source_frame_short_path(struct source_frame source)
{
    struct str path = source.path, in_package = path_in_package(path), file = str_basename(path);
    if (in_package.len)
        return in_package;
    if (!str_starts(path, STR("/")))
        return path;
    struct str folder = str_basename(str_between(path.ptr, file.ptr - 1));
    return folder.len && !is_named_by_file_alone(path) ? str_between(folder.ptr, str_end(path))
                                                       : file;
}

struct frame *source_frame_share(struct import_parser *parser, struct source_frame source,
                                 struct frame frame)
{
    SCOPED_BUFFER(srcline);
    if (parser->import->wants_lines && source.path.len && source.line > 0)
        buffer_printf(&srcline, "%.*s:%jd", STR_ARG(source.path), (intmax_t)source.line);
    frame.srcline = buffer_str(&srcline);
    return import_share_frame(parser, frame);
}

struct frame *source_frame_share_named(struct import_parser *parser, struct source_frame source,
                                       struct frame frame)
{
    SCOPED_BUFFER(name);
    struct script_name parts;
    buffer_add_str(&name, source.function);
    if (symbol_split_script_name(source.function, &parts)) {
        frame.kind = FRAME_INTERPRETED;
    } else if (is_script(source)) {
        frame.kind = FRAME_INTERPRETED;
        buffer_printf(&name, "%s (%.*s)", name.len ? "" : "<anonymous>",
                      STR_ARG(source_frame_short_path(source)));
    }
    frame.symbol = buffer_str(&name);
    return source_frame_share(parser, source, frame);
}
