#include "probe/probes.h"

#include "base/intern.h"
#include "base/system.h"
#include "pmu/tracefs.h"
#include "probe/function_exits.h"
#include "probe/object_path.h"
#include "probe/probe_points.h"
#include "process/proc.h"
#include "samples/event_name.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define GROUP_PREFIX "pflame_"
#define DEFINITIONS "uprobe_events"
/* The kernel compares each new probe with all the others of its event. */
enum {
    MOST_PROBES = 50000,
    MOST_EVENTS = 1024,
    NAME_SIZE = 64
};

struct probes {
    const struct search *search;
    int tracefs, definitions;
    struct interner places; /* the file and offset of each probe, so that none is set twice */
    /* Fixed in place, for a signal handler to read: a line that removes each event. */
    char removals[MOST_EVENTS][NAME_SIZE];
    _Atomic size_t event_count;
};

/* "p:pflame_123/entry_0 /proc/self/fd/5:0x1130 sp=$stack" */
static void remove_stale(const struct probes *probes)
{
    SCOPED_BUFFER(text);
    SCOPED_BUFFER(comm);
    SCOPED_BUFFER(removal);
    struct str lines = file_read(probes->tracefs, &text, DEFINITIONS) ? buffer_str(&text) : STR("");
    struct str previous = STR("");
    while (lines.len) {
        struct str line = str_take_until(&lines, '\n');
        struct str name = str_skip(str_take_word(&line), strlen("p:"));
        struct str rest = name;
        uint64_t pid;
        if (str_equal(name, previous) || !str_take(&rest, STR(GROUP_PREFIX)) ||
            !str_take_decimal(&rest, &pid))
            continue;
        previous = name;
        bool is_owned = (pid_t)pid != getpid() && proc_is_running((int32_t)pid, true) &&
                        proc_read_comm((int32_t)pid, &comm) &&
                        str_equal(buffer_str(&comm), STR("prec"));
        removal.len = 0;
        buffer_printf(&removal, "-:%.*s\n", STR_ARG(name));
        /* The kernel refuses if it is in use, as by a prec in another pid namespace. */
        if (!is_owned)
            (void)!file_write_all(probes->definitions, buffer_str(&removal));
    }
}

