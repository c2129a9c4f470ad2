/* Answers what a walk asks about a process's code: the object at an address, and the rule there. */
#pragma once

#include "resolve/rules.h"
#include "resolve/vm_walk.h"
#include "resolve/walker.h"

#include <pthread.h>

struct rule_finder {
    struct walk_code code;
    struct tasks *tasks;
    struct rules *rules;
    const walk_frames *frames;    /* that the walk has found so far */
    struct rule_finder *original; /* NULL unless this is a worker's */
    pthread_mutex_t rules_lock;   /* the original's is held by a worker that does more than peek */
    struct unwind_rule jit_rules[2]; /* by whether it is a caller's */

    /* The walker sets these for the sample in hand. */
    struct process *process; /* NULL in a worker */
    struct address_space *space;
    const struct cpu *cpu;
    const struct walk_input *input; /* while a stack copy is being walked */
    struct vm_walk *vm_walk;        /* while a virtual machine takes part in that */

    /* What the sample has met. The walker clears them. */
    enum walk_obstacle obstacle;
    bool has_missed; /* an address was in no mapping */
};

void rule_finder_init(struct rule_finder *finder, struct tasks *tasks, const struct search *search,
                      const walk_frames *frames);
/* It shares the original's rules. */
void rule_finder_init_worker(struct rule_finder *finder, struct rule_finder *original,
                             const walk_frames *frames);
void rule_finder_deinit(struct rule_finder *finder);

/* For an object that is not open. A worker opens none, and meets an obstacle instead. */
struct object *rule_finder_settle_object(struct rule_finder *finder, const struct mapping *mapping);

/* NULL if there is no object at the address. `offset` is then the address, as it is in JIT code. */
static inline struct object *rule_finder_locate(struct rule_finder *finder, uint64_t address,
                                                uint64_t *offset)
{
    const struct mapping *mapping = address_space_find(finder->space, address);
    *offset = address;
    if (!mapping) {
        finder->has_missed = true;
        return NULL;
    }
    struct object *object = mapping->object;
    if (!object || object->state != OBJECT_OPEN)
        object = rule_finder_settle_object(finder, mapping);
    if (object && object->kind != OBJECT_JIT)
        *offset = address - mapping->start + mapping->file_offset;
    return object;
}

/* Whether a thread starts in the function there. `object` may be NULL. */
bool rule_finder_starts_thread(struct rule_finder *finder, struct object *object, uint64_t offset);
