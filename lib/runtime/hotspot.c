/* The JVM writes a perf map only on request, or at exit if it has the option for that. */
#include "runtime/runtime.h"

#include "process/proc.h"

#include <unistd.h>

#define MAP_AT_EXIT STR("+DumpPerfMapAtExit")
/* Twice the usual size of the file. */
#define PERF_DATA_SIZE (64 * KIB)

static bool process_mentions_option(int32_t pid, const char *file)
{
    SCOPED_BUFFER(text);
    return proc_read(pid, file, &text) && str_find(buffer_str(&text), MAP_AT_EXIT);
}

/* What jps shows: all the options, those from an @file or from a launcher too. */
static bool perf_data_mentions_option(const struct jit_files *files)
{
    SCOPED_NAMES(folders);
    SCOPED_BUFFER(text);
    if (files->tmp)
        file_list(files->tmp->fd, "hsperfdata_*", &folders, ".");
    array_each (folder, &folders) {
        SCOPED_FD fd = root_open_regular(files->tmp, "%s/%d", *folder, files->inner_pid);
        ssize_t len = read(fd, buffer_reserve(&text, PERF_DATA_SIZE), PERF_DATA_SIZE);
        if (len > 0 && str_find((struct str){text.bytes, (size_t)len}, MAP_AT_EXIT))
            return true;
    }
    return false;
}

static bool writes_map_at_exit(const struct jit_files *files)
{
    return process_mentions_option(files->pid, "cmdline") ||
           process_mentions_option(files->pid, "environ") || perf_data_mentions_option(files);
}

const struct runtime runtime_hotspot = {.writes_map_at_exit = writes_map_at_exit};
