#include "profile/frame_ids.h"

const uint32_t *name_ids_update(struct name_ids *ids, name_identify_fn *identify, void *context)
{
    for (uint32_t name = (uint32_t)ids->ids.count; name < interner_count(&ids->names); name++)
        array_push(&ids->ids, identify(context, interner_text(&ids->names, name)));
    return ids->ids.items;
}

void name_ids_deinit(struct name_ids *ids)
{
    interner_deinit(&ids->names);
    array_deinit(&ids->ids);
}
