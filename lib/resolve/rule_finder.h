/* Answers what a walk asks about a process's code: the object at an address, and the rule there. */
#pragma once

#include "resolve/rules.h"
#include "resolve/vm_walk.h"
#include "resolve/walker.h"

struct rule_finder {
    struct walk_code code;
    struct tasks *tasks;
    struct rules *rules;
    const walk_frames *frames;       /* that the walk has found so far */
    bool is_for_worker;              /* so it may change neither the tasks nor their objects */
    struct unwind_rule jit_rules[2]; /* by whether it is a caller's */

    /* The walker sets these for the sample in hand. */
    struct process *process;
    struct chain *chain; /* is told if an address is in no mapping */
    const struct cpu *cpu;
    const struct walk_input *input; /* while a stack copy is being walked */
    struct vm_walk *vm_walk;        /* while a virtual machine takes part in that */
    enum walk_obstacle obstacle;    /* that a worker has met */
};

/* The arguments must outlive it. */
void rule_finder_init(struct rule_finder *finder, struct tasks *tasks, struct rules *rules,
                      const walk_frames *frames);

/* For an object that is not open. A worker opens none, and meets an obstacle instead. */
struct object *rule_finder_settle_object(struct rule_finder *finder, const struct mapping *mapping);

/* NULL if there is no object at the address. `offset` is then the address, as it is in JIT code. */
static inline struct object *rule_finder_locate(struct rule_finder *finder, uint64_t address,
                                                uint64_t *offset)
{
    const struct mapping *mapping = address_space_find(&finder->process->space, address);
    *offset = address;
    if (!mapping) {
        finder->chain->has_missed = true;
        return NULL;
    }
    struct object *object = mapping->object;
    if (!object || object->state != OBJECT_OPEN)
        object = rule_finder_settle_object(finder, mapping);
    if (object && object->kind != OBJECT_JIT)
        *offset = address - mapping->start + mapping->file_offset;
    return object;
}
