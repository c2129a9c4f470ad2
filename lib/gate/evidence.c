#include "gate/evidence.h"

/* How often a run of a side that has no outlier may be taken for one. */
#define OUTLIER_CHANCE 0.05
/* Nor is a run one if it is within this many standard deviations of sampling. */
#define OUTLIER_DEVIATIONS 3
#define FEWEST_RUNS_WITH_OUTLIER 4

static bool is_kept(const struct evidence *evidence, const struct comparison_run *run)
{
    return run != evidence->outliers[run->side];
}

static struct series totals_without(const struct comparison *comparison, enum side side,
                                    const struct comparison_run *left_out)
{
    struct series totals = {0};
    array_each (run, &comparison->runs)
        if (run->side == side && run != left_out)
            series_add(&totals, weight_value(run->summary.total));
    return totals;
}

/* Grubbs's test. One disturbed run would widen the spread until no slowdown could be seen. */
static const struct comparison_run *find_outlier(const struct evidence *evidence, enum side side,
                                                 double percent)
{
    const struct comparison *comparison = evidence->comparison;
    struct series all = totals_without(comparison, side, NULL);
    const struct comparison_run *farthest = NULL;
    double most = 0;
    array_each (run, &comparison->runs) {
        double distance = fabs(weight_value(run->summary.total) - all.mean);
        if (run->side == side && distance > most) {
            farthest = run;
            most = distance;
        }
    }
    if (!farthest || all.count < FEWEST_RUNS_WITH_OUTLIER)
        return NULL;

    struct series others = totals_without(comparison, side, farthest);
    double count = (double)all.count;
    double of_sampling = others.mean * evidence->periods[side];
    double variance = series_variance(&others) * count / (count - 1);
    double by_chance =
        noise_student_quantile(OUTLIER_CHANCE / (2 * count), count - 2) * sqrt(variance);
    by_chance = fmax(by_chance, OUTLIER_DEVIATIONS * sqrt(of_sampling));
    double distance = fabs(weight_value(farthest->summary.total) - others.mean);
    return distance > fmax(by_chance, others.mean * percent / 100) ? farthest : NULL;
}

/* With `is_chosen` NULL, every function of a stack gets its weight. */
static struct run_weights *weigh(const struct evidence *evidence, const bool *is_chosen)
{
    const struct comparison *comparison = evidence->comparison;
    struct run_weights *functions = memory_zeroed(evidence->function_count, sizeof *functions);
    struct sum {
        double weight;
        const struct run_stack *last; /* so that recursion counts once */
    } *sums = memory_zeroed(evidence->function_count, sizeof *sums);
    array_each (run, &comparison->runs) {
        if (!is_kept(evidence, run))
            continue;
        array_each (entry, &run->stacks) {
            struct stack stack = call_gains_own_frames(&comparison->stacks, entry->id);
            double weight = weight_value(entry->weight);
            for (size_t i = stack.depth; i-- > 0;) {
                struct sum *sum = &sums[stack.names[i]];
                if (sum->last == entry || (is_chosen && !is_chosen[stack.names[i]]))
                    continue;
                *sum = (struct sum){sum->weight + weight, entry};
                if (is_chosen)
                    break;
            }
        }
        for (uint32_t name = 0; name < evidence->function_count; name++) {
            series_add(&functions[name].of[run->side], sums[name].weight);
            sums[name].weight = 0;
        }
    }
    free(sums);
    return functions;
}

struct run_weights *evidence_weigh_innermost(const struct evidence *evidence, const bool *is_chosen)
{
    return weigh(evidence, is_chosen);
}

static struct function_calls *weigh_calls(const struct evidence *evidence)
{
    const struct comparison *comparison = evidence->comparison;
    double *gains = memory_zeroed(stacks_count(&comparison->stacks), sizeof *gains);
    array_each (run, &comparison->runs) {
        if (!is_kept(evidence, run))
            continue;
        double factor =
            (run->side == SIDE_NEW ? 1 : -1) / (double)evidence->total.of[run->side].count;
        array_each (entry, &run->stacks)
            gains[entry->id] += factor * weight_value(entry->weight);
    }
    struct function_calls *calls = call_gains_find(&comparison->stacks, gains);
    free(gains);
    return calls;
}

void evidence_init(struct evidence *evidence, const struct comparison *comparison, double percent)
{
    *evidence =
        (struct evidence){comparison, .function_count = interner_count(&comparison->stacks.names)};
    for (enum side side = 0; side < SIDES; side++) {
        double samples = comparison_samples(comparison, side);
        double weight =
            weight_value(comparison->totals.of[side]) * (double)comparison->run_counts[side];
        evidence->periods[side] = samples > 0 ? weight / samples : 0;
        evidence->outliers[side] = find_outlier(evidence, side, percent);
        evidence->total.of[side] = totals_without(comparison, side, evidence->outliers[side]);
    }
    /* A gain of exactly the limit passes, however it was rounded. */
    const double rounding = 1e-9;
    evidence->limit = evidence->total.of[SIDE_OLD].mean * (percent + rounding) / 100;
    evidence->functions = weigh(evidence, NULL);
    evidence->calls = weigh_calls(evidence);
}

void evidence_deinit(struct evidence *evidence)
{
    free(evidence->functions);
    free(evidence->calls);
}
