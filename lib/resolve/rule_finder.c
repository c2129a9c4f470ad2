#include "resolve/rule_finder.h"

#include "resolve/interpreter_jit.h"

struct object *rule_finder_settle_object(struct rule_finder *finder, const struct mapping *mapping)
{
    if (!finder->is_for_worker)
        return tasks_object(finder->tasks, finder->process, mapping);
    struct object *object = mapping->object ? mapping->object : finder->process->jit;
    if (object && tasks_object_is_settled(finder->tasks, object))
        return object;
    if (!finder->obstacle)
        finder->obstacle =
            !object || object->state == OBJECT_UNOPENED ? OBSTACLE_PASSING : OBSTACLE_LASTING;
    return NULL;
}

static struct unwind_rule *find_jit_rule(struct rule_finder *finder, struct object *jit,
                                         uint64_t address, bool is_caller)
{
    struct unwind_rule *rule = &finder->jit_rules[is_caller];
    if (finder->input && interpreter_jit_make_rule(finder->rules, finder->process, finder->input,
                                                   finder->code.registers, is_caller, rule))
        return rule;
    rule = rules_find(finder->rules, finder->cpu, jit, address, is_caller);
    if (!is_caller || rule->kind != RULE_FRAME_POINTER)
        return rule;
    uint64_t offset;
    struct object *callee = rule_finder_locate(finder, array_last(finder->frames).address, &offset);
    return callee ? rules_find_jit_caller(finder->rules, callee, offset) : NULL;
}

static struct unwind_rule *find_rule(struct walk_code *code, uint64_t address, bool is_caller)
{
    struct rule_finder *finder = (struct rule_finder *)code;
    uint64_t offset;
    struct object *object = rule_finder_locate(finder, address, &offset);
    if (!object)
        return NULL;
    struct unwind_rule *rule =
        finder->vm_walk ? vm_walk_step(finder->vm_walk, &(struct location){object, offset, address},
                                       code->registers, is_caller)
                        : NULL;
    if (rule)
        return rule;
    if (object->kind == OBJECT_JIT)
        return find_jit_rule(finder, object, address, is_caller);
    rule = rules_find(finder->rules, finder->cpu, object, offset, is_caller);
    if (!finder->is_for_worker || rule->kind != RULE_GENERAL)
        return rule;
    finder->obstacle = OBSTACLE_LASTING;
    return NULL;
}

static struct unwind_rule *find_rule_without_fp(struct walk_code *code, uint64_t address,
                                                bool is_caller)
{
    struct rule_finder *finder = (struct rule_finder *)code;
    uint64_t offset;
    struct object *object = rule_finder_locate(finder, address, &offset);
    return object ? rules_find_without_fp(finder->rules, finder->cpu, object, offset, is_caller)
                  : NULL;
}

static bool is_thread_start(struct walk_code *code, uint64_t address)
{
    struct rule_finder *finder = (struct rule_finder *)code;
    uint64_t offset;
    struct object *object = rule_finder_locate(finder, address, &offset);
    return object && rules_is_thread_start(finder->rules, finder->cpu, object, offset);
}

static bool may_follow_call(struct walk_code *code, uint64_t return_address)
{
    struct rule_finder *finder = (struct rule_finder *)code;
    uint64_t offset;
    struct object *object = rule_finder_locate(finder, return_address - 1, &offset);
    return object && rules_may_follow_call(finder->rules, finder->cpu, object, offset + 1);
}

void rule_finder_init(struct rule_finder *finder, struct tasks *tasks, struct rules *rules,
                      const walk_frames *frames)
{
    *finder = (struct rule_finder){
        {find_rule, find_rule_without_fp, is_thread_start, may_follow_call}, tasks, rules, frames};
}
