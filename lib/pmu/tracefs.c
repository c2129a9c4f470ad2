#include "pmu/tracefs.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/statfs.h>
#include <unistd.h>

int tracefs_open(struct error *error)
{
    static const char *const places[] = {"/sys/kernel/tracing", "/sys/kernel/debug/tracing"};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        struct statfs status;
        int fd = open(places[i], O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        if (fd >= 0 && fstatfs(fd, &status) == 0 && status.f_type == TRACEFS_MAGIC &&
            faccessat(fd, "events/header_page", R_OK, AT_EACCESS) == 0)
            return fd;
        file_close(&fd);
    }
    int fd = file_mount_privately("tracefs");
    if (fd < 0 && errno == ENODEV)
        error_set(error, 0, "this kernel has no tracing; it needs CONFIG_FTRACE");
    else if (fd < 0)
        error_set(error, errno, "tracing needs root, so run this with sudo; cannot open tracefs");
    return fd;
}

void tracefs_find(int tracefs, const char *system_glob, const char *name_glob,
                  tracepoint_list *found)
{
    SCOPED_NAMES(systems);
    SCOPED_NAMES(names);
    SCOPED_BUFFER(text);
    file_list(tracefs, system_glob, &systems, "events");
    array_each (system, &systems) {
        file_list(tracefs, name_glob, &names, "events/%s", *system);
        array_each (name, &names) {
            if (!file_read(tracefs, &text, "events/%s/%s/id", *system, *name))
                continue;
            uint64_t id = strtoull(buffer_cstr(&text), NULL, 10);
            text.len = 0;
            buffer_printf(&text, "%s:%s", *system, *name);
            array_push(found, (struct tracepoint){str_dup(buffer_str(&text)), id});
        }
    }
}

void tracepoint_list_deinit(tracepoint_list *list)
{
    array_each (tracepoint, list)
        free(tracepoint->name);
    array_deinit(list);
}

static bool add_sized_file(struct buffer *out, int tracefs, struct str folder, struct str file,
                           struct error *error)
{
    SCOPED_BUFFER(text);
    if (!file_read(tracefs, &text, "events/%.*s/%.*s/format", STR_ARG(folder), STR_ARG(file)))
        return fail_errno(error, errno, "%.*s:%.*s: cannot read its format", STR_ARG(folder),
                          STR_ARG(file));
    buffer_add_u64(out, text.len);
    buffer_add_str(out, buffer_str(&text));
    return true;
}

static void add_headers(struct buffer *out, int tracefs)
{
    static const char *const headers[] = {"header_page", "header_event"};
    static const char magic[] = "\x17\x08\x44tracing0.6";
    buffer_add(out, magic, sizeof magic);
    buffer_add_char(out, 0); /* little-endian */
    buffer_add_char(out, sizeof(long));
    buffer_add_u32(out, (uint32_t)getpagesize());
    SCOPED_BUFFER(text);
    for (size_t i = 0; i < COUNT_OF(headers); i++) {
        buffer_add(out, headers[i], strlen(headers[i]) + 1);
        buffer_add_u64(out, file_read(tracefs, &text, "events/%s", headers[i]) ? text.len : 0);
        buffer_add_str(out, buffer_str(&text));
    }
    buffer_add_u32(out, 0); /* ftrace's own formats */
}

bool tracefs_add_tracing_data(struct buffer *out, const struct event_list *events,
                              struct error *error)
{
    uint32_t count = 0;
    array_each (event, &events->events)
        count += (*event)->tracepoint != NULL;
    if (!count)
        return true;
    SCOPED_FD tracefs = tracefs_open(error);
    if (tracefs < 0)
        return false;

    add_headers(out, tracefs);
    buffer_add_u32(out, count); /* a system for each: readers do not mind repeats */
    array_each (event, &events->events) {
        if (!(*event)->tracepoint)
            continue;
        struct str name = str_from((*event)->tracepoint);
        struct str system = str_take_until(&name, ':');
        buffer_add_str(out, system);
        buffer_add_char(out, 0);
        buffer_add_u32(out, 1);
        if (!add_sized_file(out, tracefs, system, name, error))
            return false;
    }
    SCOPED_BUFFER(strings);
    buffer_add_u32(out, 0); /* kallsyms */
    buffer_add_u32(out, file_read(tracefs, &strings, "printk_formats") ? (uint32_t)strings.len : 0);
    buffer_add_str(out, buffer_str(&strings));
    buffer_add_u64(out, 0); /* saved command lines */
    return true;
}