struct probes *probes_create(const struct search *search, struct error *error)
{
    struct probes *probes = memory_new(struct probes);
    probes->search = search;
    probes->tracefs = tracefs_open(error);
    /* Without O_APPEND, opening it may remove everyone's probes. */
    probes->definitions =
        probes->tracefs < 0 ? -1
                            : openat(probes->tracefs, DEFINITIONS, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (probes->definitions >= 0) {
        remove_stale(probes);
        return probes;
    }
    if (probes->tracefs >= 0 && errno == ENOENT)
        error_set(error, 0, "this kernel cannot probe functions; it needs CONFIG_UPROBE_EVENTS");
    else if (probes->tracefs >= 0)
        error_set(error, errno,
                  "probing functions needs root, so run this with sudo; cannot open " DEFINITIONS);
    probes_destroy(probes);
    return NULL;
}

static void remove_all(const struct probes *probes)
{
    for (size_t i = 0; i < probes->event_count; i++)
        (void)!write(probes->definitions, probes->removals[i], strlen(probes->removals[i]));
}

void probes_destroy(struct probes *probes)
{
    if (!probes)
        return;
    remove_all(probes);
    file_close(&probes->definitions);
    file_close(&probes->tracefs);
    interner_deinit(&probes->places);
    free(probes);
}

void probes_remove_abruptly(const struct probes *probes)
{
    syscall(SYS_close_range, probes->definitions + 1, ~0U, 0);
    remove_all(probes);
}

/* When a conditional jump is taken, as an ftrace filter on the x86 flags. */
static char *filter_for(int condition)
{
#define SIGN_IS_NOT_OVERFLOW                                                                       \
    "((flags & 0x80) && !(flags & 0x800)) || (!(flags & 0x80) && (flags & 0x800))"
    static const char *const tests[] = {
        "flags & 0x800",      "flags & 0x1",
        "flags & 0x40",       "flags & 0x41",
        "flags & 0x80",       "flags & 0x4",
        SIGN_IS_NOT_OVERFLOW, ("(flags & 0x40) || " SIGN_IS_NOT_OVERFLOW)};
    struct buffer filter = {0};
    if (condition == ALWAYS)
        return NULL;
    buffer_printf(&filter, condition % 2 ? "!(%s)" : "%s", tests[condition / 2]);
    return buffer_cstr(&filter);
}

static const char *const kind_names[] = {[PROBE_ENTRY] = "entry",
                                         [PROBE_ENTRY_AND_EXIT] = "entry",
                                         [PROBE_EXIT] = "exit",
                                         [PROBE_LOOP] = "loop"};

static bool add_event(const struct probes *probes, const char *group, const char *name,
                      const struct probe_point *point, struct event_list *events,
                      struct error *error)
{
    tracepoint_list found = {0};
    tracefs_find(probes->tracefs, group, name, &found);
    if (found.count) {
        SCOPED_BUFFER(shown);
        buffer_printf(&shown, EVENT_FUNCTION_PREFIX "%s", kind_names[point->kind]);
        struct event *event = event_list_add(
            events,
            &(struct perf_event_attr){.type = PERF_TYPE_TRACEPOINT, .config = found.items[0].id},
            buffer_str(&shown));
        event->tracepoint = memory_strdup(found.items[0].name);
        event->filter = filter_for(point->condition);
    }
    bool exists = found.count > 0;
    tracepoint_list_deinit(&found);
    return exists ||
           fail(error, "the kernel took the probe %s:%s but does not list it", group, name);
}

/* Defines the points, which all have the same arguments and filter, as one event. */
static bool define_event(struct probes *probes, int fd, const struct probe_point *points,
                         size_t count, struct event_list *events, struct error *error)
{
    char group[NAME_SIZE / 2];
    char name[NAME_SIZE / 3];
    if (probes->event_count == MOST_EVENTS)
        return fail(error, "the probes need more events than the limit of %d; name fewer objects",
                    MOST_EVENTS);
    snprintf(group, sizeof group, GROUP_PREFIX "%d", getpid());
    snprintf(name, sizeof name, "%s_%u", kind_names[points->kind], (unsigned)probes->event_count);
    snprintf(probes->removals[probes->event_count], NAME_SIZE, "-:%s/%s\n", group, name);
    probes->event_count++;

    SCOPED_BUFFER(line);
    for (size_t i = 0; i < count; i++) {
        line.len = 0;
        /* By descriptor, as a path may have spaces or be in another mount namespace. */
        buffer_printf(&line, "p:%s/%s /proc/self/fd/%d:0x%" PRIx64 " sp=$stack%s%s", group, name,
                      fd, points[i].file_offset,
                      points->kind == PROBE_ENTRY_AND_EXIT ? " exits=\\1:u8" : "",
                      points->condition == ALWAYS ? "" : " flags=%flags");
        /* In the argument's name, since a probe of user code cannot hold a string. */
        if (*points->alias)
            buffer_printf(&line, " " EVENT_ALIAS_PREFIX "%s=\\1:u8", points->alias);
        buffer_add_char(&line, '\n');
        if (!file_write_all(probes->definitions, buffer_str(&line)))
            return fail_errno(error, errno,
                              "the kernel refuses a probe at file offset 0x%" PRIx64
                              " (this needs Linux 5.4)",
                              points[i].file_offset);
    }
    return add_event(probes, group, name, points, events, error);
}

static int by_event(const void *left, const void *right)
{
    const struct probe_point *a = left;
    const struct probe_point *b = right;
    int order = THREE_WAY(a->kind, b->kind);
    order = order ? order : THREE_WAY(a->condition, b->condition);
    return order ? order : strcmp(a->alias, b->alias);
}

static bool define_all(struct probes *probes, int fd, probe_points *points,
                       struct event_list *events, struct error *error)
{
    struct stat status = {0};
    size_t kept = 0;
    fstat(fd, &status);
    array_each (point, points) {
        const uint64_t place[] = {status.st_dev, status.st_ino, point->file_offset};
        uint32_t known = interner_count(&probes->places);
        if (intern(&probes->places, (struct str){(const char *)place, sizeof place}) == known)
            points->items[kept++] = *point;
    }
    points->count = kept;
    if (interner_count(&probes->places) > MOST_PROBES)
        return fail(error, "those functions need more probes than the limit of %d; narrow the glob",
                    MOST_PROBES);

    array_sort(points, by_event);
    for (size_t first = 0, end = 0; first < kept; first = end) {
        while (end < kept && by_event(&points->items[first], &points->items[end]) == 0)
            end++;
        if (!define_event(probes, fd, points->items + first, end - first, events, error))
            return false;
    }
    return true;
}

bool probes_add(struct probes *probes, struct str spec, const struct target *target,
                const char *command, struct event_list *events, struct error *error)
{
    struct str globs = str_take_until(&spec, '@');
    SCOPED_BUFFER(path);
    if (!object_path_find(spec, target, command, &path, error))
        return false;
    SCOPED_FD fd = file_open_regular(buffer_cstr(&path));
    if (fd < 0)
        return fail_errno(error, errno, "%s: cannot open", path.bytes);
    struct elf_file *file = elf_file_map(fd);
    if (!file)
        return fail(
            error,
            "%s is not an ELF file; if it is a script, name the program that it runs: GLOB@OBJECT",
            path.bytes);
    probe_points points = {0};
    bool ok = probe_points_find(file, path.bytes, globs, probes->search, &points, error) &&
              define_all(probes, fd, &points, events, error);
    array_deinit(&points);
    elf_file_close(file);
    return ok;
}
