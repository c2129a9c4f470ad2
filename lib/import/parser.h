/* What an importer builds its samples with. */
#pragma once

#include "import/importer.h"

struct import_parser {
    struct import *import;
    struct sample_reader *reader;
    struct sample_sink *sink;
    const char *wanted_event; /* or NULL */

    /* The stack in hand. Its text is copied, since it may span blocks. */
    bool open;
    struct sample sample;
    ARRAY(struct frame *) frames;
    size_t part_start; /* for a format whose stacks come in parts */
    struct arena arena;

    struct arena shared; /* holds the frames that stacks share */
    /* What the input's latest heading says of its counts, for a format that has such lines. */
    struct {
        const char *event; /* NULL before the first */
        uint64_t weight;   /* of a count of 1 */
        bool is_kernel_only, lacks_threads;
        bool lists_virtual; /* a Java dump has each virtual thread apart from its carrier */
        bool lacks_states;  /* and it has been said that it has none */
    } heading;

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
/* Drops the stack in hand, if any, as junk. */
void import_drop_unfinished_stack(struct import_parser *parser);

/* A printable copy of any bytes, which lasts to the input's end. */
struct str import_share_text(struct import_parser *parser, struct str text);
/* A frame for many stacks, which lasts to the input's end. Its text may hold any bytes. */
struct frame *import_share_frame(struct import_parser *parser, struct frame frame);
/* As import_add_frame(), for one of those. */
void import_add_shared_frame(struct import_parser *parser, struct frame *frame);
/* Names the thread of the stack in hand. The name may hold any bytes. */
void import_name_thread(struct import_parser *parser, struct str name);
/* Reverses the frames in hand from index `start` to before `end`. */
void import_reverse_frames(struct import_parser *parser, size_t start, size_t end);
/* Moves the frames from index `start` on before the others. */
void import_move_to_front(struct import_parser *parser, size_t start);
/* The list ends with NULL. */
bool import_ends_with_any(struct str text, const char *const *endings);
/* Whether kernel stacks begin with a function of this name. */
bool import_is_kernel_root(const struct frame *frame);

/* Says what the weights that follow are. Fails if earlier ones were unlike. `period` may be 0. */
void import_set_measure(struct import_parser *parser, const char *event, const char *unit,
                        double period);
/* Stops the reading. Only the first cause is kept, and follows the input's name. */
PRINTF_LIKE(2) void import_fail(struct import_parser *parser, const char *format, ...);
