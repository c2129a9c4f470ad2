/*
 * HotSpot, the JVM of OpenJDK: its frames are unwound and named from its memory. It writes a perf
 * map only on request, or at exit if it has the option for that.
 */
#include "runtime/runtime.h"

#include "process/proc.h"
#include "runtime/hotspot_frames.h"
#include "runtime/hotspot_trust.h"

#include <unistd.h>

#define MAP_AT_EXIT STR("+DumpPerfMapAtExit")
/* Twice the usual size of the file. */
#define PERF_DATA_SIZE (64 * KIB)

static bool process_mentions(int32_t pid, const char *file, struct str words)
{
    SCOPED_BUFFER(text);
    return proc_read(pid, file, &text) && str_find(buffer_str(&text), words);
}

/* What jps shows: all the options, those from an @file or from a launcher too. */
static bool perf_data_mentions_option(struct jit_files *files)
{
    SCOPED_NAMES(folders);
    SCOPED_BUFFER(text);
    struct root *tmp = jit_files_hold_tmp(files);
    bool found = false;
    if (tmp)
        file_list(tmp->fd, "hsperfdata_*", &folders, ".");
    array_each (folder, &folders) {
        SCOPED_FD fd = root_open_regular(tmp, "%s/%d", *folder, files->inner_pid);
        ssize_t len = read(fd, buffer_reserve(&text, PERF_DATA_SIZE), PERF_DATA_SIZE);
        found |= len > 0 && str_find((struct str){text.bytes, (size_t)len}, MAP_AT_EXIT);
    }
    root_release(tmp);
    return found;
}

/* Any program may have inherited JAVA_TOOL_OPTIONS. */
static bool writes_map_at_exit(struct jit_files *files)
{
    return process_mentions(files->pid, "cmdline", MAP_AT_EXIT) ||
           (process_mentions(files->pid, "environ", MAP_AT_EXIT) &&
            process_mentions(files->pid, "maps", STR("/libjvm.so"))) ||
           perf_data_mentions_option(files);
}

static bool stands_for_interpreted(const char *name, bool is_from_map)
{
    return is_from_map && strcmp(name, "Interpreter") == 0;
}

static const struct vm_kind hotspot = {.name = "HotSpot",
                                       .object = "[java]",
                                       .find_in = hotspot_find_in,
                                       .vm_size = sizeof(struct hotspot),
                                       .inherit = hotspot_inherit,
                                       .deinit = hotspot_deinit,
                                       .read_frame = hotspot_read_frame};

const struct runtime runtime_hotspot = {.vm = &hotspot,
                                        .stands_for_interpreted = stands_for_interpreted,
                                        .writes_map_at_exit = writes_map_at_exit};
