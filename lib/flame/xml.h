/* The one way by which users' text enters the SVG. */
#pragma once

#include "base/buffer.h"

#include <iconv.h>

struct xml {
    bool converts; /* then all output is ASCII, which reads the same in the declared encoding */
    iconv_t converter;
};

/* `encoding` is NULL for UTF-8. */
MUST_CHECK bool xml_init(struct xml *xml, const char *encoding, struct error *error);
void xml_deinit(struct xml *xml);

/* Appends the user's bytes as printable UTF-8, which is what the functions below take. */
void xml_decode(const struct xml *xml, struct buffer *out, struct str bytes);
void xml_add_text(const struct xml *xml, struct buffer *out, struct str text);
/* Appends ` name="text"`. */
void xml_add_attribute(const struct xml *xml, struct buffer *out, const char *name,
                       struct str text);
/* With up to two decimals. */
void xml_add_number_attribute(struct buffer *out, const char *name, double number);
