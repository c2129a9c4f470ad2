#include "gate/slowdown.h"

#include "gate/causes.h"

/* Advice aims below the limit, as the next runs will not be just like these. */
#define ADVICE_MARGIN 0.8

static struct str name_of(const struct evidence *evidence, uint32_t function)
{
    return function == NO_FUNCTION ? STR("")
                                   : interner_text(&evidence->comparison->stacks.names, function);
}

static const struct run_weights *weights_of(const struct evidence *evidence, uint32_t function)
{
    return function == NO_FUNCTION ? &evidence->total : &evidence->functions[function];
}

static double noise_at(const struct evidence *evidence, const struct run_weights *weights,
                       double chance)
{
    return noise_level(noise_of(weights, evidence->periods, chance));
}

/* NO_FUNCTION stands for the total. */
static struct change change_of(const struct evidence *evidence, uint32_t function, double chance)
{
    const struct run_weights *weights = weights_of(evidence, function);
    uint32_t caller =
        function == NO_FUNCTION ? function : evidence->calls[function].caller.function;
    return (struct change){name_of(evidence, function),
                           name_of(evidence, caller),
                           {weights->of[SIDE_OLD].mean, weights->of[SIDE_NEW].mean},
                           noise_at(evidence, weights, chance)};
}

/* Work that goes to another thread of a pool, such as "worker2", has not grown. */
static bool is_numbered_thread(const struct evidence *evidence, uint32_t function)
{
    struct str name = name_of(evidence, function);
    const struct function_calls *calls = &evidence->calls[function];
    return calls->caller.function == NO_FUNCTION && calls->callee.function != NO_FUNCTION &&
           name.len && char_is_digit(name.ptr[name.len - 1]);
}

static bool is_over_limit(const struct evidence *evidence, uint32_t function)
{
    return evidence_true_gain(evidence, function) > evidence->limit &&
           !is_numbered_thread(evidence, function);
}

/* How the functions fared, each against the noise that their number calls for. */
struct tests {
    double chance; /* for each one */
    /*
     * By name id: over the limit, and over the noise of a single test. That is enough to name a
     * function, once it is settled that the job is slower.
     */
    bool *stands_out;
    bool any_grew;
    uint32_t suspect; /* one that is over the limit, but within noise; or NO_FUNCTION */
};

/*
 * Bonferroni's correction. Only a function that weighs more than the limit can fail, and the
 * functions of a chain of calls, which weigh the same in every run, are one test.
 */
static struct tests test_functions(const struct evidence *evidence)
{
    struct interner distinct = {0};
    uint32_t *test_ids = memory_zeroed(evidence->function_count, sizeof *test_ids);
    for (uint32_t function = 0; function < evidence->function_count; function++) {
        const struct run_weights *weights = &evidence->functions[function];
        if (fmax(weights->of[SIDE_OLD].mean, weights->of[SIDE_NEW].mean) > evidence->limit)
            test_ids[function] =
                intern(&distinct, (struct str){(const char *)weights, sizeof *weights});
    }
    struct tests tests = {FALSE_ALARM_CHANCE / fmax(1, interner_count(&distinct)),
                          memory_zeroed(evidence->function_count, sizeof *tests.stands_out),
                          .suspect = NO_FUNCTION};
    struct levels {
        bool is_known;
        double alone, among_all;
    } *noises = memory_zeroed(interner_count(&distinct), sizeof *noises);
    double least_noise = INFINITY;
    for (uint32_t function = 0; function < evidence->function_count; function++) {
        if (!is_over_limit(evidence, function))
            continue;
        const struct run_weights *weights = &evidence->functions[function];
        struct levels *noise = &noises[test_ids[function]];
        if (!noise->is_known)
            *noise = (struct levels){true, noise_at(evidence, weights, FALSE_ALARM_CHANCE),
                                     noise_at(evidence, weights, tests.chance)};
        double gain = evidence_true_gain(evidence, function);
        tests.stands_out[function] = gain > noise->alone;
        if (gain > noise->among_all) {
            tests.any_grew = true;
        } else if (noise->among_all <= least_noise) {
            tests.suspect = function;
            least_noise = noise->among_all;
        }
    }
    free(noises);
    free(test_ids);
    interner_deinit(&distinct);
    return tests;
}

