/* Frames from formats that give a function's file. Those of scripts are named as prec names them.
 */
#pragma once

#include "import/parser.h"

struct source_frame {
    struct str function;
    struct str path; /* may be empty */
    int64_t line;    /* counted from 1; 0 or less if unknown */
};

/* The part of a script's path that is the same on any machine. */
struct str source_frame_short_path(struct source_frame source);

/* As import_share_frame(), with the line of `source`. `frame` gives all else. */
struct frame *source_frame_share(struct import_parser *parser, struct source_frame source,
                                 struct frame frame);
/* The same, but with the name of `source` too: "knead (oven.py)" if it is a script's. */
struct frame *source_frame_share_named(struct import_parser *parser, struct source_frame source,
                                       struct frame frame);
