/*
 * A thread's interpreted frames, as a language's reader builds them, and as bytes that travel with
 * the sample. Those hold all their names, so they depend on nothing that the process may free.
 *
 * Frames come in runs. A *run* is the frames that one call of the interpreter's loop is running,
 * and that native frame is their *host*.
 */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/table.h"

/* The longest name or path that is worth reading. */
#define LONGEST_INTERPRETED_NAME (4 * KIB)
enum {
    DEEPEST_INTERPRETED = 50000
};

struct language;

/* What a language has read of one function. */
struct interpreted_function {
    /* The language's own. Code is freed and its address used again, so it must check each use. */
    uint64_t fingerprint, texts_hash;
    uint64_t scope; /* something that its frames have, and those of other code are unlikely to */
    uint64_t known_since_ns, checked_at_ns, texts_checked_at_ns;
    bool may_be_brief;
    uint32_t first_line;
    struct str line_table;
    uint64_t last_offset; /* that was looked up there, and gave: */
    uint32_t last_line;

    struct str name; /* as shown: "Oven.knead (shop/bakery.py)" */
    struct str path; /* in full; may be empty */
    uint64_t hash;   /* of those two */
    uint64_t last_stack;
    uint32_t text_offset; /* in that stack */
};

struct interpreted_frame {
    uint64_t function_hash;
    uint64_t host_address; /* if it ends a run: some address in the host's stack frame, or 0 */
    uint32_t text_offset;  /* of its name, which its path follows */
    uint32_t name_len, path_len;
    uint32_t line;  /* 0 if unknown */
    bool ends_run;  /* it is the outermost of its run */
    bool is_native; /* it is a run by itself, and `host_address` is that of a native function */
    bool is_called_by_loop; /* if so, and not by other native code */
    bool is_guess; /* it is the leaf, and true only if that native function is on the stack */
};

/* Zeroed is ready for interpreted_stack_begin(). It keeps a bounded cache of functions. */
struct interpreted_stack {
    ARRAY(struct interpreted_frame) frames; /* leaf first */
    struct buffer texts;
    uint64_t number;  /* of the stack in hand */
    uint64_t process; /* tells its address space from all others */
    struct table functions;
    struct arena arena;
    struct buffer scratch;
};

void interpreted_stack_begin(struct interpreted_stack *stack, uint64_t process);
void interpreted_stack_deinit(struct interpreted_stack *stack);

/* What was last stored for that address, or NULL. Functions are valid until the next stack. */
struct interpreted_function *interpreted_stack_find(const struct interpreted_stack *stack,
                                                    uint64_t address);

/* These are copied. Any bytes will do. */
struct function_texts {
    struct str name;       /* "Oven.knead" */
    struct str short_path; /* the end of `path` that is the same on any machine; may be empty */
    struct str path;
    struct str line_table;
};

struct interpreted_function *interpreted_stack_store(struct interpreted_stack *stack,
                                                     uint64_t address,
                                                     const struct function_texts *texts);

/* Whether the stack in hand has the function already, so that it needs no second check. */
static inline bool interpreted_stack_has(const struct interpreted_stack *stack,
                                         const struct interpreted_function *function)
{
    return function->last_stack == stack->number;
}

/* Adds the caller of the last frame. False if the stack is too deep to be true. */
MUST_CHECK bool interpreted_stack_push(struct interpreted_stack *stack,
                                       struct interpreted_function *function, uint32_t line);
/*
 * Says that the last frame is the outermost of its run. With an address of 0, hosts are found by
 * counting the loops in the native stack. Does nothing if no frame has come since the last call.
 */
void interpreted_stack_end_run(struct interpreted_stack *stack, uint64_t host_address);
/*
 * Says that the last frame stands for the native function at that address. It goes just below
 * that function, and needs no loop.
 */
void interpreted_stack_end_native_run(struct interpreted_stack *stack, uint64_t function,
                                      bool is_called_by_loop);
/* Says that the first frame is true only if the native function at that address is running. */
void interpreted_stack_mark_guess(struct interpreted_stack *stack, uint64_t function);

/* Replaces `out`, which stays empty if there are no frames. */
void interpreted_stack_encode(const struct interpreted_stack *stack,
                              const struct language *language, struct buffer *out);

/* The same bytes, read back. They must be aligned. */
struct interpreted_frames {
    const struct language *language;
    const struct interpreted_frame *items;
    size_t count;
    const char *texts;
};

struct interpreted_frames interpreted_frames_decode(struct str bytes);
