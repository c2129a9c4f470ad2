#include "process/moved_text.h"

#include "process/proc.h"
#include "symbol/root.h"

#include <sys/param.h>
#include <unistd.h>

/* An ELF file, one of its mappings, and a guess at how far it is from its own addresses. */
struct placement {
    const maps_lines *lines;
    const struct record_map *known;
    const struct elf_file *file;
    uint64_t bias;
};

static uint64_t page_start(uint64_t address)
{
    return address - address % (uint64_t)getpagesize();
}

static bool stands_in(const struct placement *placement, const struct maps_line *line)
{
    return line->map.is_code && !maps_is_same_file(&line->map, placement->known);
}

/* Huge pages are coarse, so they may have taken in read-only data beside the text. */
static bool has_segment(const struct placement *placement, const struct elf_segment *segment)
{
    uint64_t last = segment->size - 1;
    uint64_t address = placement->bias + segment->elf_address + last;
    const struct maps_line *line = maps_find(placement->lines, address);
    if (!line || stands_in(placement, line))
        return line && !(segment->flags & PF_W);
    return maps_is_same_file(&line->map, placement->known) &&
           line->map.file_offset + (address - line->map.start) == segment->file_offset + last &&
           /* In a small file one page serves several segments, so the offset alone says little. */
           (line->is_writable || !(segment->flags & PF_W) ||
            segment != &array_last(&placement->file->segments));
}

static bool is_right(const struct placement *placement)
{
    array_each (segment, &placement->file->segments)
        if (segment->size && !has_segment(placement, segment))
            return false;
    return true;
}

static void add_stand_ins(const struct placement *placement, const struct elf_segment *text,
                          record_maps *moved)
{
    uint64_t address = placement->bias + text->elf_address;
    uint64_t end = page_start(address + text->size + (uint64_t)getpagesize() - 1);
    const struct maps_line *line;
    for (uint64_t at = page_start(address); at < end && (line = maps_find(placement->lines, at));) {
        struct record_map map = *placement->known;
        map.start = at;
        map.size = MIN(end, line->map.start + line->map.size) - at;
        map.file_offset = text->file_offset + (at - address);
        map.is_code = true;
        if (stands_in(placement, line))
            array_push(moved, map);
        at += map.size;
    }
}

static struct elf_file *open_if_same(int path_fd, const struct record_map *map)
{
    SCOPED_FD found = path_fd;
    struct file_stamp stamp;
    return file_stamp_read(found, &stamp) && (uint32_t)stamp.inode == (uint32_t)map->inode
               ? elf_file_open(file_reopen_regular(found))
               : NULL;
}

static struct elf_file *open_file(int32_t pid, const struct record_map *map)
{
    struct elf_file *file = open_if_same(proc_find(pid, "exe"), map);
    if (file)
        return file;
    SCOPED_BUFFER(path);
    buffer_add_str(&path, map->path);
    struct root *root = root_create(proc_find(pid, "root"), false);
    file = open_if_same(root_find(root, buffer_cstr(&path)), map);
    root_release(root);
    return file;
}

bool moved_text_is_unlikely(const struct elf_file *file)
{
    return file->without_sections && !elf_file_segment_bytes(file, PT_GNU_EH_FRAME, NULL).len;
}

static void find_in_file(int32_t pid, const maps_lines *lines, const struct record_map *known,
                         record_maps *moved)
{
    struct elf_file *file = open_file(pid, known);
    if (!file || moved_text_is_unlikely(file)) {
        elf_file_close(file);
        return;
    }
    array_each (segment, &file->segments) {
        uint64_t offset = known->file_offset;
        struct placement placement = {lines, known, file,
                                      known->start -
                                          (segment->elf_address - segment->file_offset + offset)};
        if (offset < page_start(segment->file_offset) ||
            offset >= segment->file_offset + segment->size || !is_right(&placement))
            continue;
        array_each (text, &file->segments)
            if (text->flags & PF_X)
                add_stand_ins(&placement, text, moved);
        break;
    }
    elf_file_close(file);
}

void moved_text_find(int32_t pid, const maps_lines *lines, record_maps *moved)
{
    /* Text is followed by more of its own file, so look wherever code is followed by another. */
    const struct record_map *code = NULL, *tried = NULL;
    array_each (line, lines) {
        const struct record_map *map = &line->map;
        if (code && map->inode && !map->is_shared && !maps_is_same_file(code, map) &&
            !(tried && maps_is_same_file(tried, map))) {
            find_in_file(pid, lines, map, moved);
            tried = map;
        }
        /* The vdso is followed by the loader in every process, which says nothing. */
        if (map->is_code || map->inode)
            code = map->is_code && !str_equal(map->path, STR("[vdso]")) ? map : NULL;
    }
}
