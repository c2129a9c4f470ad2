#include "symbol/search.h"

#include "base/file.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/utsname.h>

bool search_is_this_host(const struct search *search)
{
    struct utsname host;
    return search->live ||
           (search->hostname && uname(&host) == 0 && strcmp(host.nodename, search->hostname) == 0);
}

bool search_is_this_kernel(const struct search *search)
{
    struct utsname host;
    return search->live || (search_is_this_host(search) && search->os_release &&
                            uname(&host) == 0 && strcmp(host.release, search->os_release) == 0);
}

int search_open(const char *path_format, ...)
{
    char path[PATH_MAX];
    va_list arguments;
    va_start(arguments, path_format);
    int len = vsnprintf(path, sizeof path, path_format, arguments);
    va_end(arguments);
    return len < PATH_MAX ? file_open_regular(path) : -1;
}

static int open_in_cache(const char *home, const char *hex, const char *leaf)
{
    int fd = search_open("%s/.debug/.build-id/%.2s/%s/%s", home, hex, hex + 2, leaf);
    /* In old caches the entry is the object itself. */
    if (fd < 0 && strcmp(leaf, "debug") != 0)
        fd = search_open("%s/.debug/.build-id/%.2s/%s", home, hex, hex + 2);
    return fd;
}

int search_perf_cache(const struct search *search, const struct build_id *id, const char *leaf)
{
    struct build_id_text text = build_id_text(id);
    const char *home = getenv("HOME");
    int fd = id->len && search->symfs ? open_in_cache(search->symfs, text.hex, leaf) : -1;
    return fd < 0 && id->len && home ? open_in_cache(home, text.hex, leaf) : fd;
}

int search_build_id_folder(const char *root, const struct build_id *id, const char *suffix)
{
    struct build_id_text text = build_id_text(id);
    if (!id->len)
        return -1;
    return search_open("%s/usr/lib/debug/.build-id/%.2s/%s%s", root, text.hex, text.hex + 2,
                       suffix);
}
