/*
 * A virtual machine (VM) keeps its frames on the native stack, so they are in the kernel's copy.
 * What they mean is in its memory, which is read a few milliseconds later while the program runs
 * on. This is what a kind of VM has to provide for that, and what it is given.
 *
 * So all that is read may have been moved, freed or used again since the sample, and is untrusted.
 * A frame that cannot be shown to be what it was is unknown.
 */
#pragma once

#include "base/arena.h"
#include "process/remote_memory.h"
#include "symbol/object.h"
#include "unwind/rule.h"
#include "unwind/stack_copy.h"

/* The longest name or path that is worth reading. */
#define LONGEST_VM_NAME (4 * KIB)

/* An object's `vm_build`. A kind embeds this as the first member of its own, one allocation. */
struct vm_build {
    struct object_part part;
    const struct vm_kind *kind;
    bool was_reported;

    /* The kind fills in these. */
    char version[sizeof "255.255"]; /* empty if unknown */
    const char *unreadable;         /* NULL, or why not: "is older than 11" */
};

/*
 * What one reader knows of the VM of a process, which may have several (resolve/vm_readers.h). A
 * kind embeds this as the first member of its own.
 */
struct vm {
    const struct vm_build *build;
    const struct elf_file *file; /* that holds it */
    uint64_t load_bias;          /* to add to an address in that file */
    struct arena arena;     /* for all that is cached. If it grows large, the VM is opened anew. */
    const char *unreadable; /* the kind may set it at any time, and is then asked no more */
};

struct vm_function {
    struct str name; /* as shown: "Oven.knead (shop/oven.js)" */
    struct str path; /* in full; may be empty */
    uint64_t hash;   /* of those two */
};

struct vm_call {
    const struct vm_function *function; /* NULL if unknown */
    uint32_t line;                      /* 0 if unknown */
};

typedef ARRAY(struct vm_call) vm_calls;

/* One frame of a walk. A kind sees them all, the native ones too, from the leaf to the root. */
struct vm_frame {
    /*
     * Nothing in it is older than `read_at_ns`, and several samples may share it. So what has been
     * checked at that time needs no second check. `is_one_off` and `has_failed` start out false.
     */
    struct remote *memory;
    uint64_t sampled_at_ns, read_at_ns; /* the latter is the later */
    uint64_t earliest_ns; /* no sample from before this is still to come; others are in any order */
    bool wants_names, wants_lines;

    const struct cpu *cpu;
    struct stack_copy stack;
    const struct registers *registers; /* beyond the leaf, as a rule only pc, sp and fp */
    size_t depth;                      /* 0 for the leaf */
    bool is_caller;                    /* and was not interrupted */
    uint64_t address;                  /* of a caller, one before its return address */
    bool is_anonymous;                 /* the code there is from no file */
    uint64_t elf_address;              /* if it is from the VM's file, wherever mapped; or 0 */

    /* Results, which start out zeroed. */
    struct unwind_rule rule; /* RULE_UNKNOWN ends the walk */
    vm_calls *calls;         /* to append to, innermost first. With none, the frame is left out. */
    bool keeps_native;       /* the address stays a frame too, as the callee of those */
};

struct vm_kind {
    const char *name;   /* "HotSpot" */
    const char *object; /* that its frames are shown in: "[java]" */
    /* NULL unless the file holds this VM. It sees every file, so must be quick. */
    struct vm_build *(*find_in)(const struct elf_file *file);
    size_t vm_size; /* of the kind's own structure, which starts out zeroed */
    /*
     * Gives a new one what another has seen of the process's past, so that threads may move to it.
     * NULL where each thread has its own code, whose past only the reader of that thread has seen.
     */
    void (*inherit)(struct vm *vm, const struct vm *from);
    /* Frees all but that structure and its arena. */
    void (*deinit)(struct vm *vm);
    /*
     * False if the frame is not the VM's, and is to be taken as any native one. Other threads are
     * using the file, so it may look at its bytes, but at no section or symbol.
     */
    bool (*read_frame)(struct vm *vm, struct vm_frame *frame);
};

/* NULL if the object, which may be NULL, holds none. */
static inline struct vm_build *vm_build_of(const struct object *object)
{
    return object ? (struct vm_build *)object->vm_build : NULL;
}

/* The file, which the build is of, must outlive it. */
struct vm *vm_create(const struct vm_build *build, const struct elf_file *file, uint64_t load_bias);
void vm_destroy(struct vm *vm);

/*
 * It lives as long as the VM. Any bytes will do. `short_path` is the end of `path` that is the same
 * on any machine, and may be empty.
 */
const struct vm_function *vm_add_function(struct vm *vm, struct str name, struct str short_path,
                                          struct str path);

static inline void vm_frame_add(struct vm_frame *frame, const struct vm_function *function,
                                uint32_t line)
{
    array_push(frame->calls, (struct vm_call){function, line});
}
