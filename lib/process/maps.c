#include "process/maps.h"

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
static bool parse_line(struct str text, struct maps_line *line)
{
    struct record_map *map = &line->map;
    uint64_t end;
    if (!str_take_hex(&text, &map->start) || !str_take(&text, STR("-")) ||
        !str_take_hex(&text, &end))
        return false;
    map->size = end - map->start;
    struct str permissions = str_take_word(&text);
    line->is_writable = str_find_char(permissions, 'w');
    map->is_code = str_find_char(permissions, 'x');
    map->is_shared = str_find_char(permissions, 's');
    struct str offset = str_take_word(&text);
    if (!str_take_hex(&offset, &map->file_offset) ||
        !parse_device(str_take_word(&text), &map->device) ||
        !str_to_decimal(str_take_word(&text), &map->inode))
        return false;
    map->path = str_trim_left(text);
    if (!map->path.len)
        map->path = STR(PATH_OF_ANONYMOUS);
    return true;
}

void maps_parse(struct str text, maps_lines *lines)
{
    lines->count = 0;
    while (text.len) {
        struct maps_line line = {0};
        if (parse_line(str_take_until(&text, '\n'), &line))
            array_push(lines, line);
    }
}

const struct maps_line *maps_find(const maps_lines *lines, uint64_t address)
{
    size_t after = array_upper_bound(lines, address);
    const struct maps_line *line = after ? &lines->items[after - 1] : NULL;
    return line && address - line->map.start < line->map.size ? line : NULL;
}
