#include "samples/build_ids.h"

bool build_ids_set(struct build_ids *known, struct str object, const struct build_id *id)
{
    uint32_t index = intern(&known->objects, object);
    array_extend_zeroed(&known->ids, (size_t)index + 1);
    bool is_news = !build_id_equal(&known->ids.items[index], id);
    known->ids.items[index] = *id;
    return is_news;
}

const struct build_id *build_ids_find(const struct build_ids *known, struct str object)
{
    uint32_t index = interner_find(&known->objects, object);
    return index == INTERN_ABSENT ? NULL : &known->ids.items[index];
}

void build_ids_deinit(struct build_ids *known)
{
    interner_deinit(&known->objects);
    array_deinit(&known->ids);
}
