#include "flame/palette_map.h"

#include "base/file.h"
#include "base/text.h"
#include "base/writer.h"

#include <errno.h>
#include <fcntl.h>

#define ARROW "->rgb("

uint32_t palette_map_keep(struct palette_map *map, struct str name, uint32_t colour)
{
    uint32_t id = intern(&map->names, name);
    if (id == map->colours.count)
        array_push(&map->colours, colour);
    return map->colours.items[id];
}

static bool parse_line(struct palette_map *map, struct str line)
{
    const char *open = str_find_last(line, '(');
    if (!open || !str_drop(&line, STR(")")))
        return false;
    struct str name = str_between(line.ptr, open + 1);
    struct str channels = str_between(open + 1, str_end(line));
    uint32_t colour = 0;
    for (int i = 0; i < 3; i++) {
        uint64_t channel;
        if (!str_to_decimal(str_trim(str_take_until(&channels, ',')), &channel) ||
            channel > UINT8_MAX)
            return false;
        colour = colour << 8 | (uint32_t)channel;
    }
    if (!str_drop(&name, STR(ARROW)))
        return false;
    palette_map_keep(map, name, colour);
    return true;
}

bool palette_map_load(struct palette_map *map, const char *path, struct error *error)
{
    SCOPED_BUFFER(text);
    if (!file_read(AT_FDCWD, &text, "%s", path))
        return errno == ENOENT || fail_errno(error, errno, "%s: cannot read", path);
    struct str rest = buffer_str(&text);
    str_take(&rest, BYTE_ORDER_MARK);
    for (size_t number = 1; rest.len; number++) {
        struct str line = str_trim_right(str_take_until(&rest, '\n'));
        if (line.len && !parse_line(map, line))
            return fail(error,
                        "%s:%zu: expected NAME" ARROW "R,G,B); mend the line or remove the file",
                        path, number);
    }
    return true;
}

bool palette_map_save(const struct palette_map *map, const char *path, struct error *error)
{
    struct writer out;
    if (!writer_open(&out, path, error))
        return false;
    uint32_t *ids = interner_sorted_ids(&map->names);
    for (size_t i = 0; i < map->colours.count; i++) {
        uint32_t colour = map->colours.items[ids[i]];
        buffer_add_str(&out.buffer, interner_text(&map->names, ids[i]));
        buffer_printf(&out.buffer, ARROW "%u,%u,%u)\n", colour >> 16, colour >> 8 & 0xff,
                      colour & 0xff);
    }
    free(ids);
    return writer_close(&out, error);
}

void palette_map_deinit(struct palette_map *map)
{
    interner_deinit(&map->names);
    array_deinit(&map->colours);
}
