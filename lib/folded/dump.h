/*
 * The stack dumps of other tools. Each format is a function that takes a line at a time and builds
 * samples with the helpers here, so all that pcollapse can do to samples it can do to these.
 */
#pragma once

#include "base/input.h"
#include "samples/reader.h"

struct dump_parser {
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

/* Returns false if the line makes no sense. */
typedef bool dump_line_fn(struct dump_parser *parser, struct str line);

dump_line_fn dump_bpftrace_line, dump_dtrace_line, dump_gdb_line, dump_jstack_line;

/* Drops the stack in hand, if any, and starts another. */
void dump_begin(struct dump_parser *parser);
struct str dump_keep(struct dump_parser *parser, struct str text);
/* Takes the thread's id, in decimal or after 0x, from where `line` has `label`, if it does. */
void dump_find_tid(struct dump_parser *parser, struct str line, struct str label);
/* Adds the caller of the frames so far. */
void dump_add_frame(struct dump_parser *parser, struct frame frame);
/* Passes the stack in hand to the sink, unless there is nothing in it. */
void dump_end(struct dump_parser *parser, uint64_t count);

/* As sample_reader_read(). */
MUST_CHECK bool dump_read(struct sample_reader *reader, struct input *input,
                          dump_line_fn *take_line, const char *wanted_event,
                          struct sample_sink *sink, struct error *error);
