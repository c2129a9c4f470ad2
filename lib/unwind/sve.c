#include "unwind/sve.h"

/* In VG's unit of 64 bits. */
enum {
    SHORTEST_LENGTH = 2
};

static struct registers with_length(const struct registers *frame, size_t index)
{
    struct registers guess = *frame;
    registers_set(&guess, AARCH64_VG, (uint64_t)SHORTEST_LENGTH << index);
    return guess;
}

static bool return_address_moves(const struct general_step *step, const struct registers *frame)
{
    struct registers shorter = with_length(frame, 0), longer = with_length(frame, 1);
    return unwind_general_slot(step, &shorter, step->cpu->return_column) !=
           unwind_general_slot(step, &longer, step->cpu->return_column);
}

/* clang saves the frame pointer in case it needs the register, and seldom does. */
static void prefer_unchanged_fp(struct sve_callers *callers, unsigned fp,
                                const struct registers *frame)
{
    size_t kept = 0;
    for (size_t i = 0; i < SVE_LENGTHS && registers_has(frame, fp); i++)
        if (registers_has(&callers->by_length[i], fp) &&
            callers->by_length[i].values[fp] == frame->values[fp])
            callers->by_length[kept++] = callers->by_length[i];
    callers->count = kept ? kept : SVE_LENGTHS;
}

bool sve_step(struct general_step *step, const struct registers *frame, struct sve_callers *callers,
              struct registers *caller)
{
    if (return_address_moves(step, frame))
        return false;
    for (size_t i = 0; i < SVE_LENGTHS; i++) {
        struct registers guess = with_length(frame, i);
        if (!unwind_general_step(step, &guess, &callers->by_length[i]))
            callers->by_length[i].known = 0;
    }
    prefer_unchanged_fp(callers, step->cpu->fp, frame);
    *caller = callers->by_length[0];
    caller->known &= UINT64_C(1) << step->cpu->pc | UINT64_C(1) << step->cpu->sp;
    callers->is_unsettled = caller->known;
    return callers->is_unsettled;
}

static bool has_record_at_fp(const struct general_step *step, const struct unwind_rule *rule,
                             const struct registers *frame)
{
    uint64_t fp = frame->values[step->cpu->fp], link;
    if (fp < frame->values[step->cpu->sp] || !stack_copy_load(step->stack, fp, &link))
        return false;
    return step->row ? unwind_general_slot(step, frame, step->cpu->fp) == fp
                     : rule->kind == RULE_FRAME_POINTER;
}

bool sve_settle(struct sve_callers *callers, const struct cpu *cpu, struct stack_copy stack,
                struct unwind_rule *rule, struct registers *caller)
{
    const struct general_step step = {cpu, unwind_rule_row(rule), &stack};
    const struct registers *fitting = NULL;
    bool is_only_one = true;
    callers->is_unsettled = false;
    for (size_t i = 0; i < callers->count; i++) {
        const struct registers *guess = &callers->by_length[i];
        /* A length that cannot be tried may be the true one. */
        if (!registers_has(guess, cpu->fp))
            return false;
        if (!has_record_at_fp(&step, rule, guess))
            continue;
        if (fitting && fitting->values[cpu->fp] != guess->values[cpu->fp])
            return false;
        /* A caller that goes by its frame pointer fits any length. */
        is_only_one = !fitting;
        fitting = fitting ? fitting : guess;
    }
    if (fitting && is_only_one)
        *caller = *fitting;
    else if (fitting)
        registers_set(caller, cpu->fp, fitting->values[cpu->fp]);
    return fitting && is_only_one;
}
