#include "live/initial_records.h"

#include "base/file.h"
#include "process/proc.h"
#include "symbol/kernel_names.h"

#include <fcntl.h>

static struct record make_record(const struct event *event, uint32_t type, int32_t pid, int32_t tid)
{
    uint16_t mode = pid < 0 ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
    return (struct record){.type = type, .misc = mode, .event = event, .pid = pid, .tid = tid};
}

/* nf_tables 303104 0 - Live 0xffffffffc0a00000 */
static bool snapshot_modules(struct record record, struct record_sink *sink, struct error *error)
{
    SCOPED_BUFFER(text);
    SCOPED_BUFFER(name);
    struct str lines = file_read(AT_FDCWD, &text, "/proc/modules") ? buffer_str(&text) : STR("");
    while (lines.len) {
        struct str line = str_take_until(&lines, '\n');
        name.len = 0;
        struct str word = str_take_word(&line);
        buffer_printf(&name, "[%.*s]", STR_ARG(word));
        record.map = (struct record_map){.is_code = true, .path = buffer_str(&name)};
        const char *address = str_find(line, STR(" 0x"));
        struct str digits = address ? str_between(address + strlen(" 0x"), str_end(line)) : STR("");
        if (str_to_decimal(str_take_word(&line), &record.map.size) &&
            str_take_hex(&digits, &record.map.start) && record.map.start &&
            !sink->take(sink, &record, error))
            return false;
    }
    return true;
}

bool snapshot_kernel(const struct event *event, bool modules, struct record_sink *sink,
                     struct error *error)
{
    uint64_t text = kernel_running_text_address();
    uint64_t start = text ? text : UINT64_C(1) << 63;
    struct record record = make_record(event, PERF_RECORD_MMAP2, -1, 0);
    record.map = (struct record_map){.start = start,
                                     .size = ~start,
                                     .file_offset = text,
                                     .build_id = kernel_running_build_id(),
                                     .is_code = true,
                                     .path = STR("[kernel.kallsyms]_text")};
    return sink->take(sink, &record, error) && (!modules || snapshot_modules(record, sink, error));
}

/* 7f1c2c026000-7f1c2c17b000 r-xp 00026000 fe:00 1837 /usr/lib/libc.so.6 */
static bool parse_mapping(struct str line, struct record_map *map)
{
    uint64_t end;
    *map = (struct record_map){0};
    if (!str_take_hex(&line, &map->start) || !str_take(&line, STR("-")) ||
        !str_take_hex(&line, &end))
        return false;
    map->size = end - map->start;
    map->is_code = str_find_char(str_take_word(&line), 'x');
    struct str offset = str_take_word(&line);
    str_take_word(&line); /* device */
    if (!str_take_hex(&offset, &map->file_offset) ||
        !str_to_decimal(str_take_word(&line), &map->inode))
        return false;
    map->path = str_trim_left(line);
    if (!map->path.len)
        map->path = STR("//anon");
    return map->is_code;
}

static bool snapshot_process(int32_t pid, const struct event *event, struct record_sink *sink,
                             struct error *error)
{
    SCOPED_BUFFER(text);
    SCOPED_BUFFER(maps);
    task_ids threads = {0};
    bool ok = true;
    proc_list_threads(pid, &threads);
    array_each (tid, &threads) {
        struct record record = make_record(event, PERF_RECORD_COMM, pid, *tid);
        if (!proc_read_comm(*tid, &text))
            continue;
        record.task.comm = buffer_str(&text);
        ok = ok && sink->take(sink, &record, error);
        /* A first thread that has exited shows no mappings. */
        if (!maps.len && !file_read(AT_FDCWD, &maps, "/proc/%d/task/%d/maps", pid, *tid))
            maps.len = 0;
    }
    array_deinit(&threads);

    struct record record = make_record(event, PERF_RECORD_MMAP2, pid, pid);
    for (struct str lines = buffer_str(&maps); ok && lines.len;)
        if (parse_mapping(str_take_until(&lines, '\n'), &record.map))
            ok = sink->take(sink, &record, error);
    return ok;
}

bool snapshot_tasks(const struct target *target, const struct event *event,
                    struct record_sink *sink, struct error *error)
{
    task_ids pids = {0};
    if (!target_is_tasks(target))
        proc_list_processes(&pids);
    array_each (pid, &target->processes)
        array_push(&pids, proc_process_of(*pid));
    array_each (tid, &target->threads)
        array_push(&pids, proc_process_of(*tid));

    bool ok = true;
    array_each (pid, &pids)
        ok = ok && snapshot_process(*pid, event, sink, error);
    array_deinit(&pids);
    return ok;
}

bool snapshot_command(int32_t pid, const char *path, const struct event *event,
                      struct record_sink *sink, struct error *error)
{
    const size_t comm_limit = 15;
    struct record record = make_record(event, PERF_RECORD_COMM, pid, pid);
    record.misc |= PERF_RECORD_MISC_COMM_EXEC;
    record.task.comm = str_head(str_basename(str_from(path)), comm_limit);
    return sink->take(sink, &record, error);
}
