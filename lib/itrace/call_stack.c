#include "itrace/call_stack.h"

#include "event/record.h"

#include <sys/param.h>

enum {
    DEEPEST = 1 << 16,
    FURTHEST_RETURN = 1000, /* in frames, as after a longjmp */
    RETPOLINE_SIZE = 8      /* at most, from the target of its call to its return */
};

static void take_return(struct call_stack *stack, const struct step *branch)
{
    size_t count = stack->returns.count;
    for (size_t depth = count; depth && count - depth < FURTHEST_RETURN; depth--) {
        if (stack->returns.items[depth - 1] == branch->to) {
            stack->returns.count = depth - 1;
            return;
        }
    }
    /* Any other is of a signal's handler, or of a call that was not seen. */
    if (count && branch->from - stack->last_callee <= RETPOLINE_SIZE)
        stack->returns.count--;
}

/* An exception or a longjmp ends in a jump into the middle of a function that has made a call. */
static void take_indirect_jump(struct call_stack *stack, const struct step *branch,
                               const struct known_code *code, struct process *process)
{
    uint64_t function = code->find_function(code->context, process, branch->to);
    if (!function || function == branch->to ||
        function == code->find_function(code->context, process, branch->from))
        return;
    size_t count = stack->returns.count;
    for (size_t depth = count; depth && count - depth < FURTHEST_RETURN; depth--) {
        uint64_t call = stack->returns.items[depth - 1] - 1;
        if (code->find_function(code->context, process, call) == function) {
            stack->returns.count = depth - 1;
            return;
        }
    }
}

void call_stack_follow(struct call_stack *stack, const struct step *branch,
                       const struct known_code *code, struct process *process)
{
    uint64_t next = branch->from + branch->size;
    bool is_call = branch->flags & BRANCH_CALL && !(branch->flags & BRANCH_TRACE_END);
    if (is_call && branch->to != next) {
        if (stack->returns.count == DEEPEST)
            call_stack_restart(stack, false);
        array_push(&stack->returns, next);
    } else if (branch->flags & BRANCH_RETURN) {
        take_return(stack, branch);
    } else if (branch->flags == BRANCH_TAKEN && branch->is_indirect && process) {
        take_indirect_jump(stack, branch, code, process);
    }
    if (!(branch->flags & (BRANCH_TRACE_BEGIN | BRANCH_TRACE_END)))
        stack->last_callee = is_call ? branch->to : 0;
}

void call_stack_restart(struct call_stack *stack, bool is_whole)
{
    stack->returns.count = 0;
    stack->is_whole = is_whole;
}

void call_stack_add_chain(const struct call_stack *stack, uint64_t address, size_t depth,
                          struct buffer *chain)
{
    size_t count = stack->returns.count, shown = MIN(count, depth - 1);
    buffer_add_u64(chain, PERF_CONTEXT_USER);
    buffer_add_u64(chain, address);
    for (size_t i = 1; i <= shown; i++)
        buffer_add_u64(chain, stack->returns.items[count - i]);
    if (shown < count || !stack->is_whole)
        buffer_add_u64(chain, ADDRESS_TRUNCATED);
}

void call_stack_deinit(struct call_stack *stack)
{
    array_deinit(&stack->returns);
}
