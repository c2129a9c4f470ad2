#include "runtime/ruby_paths.h"

#include "runtime/source_paths.h"

/* $LOAD_PATH changes as a program runs, so this goes by where its folders usually are. */
static struct str shorten(struct str path, bool is_top_level)
{
    static const char *const libraries[] = {
        "/gems/?/lib/",    "/gems/?/",          "/ruby/3.?/",
        "/ruby/4.?/",      "/site_ruby/3.?/",   "/site_ruby/4.?/",
        "/site_ruby/",     "/vendor_ruby/3.?/", "/vendor_ruby/4.?/",
        "/vendor_ruby/",   "/share/ruby/",      "/share/rubygems/",
        "/x86_64-linux?/", "/aarch64-linux?/",  NULL};
    static const char *const projects[] = {"/lib/", "/app/", NULL};
    struct str rest = source_path_after(path, libraries);
    if (rest.len)
        return rest;
    str_take(&path, STR("/var/lib/"));
    rest = source_path_after(path, projects);
    if (rest.len)
        return rest;
    struct str file = str_basename(path);
    if (!is_top_level || file.len == path.len)
        return file;
    struct str folder = str_basename(str_between(path.ptr, file.ptr - 1));
    return str_between(folder.len ? folder.ptr : file.ptr, str_end(path));
}

/* RubyGems disguises some of its files as built in, with their whole paths. */
struct str ruby_file_of(struct str path)
{
    if (!str_take(&path, STR(RUBY_INTERNAL_PATH)))
        return path;
    str_drop(&path, STR(">"));
    return str_starts(path, STR("/")) ? path : STR("");
}

void ruby_add_short_path(struct str path, bool is_top_level, struct buffer *out)
{
    /* "(eval)", and from 3.3 "(eval at /shop/oven.rb:12)". */
    if (str_starts(path, STR("(")) && str_drop(&path, STR(")")))
        path = str_skip(path, 1);
    while (str_take(&path, STR("eval at ")) || str_take(&path, STR("(eval at ")))
        buffer_add_text(out, "eval at ");
    buffer_add_str(out, shorten(path, is_top_level));
}
