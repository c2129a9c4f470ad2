#include "resolve/wait_totals.h"

#include "base/clock.h"
#include "resolve/blame.h"
#include "samples/sample.h"

/* A switch costs its thread a microsecond or more, and several times that with each stack taken. */
#define BRIEF_RUN_NS (40 * NS_PER_US)
#define BRIEF_RUN_WITH_WAKERS_NS (200 * NS_PER_US)
enum {
    MANY_SWITCHES_A_SECOND = 5000
};

static bool is_worth_telling(uint64_t part_ns, uint64_t whole_ns)
{
    return part_ns > whole_ns / 100;
}

static const char *explain(const struct wait_totals *totals, struct wait_report run,
                           enum unsampled_cause cause)
{
    if (cause == UNSAMPLED_LOSS)
        return run.is_of_some_cpus ? "threads moved to other CPUs, or records of switches were lost"
                                   : "records of switches were lost";
    if (cause == UNSAMPLED_RUN)
        return run.user_only ? "threads ran in the kernel, or for less than a period; use sudo, "
                               "or a higher -F"
                             : "threads ran for less than a period; use a higher -F";
    if (totals->reading_was_forbidden && !run.user_only)
        return "the kernel does not let us read some threads, so only waits that it sampled have "
               "stacks";
    if (totals->reading_was_forbidden)
        return "this user may not read the stacks of blocked threads (kernel.yama.ptrace_scope, "
               "or a program that is not dumpable); use sudo";
    return run.user_only ? "waits were over before they could be read; use sudo"
                         : "waits were too many to sample them all; use a higher -F";
}

void wait_totals_report(const struct wait_totals *totals, struct wait_report run,
                        const struct notices *notices)
{
    uint64_t all_ns = totals->counted_ns;
    if (run.is_of_some_cpus && totals->switches)
        notice(notices, "with -C, a thread that moves to another CPU counts as waiting until it "
                        "is back");
    if (is_worth_telling(totals->shared_ns, all_ns))
        notice(notices,
               "the stacks of %.1f%% of the time are estimates, as not every wait was %s; see "
               "WAITING in pflame(7)",
               percent_rounded_down(totals->shared_ns, all_ns), run.user_only ? "read" : "sampled");
    for (enum unsampled_cause cause = 0; cause < UNSAMPLED_CAUSES; cause++)
        if (is_worth_telling(totals->unsampled_ns[cause], all_ns))
            notice(notices, "%.1f%% of the time is " NAME_UNSAMPLED ": %s",
                   percent_rounded_down(totals->unsampled_ns[cause], all_ns),
                   explain(totals, run, cause));
    if (is_worth_telling(totals->no_waker_ns, totals->woken_ns))
        notice(
            notices,
            "%.1f%% of the time waited has no waker: the kernel drops a few, and more when they "
            "come too fast; then use a larger -m, or a smaller copy with --call-graph dwarf,SIZE",
            percent_rounded_down(totals->no_waker_ns, totals->woken_ns));
}

void wait_totals_add_cost(struct buffer *out, const struct wait_totals *totals,
                          struct wait_report run)
{
    double rate = (double)totals->switches / clock_seconds(run.duration_ns + 1);
    if (totals->switches < MANY_SWITCHES_A_SECOND || rate < MANY_SWITCHES_A_SECOND)
        return;
    uint64_t run_ns = totals->running_ns / totals->switches;
    if (run_ns < (run.has_wakers ? BRIEF_RUN_WITH_WAKERS_NS : BRIEF_RUN_NS))
        buffer_printf(out,
                      "; the cost was high, as threads switched %.0f times a second, after %.1f us "
                      "of running on average",
                      rate, (double)run_ns / NS_PER_US);
}
