/*
 * An interpreter keeps its frames outside the native stack, so the kernel's copy lacks them. They
 * are read from the process while the thread is held (stack_reader.h), and later woven into the
 * native frames (resolve/weave.h). This is what a language has to provide for that, and what it is
 * given.
 */
#pragma once

#include "base/shared_table.h"
#include "event/record.h"
#include "process/remote_memory.h"
#include "runtime/interpreted_stack.h"
#include "symbol/object.h"

/* What a native function of the interpreter is for. */
enum native_role {
    ROLE_WORK,     /* something that a user would want to see */
    ROLE_DISPATCH, /* it only passes a call on, or is a piece of the loop */
    ROLE_CALLER,   /* the same, and is where a native run stands if loops lag */
    ROLE_LOOP,     /* the loop that runs interpreted frames */
    ROLE_OPERATOR, /* work of its own, except where it leads to an interpreted frame */
    ROLE_UNNAMED,  /* is taken for the same */
};

/* How runs go with the calls of the loop, where they have no addresses to be found by. */
enum loop_pairing {
    PAIR_FROM_LEAF, /* the outer calls may have no run */
    PAIR_FROM_ROOT, /* each has one, and only the innermost may for a moment be without the other */
    PAIR_LAGGING,   /* see resolve/lagging_hosts.h */
};

/* What is kept about a thread between its readings. It may be out of date, or another thread's. */
struct thread_memo {
    uint64_t state; /* the address of the interpreter's structure for it, or 0 */
    uint64_t first_seen_ns;
    uint64_t search_after_ns; /* a search for that has failed, and is not worth making before */
};

/* One reading of one thread. */
struct stack_read {
    struct remote *memory;
    uint64_t load_bias; /* to add to an address in the interpreter's file */
    const struct record *sample;
    int32_t inner_tid; /* in its own pid namespace */
    struct thread_memo *memo;
    /* The language's own, for all threads. It may be emptied between readings. */
    struct table *notes;
    bool wants_lines;
    struct interpreted_stack *stack;
};

struct language {
    const char *name;   /* "Python" */
    const char *object; /* that its frames are shown in: "[python]" */
    /* NULL unless the file holds this interpreter. It sees every file, so must be quick. */
    struct interpreter *(*find_in)(const struct elf_file *file);
    /*
     * Adds the thread's frames to the stack; none if it runs no interpreted code. False if they
     * make no sense, as when the thread was caught in the middle of changing them.
     */
    bool (*read_stack)(const struct interpreter *interpreter, struct stack_read *read);
    enum native_role (*role_of)(const char *function);
    /* Its built-in functions have frames, which say all that their native ones would as callers. */
    bool has_frames_for_natives;
    enum loop_pairing pairing;
    /* Unless it writes a perf map, its JIT code is shown under one name and never waited for. */
    bool has_jit;
    bool jit_is_called; /* by the interpreter, and pushes a few words with no frame record */
    /* Whether the function calls JIT code, which keeps the frame pointer at its arguments. */
    bool (*calls_jit_code)(const char *function);
};

/*
 * An object's `interpreter`. A language embeds this as the first member of its own structure, which
 * is one allocation, and fills in the second group of members.
 */
struct interpreter {
    struct object_part part;
    const struct language *language;

    char version[sizeof "255.255"]; /* empty if unknown */
    const char *unreadable;         /* NULL, or why not: "is older than 3.9" */
    uint64_t loop_start, loop_end;  /* ELF addresses of the loop if no symbol may name it; or 0 */
    uint64_t dispatch_start, dispatch_end; /* the same, of a function with ROLE_DISPATCH */
    uint64_t jit_frame_address; /* if JIT code runs in the loop's frame: one in its body; or 0 */
    /* Its threads start by taking a MiB of the native stack, which is not worth reading beyond. */
    bool has_huge_root_frames;

    /* The unwinding stage's. */
    struct shared_table roles; /* by file offset */
    bool was_reported;
};

/* NULL if the object, which may be NULL, holds none. */
static inline struct interpreter *interpreter_of(const struct object *object)
{
    return object ? (struct interpreter *)object->interpreter : NULL;
}

/* For role_of(). `functions` ends in NULL. One that ends in * stands for all that start so. */
bool function_is_one_of(const char *function, const char *const *functions);
/* The id, in its own pid namespace, of a pthread_t of glibc or musl; or 0. */
int32_t interpreter_tid_of_pthread(struct remote *memory, uint64_t pthread);
/* After a search through that many threads has failed. This keeps such searches to a small cost. */
void stack_read_postpone_search(struct stack_read *read, size_t threads);
