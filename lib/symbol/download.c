#include "symbol/download.h"

#include "base/clock.h"
#include "base/file.h"
#include "built_in.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/param.h>
#include <sys/random.h>

#define SERVERS_VARIABLE "DEBUGINFOD_URLS"
/* With no server at all the client ignores its cache. This one fails before it is contacted. */
#define NO_SERVER ":"

#define ANNOUNCE_AFTER_NS (900 * NS_PER_MS)
#define USUAL_PATIENCE_NS (5 * NS_PER_S)
/* For a server to say that it lacks a file. */
#define PATIENCE_FOR_A_MISS_NS (2 * NS_PER_S)
/* Until data comes, the client reports how often it has looked, so less than this is not data. */
#define LEAST_PROGRESS ((long)(16 * KIB))

typedef int find_fn(void *client, const uint8_t *id, int id_len, char **path);

/* Loaded on demand, as libdw does it: it brings in curl and thirty libraries more. */
struct client {
    void *handle; /* NULL if it could not be loaded */
    find_fn *find[DOWNLOAD_EXECUTABLE + 1];
    void (*end)(void *client);
};

struct request {
    const char *name; /* NULL once the wait has been announced, or if it is not to be */
    uint64_t patience_ns;
    uint64_t started_ns, progressed_ns;
    long received;
    bool timed_out;
};

struct downloads {
    const struct notices *notices;
    uint64_t patience_ns;
    char *original_servers;
    char *assignment; /* "DEBUGINFOD_URLS=...", which is part of the environment */
    atomic_bool is_skipping, is_busy, was_cut_short;

    pthread_mutex_t lock; /* over the rest */
    file_names servers;   /* those not yet given up */
    bool has_tried_loading;
    struct client client;
    struct request request;
};

/* For the client's callback, which gets no argument of ours. */
static _Thread_local struct downloads *asking;

static char *servers_in_environment(const struct downloads *downloads)
{
    return downloads->assignment + sizeof SERVERS_VARIABLE;
}

struct downloads *downloads_create(const struct notices *notices)
{
    const char *servers = getenv(SERVERS_VARIABLE);
    const char *timeout = getenv("DEBUGINFOD_TIMEOUT");
    if (!servers || !str_trim(str_from(servers)).len)
        return NULL;
    struct downloads *downloads = memory_new(struct downloads);
    pthread_mutex_init(&downloads->lock, NULL);
    downloads->notices = notices;
    downloads->original_servers = memory_strdup(servers);
    for (struct str rest = str_from(servers), url; (url = str_take_word(&rest)).len;)
        array_push(&downloads->servers, str_dup(url));
    /* As for the client, 0 or less is for ever. */
    long seconds = timeout ? MIN(strtol(timeout, NULL, 10), INT32_MAX) : 0;
    downloads->patience_ns = !timeout      ? USUAL_PATIENCE_NS
                             : seconds > 0 ? (uint64_t)seconds * NS_PER_S
                                           : UINT64_MAX;
    struct buffer assignment = {0};
    buffer_printf(&assignment, SERVERS_VARIABLE "=%s", servers);
    downloads->assignment = buffer_cstr(&assignment);
    putenv(downloads->assignment);
    return downloads;
}

void downloads_destroy(struct downloads *downloads)
{
    if (!downloads)
        return;
    if (downloads->client.handle)
        downloads->client.end(downloads->client.handle);
    setenv(SERVERS_VARIABLE, downloads->original_servers, true);
    free(downloads->assignment);
    free(downloads->original_servers);
    file_names_deinit(&downloads->servers);
    pthread_mutex_destroy(&downloads->lock);
    free(downloads);
}

/* They are some of the original ones, so they fit. */
static void choose_servers(struct downloads *downloads, char **servers, size_t count)
{
    char *end = stpcpy(servers_in_environment(downloads), count ? servers[0] : NO_SERVER);
    for (size_t i = 1; i < count; i++)
        end = stpcpy(stpcpy(end, " "), servers[i]);
}

/* The client calls this at least once a second, and gives up if it returns nonzero. */
static int watch_progress(void *client, long received, long size)
{
    (void)client;
    (void)size;
    struct downloads *downloads = asking;
    struct request *request = &downloads->request;
    uint64_t now_ns = clock_now_ns();
    if (!downloads->servers.count)
        return false;
    if (downloads->is_skipping)
        return true;
    if (received >= request->received + LEAST_PROGRESS) {
        request->received = received;
        request->progressed_ns = now_ns;
    }
    if (request->name && now_ns - request->started_ns >= ANNOUNCE_AFTER_NS) {
        notice(downloads->notices, "%s: waiting for debuginfod (%s); Ctrl-C skips to the result",
               request->name, servers_in_environment(downloads));
        request->name = NULL;
    }
    request->timed_out |= now_ns - request->progressed_ns >= request->patience_ns;
    return request->timed_out;
}

