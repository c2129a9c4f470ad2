#include "profile/comparison.h"

#include "profile/wakers.h"

#include <math.h>

/* Thousands of functions are tested at once, so two deviations would raise false alarms daily. */
#define NOISE_DEVIATIONS 3.0

static uint32_t intern_without_hex(void *names, struct str name)
{
    SCOPED_BUFFER(stripped);
    for (const char *found; (found = str_find(name, STR("0x")));) {
        const char *digits = found + strlen("0x");
        const char *end = digits;
        while (end < str_end(name) && char_is_one_of(*end, "0123456789abcdefABCDEF"))
            end++;
        buffer_add_str(&stripped, str_between(name.ptr, digits));
        buffer_add_text(&stripped, end > digits ? "..." : "");
        name = str_between(end, str_end(name));
    }
    buffer_add_str(&stripped, name);
    return intern(names, buffer_str(&stripped));
}

static struct stack strip_hex(struct comparison *comparison, struct stack stack)
{
    const uint32_t *ids =
        name_ids_update(&comparison->unstripped, intern_without_hex, &comparison->stacks.names);
    uint32_t *names = array_reserve(&comparison->stripped, stack.depth);
    for (size_t i = 0; i < stack.depth; i++)
        names[i] = ids[stack.names[i]];
    return (struct stack){names, stack.depth};
}

static void take_stack(void *context, const struct weighted_stack *weighted)
{
    struct comparison *comparison = context;
    struct stack stack =
        comparison->strip_hex ? strip_hex(comparison, weighted->stack) : weighted->stack;
    uint32_t id = stacks_add(&comparison->stacks, stack, 0);
    array_extend_zeroed(&comparison->weights, (size_t)id + 1);
    comparison->weights.items[id].of[comparison->reading] += weighted->weight;
}

struct stack_sink comparison_sink(struct comparison *comparison, enum side side)
{
    comparison->reading = side;
    struct interner *names =
        comparison->strip_hex ? &comparison->unstripped.names : &comparison->stacks.names;
    return (struct stack_sink){names, take_stack, comparison};
}

weight_t comparison_scale_to_new(const struct comparison *comparison, weight_t old)
{
    const struct profile_summary *sides = comparison->summaries;
    weight_t product;
    if (!sides[SIDE_OLD].total)
        return old;
    bool whole = !sides[SIDE_OLD].has_fractions && !sides[SIDE_NEW].has_fractions;
    if (whole &&
        !__builtin_mul_overflow(old / WEIGHT_ONE, sides[SIDE_NEW].total / WEIGHT_ONE, &product))
        return product / (sides[SIDE_OLD].total / WEIGHT_ONE) * WEIGHT_ONE;
    return weight_scale(old,
                        (long double)sides[SIDE_NEW].total / (long double)sides[SIDE_OLD].total);
}

void comparison_deinit(struct comparison *comparison)
{
    for (size_t side = 0; side < SIDES; side++)
        measure_deinit(&comparison->summaries[side].measure);
    name_ids_deinit(&comparison->unstripped);
    array_deinit(&comparison->stripped);
    stacks_deinit(&comparison->stacks);
    array_deinit(&comparison->weights);
}

double comparison_samples(const struct comparison *comparison, enum side side)
{
    const struct profile_summary *summary = &comparison->summaries[side];
    if (measure_is_known(&summary->measure))
        return summary->measure.period > 0 ? weight_value(summary->total) / summary->measure.period
                                           : 0;
    return summary->has_fractions || profile_weights_are_periods(summary)
               ? 0
               : weight_value(summary->total);
}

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
        growth->shares[side] = weight_share(weights.of[side], comparison->summaries[side].total);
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

void comparison_find_growth(const struct comparison *comparison, double points, growths *found)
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
