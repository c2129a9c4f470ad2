#include "gate/share_growth.h"

#include "profile/wakers.h"

#include <math.h>

/* Thousands of functions are tested at once, so two deviations would raise false alarms daily. */
#define NOISE_DEVIATIONS 3.0

struct function_weights {
    struct weight_pair total, self;
    uint32_t last_stack; /* plus one, so that recursion counts once */
};

static struct function_weights *weigh_functions(const struct comparison *comparison)
{
    const struct stacks *stacks = &comparison->stacks;
    struct function_weights *functions =
        memory_zeroed(interner_count(&stacks->names), sizeof *functions);
    for (uint32_t id = 0; id < stacks_count(stacks); id++) {
        struct stack stack = stacks_get(stacks, id);
        size_t own = wakers_own_depth(&stacks->names, stack);
        for (size_t i = 0; i < stack.depth; i++) {
            struct function_weights *function = &functions[stack.names[i]];
            if (i == own)
                continue; /* the separator is no function */
            for (size_t side = 0; side < SIDES; side++) {
                weight_t weight = comparison->weights.items[id].of[side];
                function->total.of[side] += function->last_stack == id + 1 ? 0 : weight;
                function->self.of[side] += i + 1 == own ? weight : 0;
            }
            function->last_stack = id + 1;
        }
    }
    return functions;
}

/* The pooled two-proportion test. */
static bool has_grown(const struct comparison *comparison, struct weight_pair weights,
                      double points, struct growth *growth)
{
    double samples[SIDES];
    for (enum side side = 0; side < SIDES; side++) {
        growth->shares[side] = weight_share(weights.of[side], comparison->totals.of[side]);
        samples[side] = comparison_samples(comparison, side);
    }
    growth->noise = 0;
    if (samples[SIDE_OLD] > 0 && samples[SIDE_NEW] > 0) {
        double pooled = (growth->shares[SIDE_OLD] * samples[SIDE_OLD] +
                         growth->shares[SIDE_NEW] * samples[SIDE_NEW]) /
                        (samples[SIDE_OLD] + samples[SIDE_NEW]);
        growth->noise = NOISE_DEVIATIONS * sqrt(fmax(0, pooled * (100 - pooled)) *
                                                (1 / samples[SIDE_OLD] + 1 / samples[SIDE_NEW]));
    }
    const double rounding = 1e-9;
    return growth->shares[SIDE_NEW] - growth->shares[SIDE_OLD] >
           fmax(points, growth->noise) + rounding;
}

static int by_gain(const void *left, const void *right)
{
    const struct growth *a = left;
    const struct growth *b = right;
    int order = THREE_WAY(b->shares[SIDE_NEW] - b->shares[SIDE_OLD],
                          a->shares[SIDE_NEW] - a->shares[SIDE_OLD]);
    return order ? order : str_compare(a->function, b->function);
}

void share_growth_find(const struct comparison *comparison, double points, growths *found)
{
    struct function_weights *functions = weigh_functions(comparison);
    for (uint32_t name = 0; name < interner_count(&comparison->stacks.names); name++) {
        struct growth growth = {.function = interner_text(&comparison->stacks.names, name)};
        growth.is_self = !has_grown(comparison, functions[name].total, points, &growth);
        if (!growth.is_self || has_grown(comparison, functions[name].self, points, &growth))
            array_push(found, growth);
    }
    free(functions);
    array_sort(found, by_gain);
}
