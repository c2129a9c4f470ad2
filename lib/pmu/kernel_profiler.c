#include "pmu/kernel_profiler.h"

#include "pmu/tracefs.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <unistd.h>

#define SWITCH "function_profile_enabled"
#define FILTER "set_ftrace_filter"

static bool set(const struct kernel_profiler *profiler, const char *setting, int flags,
                struct str value)
{
    SCOPED_FD fd = openat(profiler->tracefs, setting, O_WRONLY | O_CLOEXEC | flags);
    return fd >= 0 && file_write_all(fd, value);
}

static bool check_is_free(const struct kernel_profiler *profiler, struct error *error)
{
    SCOPED_BUFFER(text);
    if (!file_read(profiler->tracefs, &text, SWITCH))
        return errno == ENOENT
                   ? fail(error,
                          "this kernel has no function profiler; it needs CONFIG_FUNCTION_PROFILER")
                   : fail_errno(error, errno, "cannot read tracefs's " SWITCH);
    if (!str_starts(buffer_str(&text), STR("0")))
        return fail(
            error,
            "the kernel's function profiler is in use; if not, write 0 to tracefs's " SWITCH);
    if (file_read(profiler->tracefs, &text, "current_tracer") &&
        !str_starts(buffer_str(&text), STR("nop")))
        return fail(error, "a tracer is in use, and shares " FILTER
                           " with the profiler; write nop to tracefs's current_tracer");
    return true;
}

/* These settings apply to the profiler too. Empty, they read as a comment or as "no pid". */
static bool check_hides_nothing(const struct kernel_profiler *profiler, struct error *error)
{
    static const char *const settings[] = {"set_ftrace_notrace", "set_ftrace_pid",
                                           "set_ftrace_notrace_pid"};
    SCOPED_BUFFER(text);
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        if (file_read(profiler->tracefs, &text, "%s", settings[i]) && text.len &&
            !str_starts(buffer_str(&text), STR("#")) &&
            !str_starts(buffer_str(&text), STR("no pid")))
            return fail(error, "tracefs's %s would hide calls from the profiler; empty it",
                        settings[i]);
    }
    return true;
}

/*
 * After a colon comes a command, such as traceoff, which outlasts the filter. `mod` only selects.
 */
static bool is_command(struct str entry)
{
    return str_find_char(entry, ':') && !str_find(entry, STR(":mod:"));
}

/* To the kernel, a number is a position in its list of functions, and ! removes an entry. */
static bool is_glob(struct str text)
{
    return text.len && !char_is_digit(text.ptr[0]) && text.ptr[0] != '!' && !is_command(text) &&
           str_equal(str_take_word(&(struct str){text.ptr, text.len}), text);
}

/* "ext4_sync_fs [ext4]" is written back without its module. */
static bool save_filter(struct kernel_profiler *profiler, struct error *error)
{
    SCOPED_BUFFER(text);
    if (!file_read(profiler->tracefs, &text, FILTER))
        return fail_errno(error, errno,
                          "cannot read tracefs's " FILTER ", which needs CONFIG_DYNAMIC_FTRACE");
    for (struct str lines = buffer_str(&text); lines.len;) {
        struct str line = str_take_until(&lines, '\n');
        struct str name = str_take_word(&line);
        if (!str_starts(name, STR("#")) && !is_command(name))
            buffer_printf(&profiler->old_filter, "%.*s\n", STR_ARG(name));
    }
    return true;
}

bool kernel_profiler_start(struct kernel_profiler *profiler, struct str globs, struct error *error)
{
    profiler->tracefs = tracefs_open(error);
    profiler->has_tracefs = profiler->tracefs >= 0;
    if (!profiler->has_tracefs || !check_is_free(profiler, error) ||
        !check_hides_nothing(profiler, error) || !save_filter(profiler, error))
        return false;
    profiler->touched = true;
    SCOPED_BUFFER(line);
    int flags = O_TRUNC;
    do {
        struct str glob = str_trim(str_take_until(&globs, ','));
        line.len = 0;
        buffer_printf(&line, "%.*s\n", STR_ARG(glob));
        if (!is_glob(glob) || !set(profiler, FILTER, flags, buffer_str(&line)))
            return fail(error,
                        "no kernel function matches '%.*s'; tracefs's available_filter_functions "
                        "lists them",
                        STR_ARG(glob));
        flags = O_APPEND;
    } while (globs.len);
    return set(profiler, SWITCH, 0, STR("1")) ||
           fail_errno(error, errno, "cannot start the kernel's function profiler");
}

void kernel_profiler_stop(struct kernel_profiler *profiler)
{
    if (!atomic_exchange(&profiler->touched, false))
        return;
    set(profiler, SWITCH, 0, STR("0"));
    set(profiler, FILTER, O_TRUNC, buffer_str(&profiler->old_filter));
}

void kernel_profiler_list(const struct kernel_profiler *profiler, file_names *names)
{
    file_list(profiler->tracefs, "function[0-9]*", names, "trace_stat");
}

bool kernel_profiler_read(const struct kernel_profiler *profiler, const char *name,
                          struct buffer *text, struct error *error)
{
    return file_read(profiler->tracefs, text, "trace_stat/%s", name) ||
           fail_errno(error, errno, "cannot read tracefs's trace_stat/%s", name);
}

void kernel_profiler_deinit(struct kernel_profiler *profiler)
{
    kernel_profiler_stop(profiler);
    if (profiler->has_tracefs)
        file_close(&profiler->tracefs);
    buffer_deinit(&profiler->old_filter);
}
