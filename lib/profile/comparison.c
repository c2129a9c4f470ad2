#include "profile/comparison.h"

#include "profile/name_matching.h"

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
    uint32_t *names = array_reserve(&comparison->in_hand, stack.depth);
    for (size_t i = 0; i < stack.depth; i++)
        names[i] = ids[stack.names[i]];
    return (struct stack){names, stack.depth};
}

static void take_stack(void *context, const struct weighted_stack *weighted)
{
    struct comparison *comparison = context;
    struct comparison_run *run = &array_last(&comparison->runs);
    struct stack stack =
        comparison->strip_hex ? strip_hex(comparison, weighted->stack) : weighted->stack;
    uint32_t id = stacks_add(&comparison->stacks, stack, 0);
    /* Ordered text repeats its stacks, and memory must not grow with its length. */
    array_extend_zeroed(&comparison->latest_places, (size_t)id + 1);
    size_t *place = &comparison->latest_places.items[id];
    if (*place >= run->stacks.count || run->stacks.items[*place].id != id) {
        *place = run->stacks.count;
        array_push(&run->stacks, (struct run_stack){.id = id});
    }
    run->stacks.items[*place].weight += weighted->weight;
}

struct stack_sink comparison_begin_run(struct comparison *comparison, enum side side,
                                       const char *name)
{
    array_push(&comparison->runs, (struct comparison_run){side, memory_strdup(name)});
    comparison->run_counts[side]++;
    struct interner *names =
        comparison->strip_hex ? &comparison->unstripped.names : &comparison->stacks.names;
    return (struct stack_sink){names, take_stack, comparison};
}

bool comparison_end_run(struct comparison *comparison, struct profile_summary *summary,
                        struct error *error)
{
    struct comparison_run *run = &array_last(&comparison->runs);
    run->summary = *summary;
    *summary = (struct profile_summary){0};
    if (!measure_check_alike(&comparison->measure, &run->summary.measure, run->name, error))
        return false;
    measure_merge(&comparison->measure, &run->summary.measure);
    comparison->has_fractions |= run->summary.has_fractions;
    return true;
}

/* A mean is rounded to a nanosecond or a byte, or to a thousandth of a whole count. */
static weight_t step_of_means(const struct comparison *comparison)
{
    if (comparison->has_fractions)
        return 1;
    bool is_fine = measure_is_time(&comparison->measure) || measure_is_size(&comparison->measure);
    return is_fine ? WEIGHT_ONE : WEIGHT_ONE / 1000;
}

static void find_means(struct comparison *comparison, weight_t step)
{
    comparison->weights.count = 0;
    comparison->totals = (struct weight_pair){0};
    array_extend_zeroed(&comparison->weights, stacks_count(&comparison->stacks));
    array_each (run, &comparison->runs)
        array_each (stack, &run->stacks)
            comparison->weights.items[stack->id].of[run->side] +=
                stack->weight / comparison->run_counts[run->side];
    array_each (pair, &comparison->weights) {
        for (enum side side = 0; side < SIDES; side++) {
            if (comparison->run_counts[side] > 1)
                pair->of[side] = weight_round(pair->of[side], step);
            comparison->totals.of[side] += pair->of[side];
        }
    }
}

static uint32_t add_renamed(struct comparison *comparison, struct stacks *into,
                            const struct matched_name *matches, enum side side, uint32_t id)
{
    struct stack stack = stacks_get(&comparison->stacks, id);
    uint32_t *names = array_reserve(&comparison->in_hand, stack.depth);
    size_t depth = 0;
    for (size_t i = 0; i < stack.depth; i++) {
        const struct matched_name *match = &matches[stack.names[i]];
        /* "knead;knead.part.0" is one call of knead. */
        if (!(match->is_piece && depth && names[depth - 1] == match->names[side] &&
              stack.names[i - 1] != stack.names[i]))
            names[depth++] = match->names[side];
    }
    return stacks_add(into, (struct stack){names, depth}, 0);
}

void comparison_finish(struct comparison *comparison)
{
    weight_t step = step_of_means(comparison);
    find_means(comparison, step);
    struct stacks renamed = {0};
    struct matched_name *matches = name_matching_find(comparison, &renamed.names);
    if (matches) {
        array_each (run, &comparison->runs)
            array_each (stack, &run->stacks)
                stack->id = add_renamed(comparison, &renamed, matches, run->side, stack->id);
        struct stacks as_read = comparison->stacks;
        comparison->stacks = renamed;
        renamed = as_read;
        find_means(comparison, step);
    }
    free(matches);
    stacks_deinit(&renamed);
    array_each (pair, &comparison->weights)
        comparison->has_fractions |=
            pair->of[SIDE_OLD] % WEIGHT_ONE || pair->of[SIDE_NEW] % WEIGHT_ONE;
}

void comparison_deinit(struct comparison *comparison)
{
    array_each (run, &comparison->runs) {
        free(run->name);
        measure_deinit(&run->summary.measure);
        array_deinit(&run->stacks);
    }
    array_deinit(&comparison->runs);
    measure_deinit(&comparison->measure);
    stacks_deinit(&comparison->stacks);
    array_deinit(&comparison->weights);
    name_ids_deinit(&comparison->unstripped);
    array_deinit(&comparison->in_hand);
    array_deinit(&comparison->latest_places);
}

weight_t comparison_scale_to_new(const struct comparison *comparison, weight_t old)
{
    const weight_t *totals = comparison->totals.of;
    weight_t product;
    if (!totals[SIDE_OLD])
        return old;
    if (!comparison->has_fractions &&
        !__builtin_mul_overflow(old / WEIGHT_ONE, totals[SIDE_NEW] / WEIGHT_ONE, &product))
        return product / (totals[SIDE_OLD] / WEIGHT_ONE) * WEIGHT_ONE;
    return weight_scale(old, (long double)totals[SIDE_NEW] / (long double)totals[SIDE_OLD]);
}

/* 0 if unknown. */
static double mean_period(const struct profile_summary *summary)
{
    if (measure_is_known(&summary->measure))
        return summary->measure.period;
    return summary->has_fractions || profile_weights_are_periods(summary) ? 0 : 1;
}

double comparison_samples(const struct comparison *comparison, enum side side)
{
    double samples = 0;
    array_each (run, &comparison->runs) {
        if (run->side != side)
            continue;
        double period = mean_period(&run->summary);
        if (period <= 0)
            return 0;
        samples += weight_value(run->summary.total) / period;
    }
    return samples;
}