static bool load_client(struct downloads *downloads)
{
    if (!HAS_DEBUGINFOD)
        return false;
    struct client *client = &downloads->client;
    void *library = dlopen("libdebuginfod.so.1", RTLD_NOW);
    if (!library)
        return false;
    void *(*begin)(void) = dlsym(library, "debuginfod_begin");
    void (*set_progress)(void *, int (*)(void *, long, long)) =
        dlsym(library, "debuginfod_set_progressfn");
    client->find[DOWNLOAD_DEBUG_FILE] = dlsym(library, "debuginfod_find_debuginfo");
    client->find[DOWNLOAD_EXECUTABLE] = dlsym(library, "debuginfod_find_executable");
    client->end = dlsym(library, "debuginfod_end");
    if (!begin || !(client->handle = begin()))
        return false;
    set_progress(client->handle, watch_progress);
    return true;
}

/* Returns a descriptor, or a negative errno: -ETIME after silence. */
static int ask(struct downloads *downloads, const struct build_id *id, enum download_kind kind,
               struct request request)
{
    request.started_ns = request.progressed_ns = clock_now_ns();
    downloads->request = request;
    asking = downloads;
    int result = downloads->client.find[kind](downloads->client.handle, id->bytes, id->len, NULL);
    return result < 0 && downloads->request.timed_out ? -ETIME : result;
}

/* For a made-up id, since the client remembers a miss whichever server it came from. */
static bool is_silent(struct downloads *downloads, char **server)
{
    struct build_id id = {.len = BUILD_ID_SIZE};
    (void)!getrandom(id.bytes, id.len, 0);
    choose_servers(downloads, server, 1);
    struct request request = {.patience_ns = MIN(downloads->patience_ns, PATIENCE_FOR_A_MISS_NS)};
    int result = ask(downloads, &id, DOWNLOAD_DEBUG_FILE, request);
    file_close(&(int){result});
    return result == -ETIME;
}

static void give_up_server(struct downloads *downloads, size_t index, int result)
{
    char **servers = downloads->servers.items;
    if (result == -ETIME)
        notice(downloads->notices,
               "gave up on the debuginfod server %s, which was silent for %.0f s; to wait longer, "
               "set DEBUGINFOD_TIMEOUT to more seconds",
               servers[index], clock_seconds(downloads->patience_ns));
    else
        notice(downloads->notices, "gave up on the debuginfod server %s: %s", servers[index],
               strerror(-result));
    free(servers[index]);
    memmove(servers + index, servers + index + 1,
            (--downloads->servers.count - index) * sizeof *servers);
    downloads->was_cut_short = true;
}

/* The client asks all at once and does not say which kept it waiting, so each is asked alone. */
static void give_up_silent_servers(struct downloads *downloads)
{
    file_names *servers = &downloads->servers;
    size_t before = servers->count;
    for (size_t i = before; before > 1 && i-- > 0;)
        if (is_silent(downloads, &servers->items[i]))
            give_up_server(downloads, i, -ETIME);
    if (servers->count == before && !downloads->is_skipping)
        while (servers->count)
            give_up_server(downloads, 0, -ETIME);
}

static void forget_servers_if_skipping(struct downloads *downloads)
{
    if (!downloads->is_skipping || !downloads->servers.count)
        return;
    file_names_deinit(&downloads->servers);
    downloads->was_cut_short = true;
}

static int fetch(struct downloads *downloads, const struct build_id *id, enum download_kind kind,
                 const char *name)
{
    if (!downloads->has_tried_loading && !load_client(downloads))
        notice(downloads->notices, SERVERS_VARIABLE " is set, but %s",
               HAS_DEBUGINFOD ? "the client is missing; install libdebuginfod1"
                              : "this build leaves debuginfod out");
    downloads->has_tried_loading = true;
    if (!downloads->client.handle)
        return -1;
    forget_servers_if_skipping(downloads);
    choose_servers(downloads, downloads->servers.items, downloads->servers.count);
    int result = ask(downloads, id, kind, (struct request){name, downloads->patience_ns});
    if (result == -ETIME)
        give_up_silent_servers(downloads);
    else if ((result == -ECONNREFUSED || result == -EHOSTUNREACH) && downloads->servers.count == 1)
        give_up_server(downloads, 0, result);
    else if (result < 0)
        forget_servers_if_skipping(downloads);
    return MAX(result, -1);
}

int downloads_fetch(struct downloads *downloads, const struct build_id *id, enum download_kind kind,
                    const char *name)
{
    int fd = -1;
    if (downloads && id->len) {
        pthread_mutex_lock(&downloads->lock);
        downloads->is_busy = true;
        fd = fetch(downloads, id, kind, name);
        downloads->is_busy = false;
        pthread_mutex_unlock(&downloads->lock);
    }
    if (fd < 0)
        errno = ENOENT;
    return fd;
}

void downloads_skip(struct downloads *downloads)
{
    if (downloads)
        downloads->is_skipping = true;
}

bool downloads_are_busy(const struct downloads *downloads)
{
    return downloads && downloads->is_busy;
}

bool downloads_were_cut_short(const struct downloads *downloads)
{
    return downloads && downloads->was_cut_short;
}
