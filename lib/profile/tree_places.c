#include "profile/tree_places.h"

#include "samples/srcline.h"

static uint32_t add_place(struct tree_places *places, struct str path, uint32_t line)
{
    uint32_t file = intern(&places->files, path);
    uint64_t key = table_key_of_pair(file, line);
    uint64_t number = table_get(&places->numbers, key).number;
    if (!number) {
        array_push(&places->all, (struct tree_place){file, line});
        number = places->all.count;
        table_add(&places->numbers, key, TABLE_NUMBER(number));
    }
    return (uint32_t)number;
}

uint32_t tree_places_add(struct tree_places *places, struct str srcline)
{
    struct str file;
    uint64_t line;
    if (!srcline_split(srcline, &file, &line) || line > UINT32_MAX)
        return TREE_NO_PLACE;
    SCOPED_BUFFER(path);
    srcline_add_plain_file(&path, file);
    return add_place(places, buffer_str(&path), (uint32_t)line);
}

struct kept_place {
    struct str path;
    uint32_t line, number;
};

static int by_path_and_line(const void *left, const void *right)
{
    const struct kept_place *a = left, *b = right;
    return a->path.ptr == b->path.ptr ? THREE_WAY(a->line, b->line) : str_compare(a->path, b->path);
}

void tree_places_keep(struct tree_places *places, uint32_t *numbers)
{
    ARRAY(struct kept_place) kept = {0};
    for (uint32_t number = 1; number <= places->all.count; number++) {
        struct tree_place place = places->all.items[number - 1];
        struct str path = interner_text(&places->files, place.file);
        if (numbers[number])
            array_push(&kept, (struct kept_place){path, place.line, number});
    }
    array_sort(&kept, by_path_and_line);

    struct tree_places sorted = {0};
    array_each (place, &kept)
        numbers[place->number] = add_place(&sorted, place->path, place->line);
    array_deinit(&kept);
    tree_places_deinit(places);
    *places = sorted;
}

void tree_places_deinit(struct tree_places *places)
{
    interner_deinit(&places->files);
    array_deinit(&places->all);
    table_deinit(&places->numbers);
}
