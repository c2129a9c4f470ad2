/*
 * The stack dumps of other tools. An importer turns one format into samples, so all that can be
 * done to samples can be done to these.
 *
 * To add one, write a file that defines a `struct importer` with the help of import/parser.h, and
 * list it in importer.c.
 */
#pragma once

#include "samples/reader.h"

struct import_parser;

struct importer {
    const char *name;
    /* Returns false if the line makes no sense. The last line given is always an empty one. */
    bool (*take_line)(struct import_parser *parser, struct str line);
    const char *default_event; /* the one to keep unless the user chooses; NULL for the first */
};

/* Ends with NULL. */
extern const struct importer *const importers[];

/* As sample_reader_read(). `wanted_event` is the one that the sink will keep, or NULL. */
MUST_CHECK bool import_read(const struct importer *importer, const char *wanted_event,
                            struct sample_reader *reader, struct input *input,
                            struct sample_sink *sink, struct error *error);
