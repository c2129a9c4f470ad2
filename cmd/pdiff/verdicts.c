#include "pdiff/verdicts.h"

#include "gate/wording.h"

static void tell_unknown_samples(const struct comparison *comparison, struct cli_words operands)
{
    for (enum side side = 0; side < SIDES; side++)
        if (comparison_samples(comparison, side) <= 0)
            notice(&cli_notices,
                   "%s: its number of samples is unknown, so noise is not allowed for and the "
                   "threshold alone decides; keep pcollapse's first line, or fold with --count",
                   operands.items[side]);
}

void verdicts_tell_shares(const struct comparison *comparison, const growths *found,
                          struct cli_words operands)
{
    tell_unknown_samples(comparison, operands);
    array_each (growth, found) {
        SCOPED_BUFFER(noise);
        if (growth->noise > 0)
            buffer_printf(&noise, ", noise %.2f", growth->noise);
        cli_message("grew from %.2f%% to %.2f%% (%s, +%.2f points%s): %.*s",
                    growth->shares[SIDE_OLD], growth->shares[SIDE_NEW],
                    growth->is_self ? "self" : "total",
                    growth->shares[SIDE_NEW] - growth->shares[SIDE_OLD], buffer_cstr(&noise),
                    STR_ARG(growth->function));
    }
}

/* One may have had the privilege to sample the kernel, and the other not. */
static void tell_unlike_modifiers(const struct comparison *comparison)
{
    const struct comparison_run *first = &comparison->runs.items[0];
    array_each (run, &comparison->runs) {
        const char *expected = first->summary.measure.event, *event = run->summary.measure.event;
        if (expected && event && strcmp(expected, event) != 0) {
            notice(&cli_notices,
                   "%s measures %s, but %s measures %s, so their totals may differ for that "
                   "alone; record all runs with the same event and privilege",
                   first->name, expected, run->name, event);
            return;
        }
    }
}

static void tell_limits(const struct comparison *comparison, const struct slowdown *slowdown,
                        struct cli_words operands)
{
    tell_unlike_modifiers(comparison);
    if (comparison->runs.count == SIDES) {
        if (comparison_samples(comparison, SIDE_OLD) + comparison_samples(comparison, SIDE_NEW) <=
            0)
            tell_unknown_samples(comparison, operands);
        notice(&cli_notices, "one run a side is too few to tell how much runs differ, so that is "
                             "not allowed for; give folders of about five runs each");
    }
    for (enum side side = 0; side < SIDES; side++) {
        const struct comparison_run *outlier = slowdown->outliers[side];
        if (!outlier)
            continue;
        SCOPED_BUFFER(total);
        wording_add_weight(&total, comparison, weight_value(outlier->summary.total));
        notice(&cli_notices,
               "%s: left out of the verdict, as its total of %s is far from the others",
               outlier->name, buffer_cstr(&total));
    }
}

static void tell_function(const struct comparison *comparison, const struct slowdown *slowdown,
                          const struct change *change, const char *opening)
{
    SCOPED_BUFFER(text);
    wording_add_change(&text, comparison, slowdown, change);
    cli_message("%s%s: %.*s%s%.*s", opening, buffer_cstr(&text), STR_ARG(change->function),
                change->caller.len ? ", called from " : "", STR_ARG(change->caller));
}

void verdicts_tell_slowdown(const struct comparison *comparison, const struct slowdown *slowdown,
                            struct cli_words operands)
{
    tell_limits(comparison, slowdown, operands);
    SCOPED_BUFFER(text);
    wording_add_verdict(&text, comparison, slowdown);
    if (slowdown->verdict != VERDICT_NOT_SLOWER || !cli_is_quiet())
        cli_message("%s", buffer_cstr(&text));
    array_each (cause, &slowdown->causes)
        tell_function(comparison, slowdown, cause, "");
    if (slowdown->verdict != VERDICT_CANNOT_TELL)
        return;
    if (slowdown->doubt.change.function.len)
        tell_function(comparison, slowdown, &slowdown->doubt.change, "perhaps ");
    text.len = 0;
    wording_add_advice(&text, slowdown);
    cli_message("%s", buffer_cstr(&text));
}
