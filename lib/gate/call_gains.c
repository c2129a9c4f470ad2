#include "gate/call_gains.h"

#include "profile/wakers.h"

#include <math.h>

/* How many calls in a row may have been inlined. */
#define DEEPEST_INLINING 8

/* A function's own weight is a call of NO_FUNCTION. */
struct call {
    uint32_t caller, callee;
};

struct calls {
    struct interner ids; /* of the bytes of each struct call */
    ARRAY(double) gains; /* by id */
};

struct stack call_gains_own_frames(const struct stacks *stacks, uint32_t id)
{
    struct stack stack = stacks_get(stacks, id);
    return (struct stack){stack.names, wakers_own_depth(&stacks->names, stack)};
}

static struct call call_between(struct stack stack, size_t caller, size_t callee)
{
    return (struct call){stack.names[caller],
                         callee < stack.depth ? stack.names[callee] : NO_FUNCTION};
}

static struct str bytes_of(const struct call *call)
{
    return (struct str){(const char *)call, sizeof *call};
}

static void sum_calls(struct calls *calls, const struct stacks *stacks, const double *gains)
{
    ARRAY(uint32_t) last_stacks = {0}; /* by call, plus one, so that recursion counts once */
    for (uint32_t id = 0; id < stacks_count(stacks); id++) {
        struct stack stack = call_gains_own_frames(stacks, id);
        for (size_t i = 0; i < stack.depth && gains[id] != 0; i++) {
            struct call call = call_between(stack, i, i + 1);
            uint32_t call_id = intern(&calls->ids, bytes_of(&call));
            array_extend_zeroed(&calls->gains, (size_t)call_id + 1);
            array_extend_zeroed(&last_stacks, (size_t)call_id + 1);
            calls->gains.items[call_id] += last_stacks.items[call_id] == id + 1 ? 0 : gains[id];
            last_stacks.items[call_id] = id + 1;
        }
    }
    array_deinit(&last_stacks);
}

static void keep_larger(struct call_gain *kept, uint32_t function, double gain)
{
    if (gain > kept->gain)
        *kept = (struct call_gain){function, gain};
}

static void find_largest(const struct calls *calls, struct function_calls *functions)
{
    for (uint32_t id = 0; id < calls->gains.count; id++) {
        struct call call;
        memcpy(&call, interner_text(&calls->ids, id).ptr, sizeof call);
        double gain = calls->gains.items[id];
        if (call.callee == NO_FUNCTION) {
            functions[call.caller].self_gain = gain;
        } else if (call.callee != call.caller) {
            keep_larger(&functions[call.caller].callee, call.callee, gain);
            keep_larger(&functions[call.callee].caller, call.caller, gain);
        }
    }
}

/* NULL if no stack that changed has that call. */
static double *gain_of(const struct calls *calls, struct call call)
{
    uint32_t id = interner_find(&calls->ids, bytes_of(&call));
    return id < calls->gains.count ? &calls->gains.items[id] : NULL;
}

/*
 * Sets a stack's gain against the losses of direct calls that skip some of its frames. No more can
 * have moved than the first of those frames gained from its caller, and each loss is used only
 * once.
 */
static void find_moves(struct calls *calls, struct stack stack, double gain,
                       struct function_calls *functions)
{
    for (size_t host = stack.depth; host-- > 0;) {
        double *entry = gain_of(calls, call_between(stack, host, host + 1));
        size_t last = host + 1 + DEEPEST_INLINING;
        for (size_t end = host + 2; end <= stack.depth && end <= last; end++) {
            if (!entry || *entry <= 0 || gain <= 0)
                break;
            double *direct = gain_of(calls, call_between(stack, host, end));
            if (!direct || *direct >= 0)
                continue;
            double moved = fmin(fmin(gain, *entry), -*direct);
            *direct += moved;
            *entry -= moved;
            gain -= moved;
            for (size_t i = host + 1; i < end; i++)
                functions[stack.names[i]].moved += moved;
        }
    }
}

struct function_calls *call_gains_find(const struct stacks *stacks, const double *gains)
{
    uint32_t count = interner_count(&stacks->names);
    struct function_calls *functions = memory_zeroed(count, sizeof *functions);
    for (uint32_t name = 0; name < count; name++)
        functions[name].caller.function = functions[name].callee.function = NO_FUNCTION;
    struct calls calls = {0};
    sum_calls(&calls, stacks, gains);
    find_largest(&calls, functions);
    for (uint32_t id = 0; id < stacks_count(stacks); id++)
        if (gains[id] > 0)
            find_moves(&calls, call_gains_own_frames(stacks, id), gains[id], functions);
    interner_deinit(&calls.ids);
    array_deinit(&calls.gains);
    return functions;
}
