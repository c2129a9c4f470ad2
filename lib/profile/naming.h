/* What a frame and a thread are called in folded text: stackcollapse-perf.pl's names. */
#pragma once

#include "base/buffer.h"
#include "samples/sample.h"

struct naming {
    bool mark_kernel;  /* _[k] */
    bool mark_jit;     /* _[j] */
    bool mark_inlined; /* _[i] */
    bool addresses;    /* of frames that have no name */
    bool srcline;
    bool paths; /* source lines in the form that naming_parse_frame() takes apart again */
    bool signatures;
    bool no_templates;
    bool pid, tid;
    bool merge_threads;
};

/*
 * Appends the frame's name. A JIT's frame may stand for several calls, which are then joined by
 * semicolons, outermost first; no name holds one otherwise.
 */
void naming_add_frame(struct buffer *out, const struct naming *naming, const struct frame *frame,
                      bool in_java);
/* Appends the name of the root that stands for the sample's thread, which may be empty. */
void naming_add_thread(struct buffer *out, const struct naming *naming,
                       const struct sample *sample);

/* Appends the name of the thread that a FRAME_WAKER stands for, as a root's would be. */
void naming_add_waker(struct buffer *out, const struct naming *naming, const struct frame *frame);

/* Drops a final _[k], _[j], _[i] or _[w], and returns its letter; or 0. */
char naming_drop_mark(struct str *name);
/*
 * The frame that a folded name stands for: the name without its mark, and the kind that gives.
 * `has_lines` says that it was made with `paths`; then its source line is split off too.
 */
struct frame naming_parse_frame(struct str name, bool has_lines);
/* Appends a name that was made with `paths` as it would be with no source line. */
void naming_add_without_line(struct buffer *out, struct str name);
/* Whether a folded name is that function, with or without a mark. */
bool naming_is_function(struct str name, struct str function);
/* Appends "worker" for "worker-12", and "pool" for "pool #3". Numbers inside a name stay. */
void naming_add_without_thread_number(struct buffer *out, struct str comm);
