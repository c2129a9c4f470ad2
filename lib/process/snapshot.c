#include "process/snapshot.h"

#include "process/kernel_clock.h"
#include "process/proc.h"

static void add_part(record_maps *code, struct record_map map, uint64_t start, uint64_t end)
{
    map.file_offset += start - map.start;
    map.start = start;
    map.size = end - start;
    if (start < end)
        array_push(code, map);
}

static void list_code(struct snapshot *snapshot, const maps_lines *lines)
{
    array_each (line, lines) {
        if (!line->map.is_code)
            continue;
        uint64_t at = line->map.start;
        uint64_t end = at + line->map.size;
        array_each (moved, &snapshot->moved) {
            if (moved->start >= at && moved->start < end) {
                add_part(&snapshot->code, line->map, at, moved->start);
                array_push(&snapshot->code, *moved);
                at = moved->start + moved->size;
            }
        }
        add_part(&snapshot->code, line->map, at, end);
    }
}

static void read_maps(struct snapshot *snapshot, int32_t tid)
{
    if (!proc_read(tid, "maps", &snapshot->maps))
        snapshot->maps.len = 0;
    maps_lines lines = {0};
    maps_parse(buffer_str(&snapshot->maps), &lines);
    moved_text_find(tid, &lines, &snapshot->moved);
    list_code(snapshot, &lines);
    array_deinit(&lines);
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
    array_deinit(&snapshot->code);
    array_deinit(&snapshot->moved);
    buffer_deinit(&snapshot->maps);
}
