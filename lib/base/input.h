/*
 * The block reader: a file or pipe, delivered in large pieces that end where the format allows.
 *
 * Regular files are mapped a window at a time and pipes are read, so memory does not depend on the
 * input's length. Calls on one input must not overlap, but a block stays valid until it is reused
 * or released, so threads can take turns at reading and then work on their own blocks.
 */
#pragma once

#include "base/buffer.h"

/* The longest text with no place to split: a line of folded text, or a whole sample. */
#define INPUT_UNIT_LIMIT (64 * MIB)

struct input {
    const char *name; /* for messages */
    int fd;
    bool mappable;
    bool ended;              /* the descriptor has no more */
    uint64_t size;           /* if mappable */
    _Atomic uint64_t offset; /* of the first byte not yet delivered; any thread may look */
    struct buffer pending;   /* bytes from `offset` on that were already read */
    size_t block_size;
};

/* Zeroed is ready for use. */
struct block {
    struct str text; /* empty at the end of the input */
    struct buffer storage;
    void *window;
    size_t window_size;
};

/* How many leading bytes of `text` make whole units; 0 if more is needed to tell. */
typedef size_t input_split_fn(struct str text, const void *context);

/* "-" is stdin. `path` must outlive the input. */
MUST_CHECK bool input_open(struct input *input, const char *path, struct error *error);
void input_close(struct input *input);

/* Makes `pending` at least `size` bytes long, unless the input ends first. */
MUST_CHECK bool input_peek(struct input *input, size_t size, struct error *error);
/* Passes over bytes that were peeked at. */
void input_skip(struct input *input, size_t size);

/* Reads the input to its end. Returns a file in $TMPDIR with no name that holds it, or -1. */
int input_copy_rest(struct input *input, struct error *error);
/* Makes an input one that can be read again: a pipe is replaced by such a copy. */
MUST_CHECK bool input_keep(struct input *input, struct error *error);
/* After input_keep(): goes back to this offset. */
void input_rewind(struct input *input, uint64_t offset);

/* On a pipe, this returns as soon as one whole unit has arrived. */
MUST_CHECK bool input_next_block(struct input *input, struct block *block, input_split_fn *split,
                                 const void *context, struct error *error);
input_split_fn input_split_at_line;

/* Lets the text go. The next read would too, but unmapping is slow, and other threads wait then. */
void block_release(struct block *block);
void block_deinit(struct block *block);
