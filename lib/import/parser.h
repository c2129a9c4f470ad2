/* What an importer builds its samples with, a line at a time. */
#pragma once

#include "import/importer.h"

struct import_parser {
    struct sample_sink *sink;
    const char *wanted_event; /* or NULL */

    /* The stack in hand. Its text is copied, since it may span blocks. */
    bool open;
    struct sample sample;
    ARRAY(struct frame *) frames;
    size_t part_start; /* for a format whose stacks come in parts */
    struct arena arena;

    const char *input_name;
    uint64_t line, samples;
    bool failed;
    struct error *error;
};

/* Drops the stack in hand, if any, and starts another. */
void import_begin_stack(struct import_parser *parser);
/* A copy that lasts as long as the stack in hand. */
struct str import_keep_text(struct import_parser *parser, struct str text);
/* Takes the thread's id, in decimal or after 0x, from where `line` has `label`, if it does. */
void import_find_tid(struct import_parser *parser, struct str line, struct str label);
/* Adds the caller of the frames so far. */
void import_add_frame(struct import_parser *parser, struct frame frame);
/* Passes the stack in hand to the sink, unless there is nothing in it. */
void import_end_stack(struct import_parser *parser, uint64_t count);
