/* The build id that each object of a stream has, as of the latest comment. Zeroed is empty. */
#pragma once

#include "base/build_id.h"
#include "base/intern.h"

struct build_ids {
    struct interner objects;
    ARRAY(struct build_id) ids; /* by id in `objects` */
};

/* Returns whether that is news. */
bool build_ids_set(struct build_ids *known, struct str object, const struct build_id *id);
/* NULL if it has none. */
const struct build_id *build_ids_find(const struct build_ids *known, struct str object);
void build_ids_deinit(struct build_ids *known);
