/*
 * The profiles and stack dumps of other tools. An importer turns one format into samples, so all
 * that can be done to samples can be done to these.
 *
 * To add one, write a file that defines a `struct importer` with the help of import/parser.h, list
 * it in importers.c, and say in load/lookalikes.c what its format looks like.
 */
#pragma once

#include "profile/measure.h"
#include "samples/reader.h"

struct import_parser;
struct json;

/* It has either `take_line` or `read`. */
struct importer {
    const char *name;
    /* Returns false if the line makes no sense. The last line given is always an empty one. */
    bool (*take_line)(struct import_parser *parser, struct str line);
    /*
     * For a format that is not made of lines, and may be compressed. It gives only samples of the
     * wanted event, so the sink must not choose again.
     */
    void (*read)(struct import_parser *parser, struct input *input);
    /* Beside `take_line`, if its tool can write JSON too. The context is the parser. */
    void (*take_document)(void *parser, struct json document);
    const char *default_event; /* the one to keep unless the user chooses; NULL for the first */
    const char *count_event;   /* if its stacks are sums: the event that counts their samples */
    bool has_times;
};

/* Ends with NULL. */
extern const struct importer *const importers[];

/* The reading of one or more inputs. Set the first group and zero the rest. */
struct import {
    const struct importer *importer;
    const char *wanted_event; /* or NULL */
    bool wants_lines;
    bool wants_counts; /* the sink weighs each sample 1 */

    struct measure measure; /* unknown if the format does not say */
};

/* As sample_reader_read(). */
MUST_CHECK bool import_read(struct import *import, struct sample_reader *reader,
                            struct input *input, struct sample_sink *sink, struct error *error);
void import_deinit(struct import *import);

/*
 * A line as `take_line` gets it: without a terminal's colours, a web page's no-break spaces, or
 * blanks at its end. The result may point into `plain`.
 */
struct str import_plain_line(struct str line, struct buffer *plain);
