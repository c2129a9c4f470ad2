/* flamegraph.pl's palette.map, whose lines are "name->rgb(230,100,50)". Zeroed is empty. */
#pragma once

#include "base/error.h"
#include "base/intern.h"

struct palette_map {
    struct interner names;
    ARRAY(uint32_t) colours; /* by name id */
};

/* A file that does not exist is an empty map. */
MUST_CHECK bool palette_map_load(struct palette_map *map, const char *path, struct error *error);
MUST_CHECK bool palette_map_save(const struct palette_map *map, const char *path,
                                 struct error *error);
/* The colour that the name has had; if it is new, `colour`, from now on. */
uint32_t palette_map_keep(struct palette_map *map, struct str name, uint32_t colour);
void palette_map_deinit(struct palette_map *map);
