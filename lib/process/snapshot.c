#include "process/snapshot.h"

#include "process/kernel_clock.h"
#include "process/proc.h"

static void read_maps(struct snapshot *snapshot, int32_t tid)
{
    if (!proc_read(tid, "maps", &snapshot->maps))
        snapshot->maps.len = 0;
}

void snapshot_init(struct snapshot *snapshot, int32_t pid, bool with_threads)
{
    *snapshot = (struct snapshot){.pid = pid, .time_ns = kernel_clock_now_ns()};
    snapshot->is_gone = !proc_exists(pid);
    read_maps(snapshot, pid);
    if (snapshot->maps.len && !with_threads)
        return;
    task_ids tids = {0};
    SCOPED_BUFFER(comm);
    proc_list_threads(pid, &tids);
    array_each (tid, &tids) {
        /* A first thread that has exited shows no mappings. */
        if (!snapshot->maps.len && *tid != pid)
            read_maps(snapshot, *tid);
        if (with_threads && proc_read_comm(*tid, &comm))
            array_push(&snapshot->threads,
                       (struct snapshot_thread){*tid, str_dup(buffer_str(&comm))});
    }
    array_deinit(&tids);
}

void snapshot_deinit(struct snapshot *snapshot)
{
    array_each (thread, &snapshot->threads)
        free(thread->comm);
    array_deinit(&snapshot->threads);
    buffer_deinit(&snapshot->maps);
}

/* "fe:00", as MMAP2 has it: the major number in the first word, and the minor in the second. */
static bool parse_device(struct str text, uint64_t *device)
{
    uint64_t major, minor;
    if (!str_take_hex(&text, &major) || !str_take(&text, STR(":")) || !str_take_hex(&text, &minor))
        return false;
    *device = minor << 32 | major;
    return true;
}

/* 7f1c2c026000-7f1c2c17b000 r-xp 00026000 fe:00 1837 /usr/lib/libc.so.6 */
static bool parse_code_mapping(struct str line, struct record_map *map)
{
    uint64_t end;
    *map = (struct record_map){.is_code = true};
    if (!str_take_hex(&line, &map->start) || !str_take(&line, STR("-")) ||
        !str_take_hex(&line, &end) || !str_find_char(str_take_word(&line), 'x'))
        return false;
    map->size = end - map->start;
    struct str offset = str_take_word(&line);
    if (!str_take_hex(&offset, &map->file_offset) ||
        !parse_device(str_take_word(&line), &map->device) ||
        !str_to_decimal(str_take_word(&line), &map->inode))
        return false;
    map->path = str_trim_left(line);
    if (!map->path.len)
        map->path = STR("//anon");
    return true;
}

bool snapshot_take_mapping(struct str *lines, struct record_map *map)
{
    while (lines->len)
        if (parse_code_mapping(str_take_until(lines, '\n'), map))
            return true;
    return false;
}
