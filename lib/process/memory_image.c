#include "process/memory_image.h"

#include "base/cursor.h"
#include "base/table.h"
#include "process/maps.h"
#include "process/proc.h"
#include "process/process_memory.h"
#include "symbol/elf_file.h"

#include <sys/mman.h>
#include <sys/param.h>

#define LARGEST_IMAGE (256 * MIB)
#define PIECE_SIZE (256 * KIB)

/* The loader may be at work, and maps each segment in turn. */
enum {
    MOST_ATTEMPTS = 8
};

/* Leaves in `lines` those of the deleted file at the address. */
static bool list_parts(int32_t pid, uint64_t address, maps_lines *lines)
{
    SCOPED_BUFFER(text);
    maps_parse(proc_read(pid, "maps", &text) ? buffer_str(&text) : STR(""), lines);
    const struct maps_line *found = maps_find(lines, address);
    if (!found || !found->map.inode || !str_ends(found->map.path, STR(PATH_DELETED)))
        return false;
    const struct record_map file = found->map;
    size_t kept = 0;
    array_each (line, lines) {
        if (maps_is_same_file(&line->map, &file)) {
            lines->items[kept] = *line;
            lines->items[kept++].map.path = STR("");
        }
    }
    lines->count = kept;
    return true;
}

static uint64_t hash_of_parts(const maps_lines *parts)
{
    uint64_t hash = 0;
    array_each (part, parts) {
        const uint64_t numbers[] = {part->map.start, part->map.size, part->map.file_offset};
        hash = hash_continue(hash, numbers, sizeof numbers);
    }
    return hash;
}

/* A part that may not be read is a gap between segments. One may also reach past the file's end. */
static bool copy_part(int32_t pid, const struct record_map *part, int image)
{
    uint64_t size = part->size;
    SCOPED_BUFFER(piece);
    char *bytes = buffer_reserve(&piece, PIECE_SIZE);
    for (uint64_t done = 0; done < size; done += piece.len) {
        piece.len =
            process_memory_read(pid, part->start + done, bytes, MIN(size - done, PIECE_SIZE));
        if (!piece.len)
            break;
        if (part->file_offset + done > LARGEST_IMAGE ||
            !file_write_at(image, buffer_str(&piece), part->file_offset + done))
            return false;
    }
    return true;
}

/* glibc turns some addresses in the dynamic section into those of the process. */
static bool undo_relocation(int image, const struct elf_file *file, uint64_t bias)
{
    struct str entries = elf_file_segment_bytes(file, PT_DYNAMIC, NULL);
    if (file->header.e_ident[EI_CLASS] != ELFCLASS64)
        return true;
    for (struct cursor cursor = cursor_over(entries); cursor.rest.len;) {
        cursor_u64(&cursor); /* tag */
        uint64_t at = (uint64_t)(cursor.rest.ptr - elf_file_bytes(file).ptr);
        uint64_t address = cursor_u64(&cursor) - bias;
        uint64_t file_offset;
        if (elf_file_offset_of(file, address, &file_offset) &&
            !file_write_at(image, (struct str){(const char *)&address, sizeof address}, at))
            return false;
    }
    return true;
}

/* Section headers are not loaded, so the image must not claim to have them. */
static bool forget_section_headers(int image, struct str start)
{
    const uint64_t zeros = 0;
    bool is_64_bit = start.ptr[EI_CLASS] == ELFCLASS64;
    return file_write_at(image, (struct str){(const char *)&zeros, is_64_bit ? 8 : 4},
                         is_64_bit ? offsetof(Elf64_Ehdr, e_shoff)
                                   : offsetof(Elf32_Ehdr, e_shoff)) &&
           file_write_at(image, (struct str){(const char *)&zeros, 2 * sizeof(Elf64_Half)},
                         is_64_bit ? offsetof(Elf64_Ehdr, e_shnum) : offsetof(Elf32_Ehdr, e_shnum));
}

static bool copy_parts(int32_t pid, const maps_lines *parts, int image)
{
    const struct record_map *first = &parts->items[0].map;
    char ident[EI_NIDENT];
    struct str start = {ident, process_memory_read(pid, first->start, ident, sizeof ident)};
    if (start.len < sizeof ident)
        return false;
    if (first->file_offset || !str_starts(start, STR(ELFMAG)))
        return true;

    /* Where segments share a page, the lower mapping of it is the one that was not written to. */
    for (size_t i = parts->count; i--;)
        if (!copy_part(pid, &parts->items[i].map, image))
            return false;
    struct elf_file *file = forget_section_headers(image, start) ? elf_file_map(image) : NULL;
    uint64_t elf_address;
    bool ok = file && elf_file_address_of(file, 0, &elf_address) &&
              undo_relocation(image, file, first->start - elf_address);
    elf_file_close(file);
    return ok;
}

int memory_image_read(int32_t pid, uint64_t address, struct record_map *map)
{
    maps_lines parts = {0};
    int image = -1;
    bool is_mapped = list_parts(pid, address, &parts);
    for (int attempt = 0; is_mapped && attempt < MOST_ATTEMPTS; attempt++) {
        uint64_t before = hash_of_parts(&parts);
        *map = maps_find(&parts, address)->map;
        SCOPED_FD copy = memfd_create("image", MFD_CLOEXEC);
        bool is_copied = copy >= 0 && copy_parts(pid, &parts, copy);
        is_mapped = list_parts(pid, address, &parts);
        if (is_mapped && hash_of_parts(&parts) == before) {
            image = is_copied ? file_take(&copy) : -1;
            break;
        }
    }
    array_deinit(&parts);
    return image;
}
