#include "symbol/download.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdlib.h>

bool download_has_servers(void)
{
    const char *servers = getenv("DEBUGINFOD_URLS");
    return servers && *servers;
}

/* Loaded on demand, as libdw does it: the client brings in curl and thirty libraries more. */
static void *load_client(const struct notices *notices)
{
    static atomic_bool is_missing;
    void *library = is_missing ? NULL : dlopen("libdebuginfod.so.1", RTLD_NOW);
    if (!library && !atomic_exchange(&is_missing, true))
        notice(notices,
               "DEBUGINFOD_URLS is set, but the client is missing; install libdebuginfod1");
    return library;
}

int download_file(const struct build_id *id, enum download_kind kind, const struct notices *notices)
{
    void *library = download_has_servers() && id->len ? load_client(notices) : NULL;
    if (!library)
        return -1;
    void *(*begin)(void) = dlsym(library, "debuginfod_begin");
    int (*find)(void *, const uint8_t *, int, char **) =
        dlsym(library, kind == DOWNLOAD_EXECUTABLE ? "debuginfod_find_executable"
                                                   : "debuginfod_find_debuginfo");
    void (*end)(void *) = dlsym(library, "debuginfod_end");
    void *client = begin && find && end ? begin() : NULL;
    if (!client)
        return -1;
    int fd = find(client, id->bytes, id->len, NULL);
    end(client);
    return fd < 0 ? -1 : fd;
}