static int by_gain(const void *left, const void *right)
{
    const struct change *a = left, *b = right;
    int order = THREE_WAY(change_gain(b), change_gain(a));
    return order ? order : str_compare(a->function, b->function);
}

static void name_causes(struct slowdown *slowdown, const struct evidence *evidence,
                        bool *stands_out)
{
    struct causes causes = {0};
    causes_find(&causes, evidence, stands_out, slowdown->total_grew);
    array_each (function, &causes.functions)
        array_push(&slowdown->causes, change_of(evidence, *function, FALSE_ALARM_CHANCE));
    array_sort(&slowdown->causes, by_gain);
    slowdown->is_even = causes.is_even;
    array_deinit(&causes.functions);
}

static struct doubt doubt_of(const struct evidence *evidence, uint32_t function, double chance)
{
    const struct run_weights *weights = weights_of(evidence, function);
    struct noise noise = noise_of(weights, evidence->periods, chance);
    double level = ADVICE_MARGIN * evidence->limit;
    bool is_too_short = noise.of_spread <= evidence->limit;
    return (struct doubt){change_of(evidence, function, chance),
                          noise_runs_needed(weights, evidence->periods, chance, level),
                          is_too_short ? ceil(pow(noise.of_sampling / level, 2)) : 0};
}

static void judge(struct slowdown *slowdown, const struct evidence *evidence)
{
    struct change total = slowdown->total = change_of(evidence, NO_FUNCTION, FALSE_ALARM_CHANCE);
    slowdown->total_grew = change_gain(&total) > fmax(evidence->limit, total.noise);
    struct tests tests = test_functions(evidence);
    bool is_total_in_doubt = fmin(total.noise, change_gain(&total) + total.noise) > evidence->limit;
    if (slowdown->total_grew || tests.any_grew) {
        slowdown->verdict = VERDICT_SLOWER;
        name_causes(slowdown, evidence, tests.stands_out);
    } else if (slowdown->percent > 0 && (is_total_in_doubt || tests.suspect != NO_FUNCTION)) {
        slowdown->verdict = VERDICT_CANNOT_TELL;
        slowdown->doubt = is_total_in_doubt ? doubt_of(evidence, NO_FUNCTION, FALSE_ALARM_CHANCE)
                                            : doubt_of(evidence, tests.suspect, tests.chance);
    }
    free(tests.stands_out);
}

static bool is_counted(const struct comparison_run *run)
{
    return strcmp(profile_unit(&run->summary), UNIT_SAMPLES) == 0;
}

/* With no heading the unit is a guess, which is trusted if the totals bear it out. */
static bool check_units(const struct comparison *comparison, struct error *error)
{
    const unsigned least_period = 100;
    const struct comparison_run *first = &comparison->runs.items[0];
    array_each (run, &comparison->runs) {
        const struct comparison_run *counted = is_counted(run) ? run : first;
        const struct comparison_run *other = counted == run ? first : run;
        if (is_counted(run) != is_counted(first) &&
            other->summary.total / least_period > counted->summary.total)
            return fail(error,
                        "%s seems to count samples, but %s to sum their periods; fold all runs "
                        "with the same options",
                        counted->name, other->name);
    }
    return true;
}

bool slowdown_find(struct slowdown *slowdown, const struct comparison *comparison, double percent,
                   struct error *error)
{
    *slowdown = (struct slowdown){.percent = percent};
    if (!check_units(comparison, error))
        return false;
    struct evidence evidence;
    evidence_init(&evidence, comparison, percent);
    memcpy(slowdown->outliers, evidence.outliers, sizeof slowdown->outliers);
    bool has_base = evidence.total.of[SIDE_OLD].mean > 0;
    if (has_base)
        judge(slowdown, &evidence);
    evidence_deinit(&evidence);
    return has_base || fail(error, "%s: the old total is 0, so no growth is a percentage of it",
                            comparison->runs.items[0].name);
}

void slowdown_deinit(struct slowdown *slowdown)
{
    array_deinit(&slowdown->causes);
}
