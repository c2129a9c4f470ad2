/*
 * The --nameattr file: a name, then tab-separated key=value pairs. Only attributes that can neither
 * run anything nor load anything get through. Zeroed is empty.
 */
#pragma once

#include "base/intern.h"
#include "flame/xml.h"

struct name_attributes {
    struct str markup; /* the attributes, ready for a start tag */
    struct str title;  /* printable text to replace the tooltip, or empty */
    bool is_link;
};

struct attributes {
    struct interner names;
    ARRAY(struct name_attributes) all; /* by name id */
    struct arena arena;
};

MUST_CHECK bool attributes_load(struct attributes *attributes, const char *path,
                                const struct xml *xml, const struct notices *notices,
                                struct error *error);
/* NULL if the name has none. */
const struct name_attributes *attributes_find(const struct attributes *attributes, struct str name);
void attributes_deinit(struct attributes *attributes);
