#include "resolve/rule_finder.h"

#include "resolve/interpreter_jit.h"

static void lock_rules(struct rule_finder *finder)
{
    if (finder->original)
        pthread_mutex_lock(&finder->original->rules_lock);
}

static void unlock_rules(struct rule_finder *finder)
{
    if (finder->original)
        pthread_mutex_unlock(&finder->original->rules_lock);
}

struct object *rule_finder_settle_object(struct rule_finder *finder, const struct mapping *mapping)
{
    struct object *object = mapping->object;
    if (!finder->original)
        return tasks_object(finder->tasks, finder->process, mapping);
    if (object && tasks_object_is_settled(finder->tasks, object))
        return object;
    if (!finder->obstacle)
        finder->obstacle =
            object && object->state == OBJECT_UNOPENED ? OBSTACLE_PASSING : OBSTACLE_LASTING;
    return NULL;
}

static struct unwind_rule *find_rule_ahead(struct rule_finder *finder, struct object *object,
                                           uint64_t offset, bool is_caller)
{
    struct unwind_rule *rule = rules_peek(object, offset, is_caller);
    if (!rule && !object->pe) {
        lock_rules(finder);
        rule = rules_find(finder->rules, finder->cpu, object, offset, is_caller);
        unlock_rules(finder);
    }
    if (rule && rule->kind != RULE_GENERAL)
        return rule;
    finder->obstacle = OBSTACLE_LASTING;
    return NULL;
}

static struct unwind_rule *find_rule(struct walk_code *code, uint64_t address, bool is_caller)
{
    struct rule_finder *finder = (struct rule_finder *)code;
    uint64_t offset;
    struct object *object = rule_finder_locate(finder, address, &offset);
    if (!object)
        return NULL;
    if (finder->original)
        return find_rule_ahead(finder, object, offset, is_caller);
    struct unwind_rule *rule =
        finder->vm_walk ? vm_walk_step(finder->vm_walk, &(struct location){object, offset, address},
                                       code->registers, is_caller)
                        : NULL;
    if (rule)
        return rule;
    rule = &finder->jit_rules[is_caller];
    if (object->kind == OBJECT_JIT && finder->input &&
        interpreter_jit_make_rule(finder->rules, finder->process, finder->input, code->registers,
                                  is_caller, rule))
        return rule;
    rule = rules_find(finder->rules, finder->cpu, object, offset, is_caller);
    if (object->kind != OBJECT_JIT || !is_caller || rule->kind != RULE_FRAME_POINTER)
        return rule;
    struct object *callee = rule_finder_locate(finder, array_last(finder->frames).address, &offset);
    return callee ? rules_find_jit_caller(finder->rules, callee, offset) : NULL;
}

static struct unwind_rule *find_rule_without_fp(struct walk_code *code, uint64_t address,
                                                bool is_caller)
{
    struct rule_finder *finder = (struct rule_finder *)code;
    uint64_t offset;
    struct object *object = rule_finder_locate(finder, address, &offset);
    lock_rules(finder);
    struct unwind_rule *rule =
        object ? rules_find_without_fp(finder->rules, finder->cpu, object, offset, is_caller)
               : NULL;
    unlock_rules(finder);
    return rule;
}

bool rule_finder_starts_thread(struct rule_finder *finder, struct object *object, uint64_t offset)
{
    lock_rules(finder);
    bool starts = object && rules_is_thread_start(finder->rules, finder->cpu, object, offset);
    unlock_rules(finder);
    return starts;
}

static bool is_thread_start(struct walk_code *code, uint64_t address)
{
    struct rule_finder *finder = (struct rule_finder *)code;
    uint64_t offset;
    struct object *object = rule_finder_locate(finder, address, &offset);
    return rule_finder_starts_thread(finder, object, offset);
}

static bool may_follow_call(struct walk_code *code, uint64_t return_address)
{
    struct rule_finder *finder = (struct rule_finder *)code;
    uint64_t offset;
    struct object *object = rule_finder_locate(finder, return_address - 1, &offset);
    lock_rules(finder);
    bool may = object && rules_may_follow_call(finder->cpu, object, offset + 1);
    unlock_rules(finder);
    return may;
}

void rule_finder_init(struct rule_finder *finder, struct tasks *tasks, const struct search *search,
                      const walk_frames *frames)
{
    *finder =
        (struct rule_finder){{find_rule, find_rule_without_fp, is_thread_start, may_follow_call},
                             tasks,
                             rules_create(search),
                             frames};
    pthread_mutex_init(&finder->rules_lock, NULL);
}

void rule_finder_init_worker(struct rule_finder *finder, struct rule_finder *original,
                             const walk_frames *frames)
{
    *finder =
        (struct rule_finder){original->code, original->tasks, original->rules, frames, original};
}

void rule_finder_deinit(struct rule_finder *finder)
{
    if (finder->original)
        return;
    rules_destroy(finder->rules);
    pthread_mutex_destroy(&finder->rules_lock);
}
