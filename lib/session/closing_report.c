#include "session/closing_report.h"

#include "base/clock.h"
#include "base/text.h"
#include "resolve/quality.h"
#include "session/heap_report.h"

#include <inttypes.h>
#include <math.h>
#include <sys/param.h>

enum {
    FEWEST_EXPECTED_SAMPLES = 50,
    REPORTED_MISSING_PERCENT = 10,
    /* The kernel tells user from kernel time by where its ticks fall, and may tick this seldom. */
    SLOWEST_TICK_HZ = 100,
    STANDARD_ERRORS = 4
};

/* Of the target's CPU time; negative if unknown. */
static double kernel_share(const struct run *run, const struct recording_outcome *outcome)
{
    struct cpu_times before = outcome->times_before;
    struct cpu_times after = outcome->times_after;
    if (run->target.starts_at_exec && !run->child.pid && !run->is_in_phases) {
        before = (struct cpu_times){0};
        after = run->child.times;
    }
    if (after.user_ns + after.kernel_ns <= before.user_ns + before.kernel_ns)
        return -1;
    double kernel = (double)(after.kernel_ns - before.kernel_ns);
    return kernel / (kernel + (double)(after.user_ns - before.user_ns));
}

static void add_unseen_share(struct buffer *out, const struct run *run,
                             const struct recording_outcome *outcome)
{
    double share = kernel_share(run, outcome);
    buffer_add_text(out, "; user space only");
    if (share >= 0)
        buffer_printf(out, ", so the %.0f%% of CPU time spent in the kernel is unseen",
                      100 * share);
}

/*
 * How far the kernel's figure for user time may be off, if `user` of `all` seconds is the truth.
 * Each reading of it between phases is rounded to a tick too.
 */
static double error_of_user_time(double user, double all, unsigned readings)
{
    double share = MIN(user / all, 1);
    return STANDARD_ERRORS * sqrt(share * (1 - share) * all / SLOWEST_TICK_HZ) +
           (double)readings / SLOWEST_TICK_HZ;
}

/* The kernel takes our events from a setuid program, so only its parent's wait tells its time. */
static double time_of_command(const struct run *run)
{
    bool is_known = run->target.starts_at_exec && !run->delay_ns && !run->is_in_phases &&
                    !run->sent_signal && !run->target.cpus.count;
    return is_known ? clock_seconds(run->child.times.user_ns + run->child.times.kernel_ns) : 0;
}

static void report_unsampled_time(const struct recording_request *request, const struct run *run,
                                  const struct recording_outcome *outcome)
{
    const struct event *event = request->events.events.items[0];
    if (!event_is_clock(event) || event->attr.exclude_user)
        return;
    double period = clock_seconds(event_clock_period_ns(event));
    double sampled = (double)(outcome->totals.samples + outcome->totals.lost) * period;
    double followed = clock_seconds(outcome->losses.cpu_time_ns);
    bool has_escaped = time_of_command(run) > 2 * followed;
    double all = has_escaped ? time_of_command(run) : followed;
    double unseen_share = event->attr.exclude_kernel ? kernel_share(run, outcome) : 0;
    double used = all * (1 - unseen_share);
    if (unseen_share < 0 || used < FEWEST_EXPECTED_SAMPLES * period ||
        100 * (used - sampled) < REPORTED_MISSING_PERCENT * used ||
        (event->attr.exclude_kernel &&
         used - sampled < error_of_user_time(sampled, all, outcome->switches)))
        return;
    const char *remedy = "for threads and processes briefer than a period use a higher -F, or -a";
    if (has_escaped)
        remedy = "a setuid program is sampled only under sudo";
    else if (outcome->losses.lacks_privilege_for_brief_tasks)
        remedy = "for threads and processes briefer than a period use sudo, or a higher -F";
    notice(request->notices, "only %.2f s of the %s's %.2f s of CPU time was sampled; %s", sampled,
           run->target.starts_at_exec ? "command" : "target", used, remedy);
}

/* The option that makes fewer samples, or NULL if every occurrence has to be taken. */
static const char *lower_rate(const struct recording_request *request)
{
    array_each (event, &request->events.events)
        if ((*event)->attr.freq && !request->wall)
            return (*event)->own_period ? "a lower freq=" : "a lower -F";
    const struct event *first = request->events.events.items[0];
    if (first->starts_wait || request->traces_calls)
        return NULL;
    return first->own_period ? "a larger period=" : "a larger -c";
}

static void add_remedy(struct buffer *out, const char *remedy)
{
    if (remedy)
        buffer_printf(out, "%s%s", out->len ? ", or " : "; use ", remedy);
}

static void report_overflow(const struct recording_request *request, const struct losses *losses)
{
    SCOPED_BUFFER(remedies);
    if (!losses->sink_was_behind && losses->rings_could_be_larger)
        add_remedy(&remedies, "a larger -m");
    add_remedy(&remedies, lower_rate(request));
    if (request->plan.stacks == STACKS_CFI)
        add_remedy(&remedies, "a smaller copy with --call-graph dwarf,SIZE");
    if (!losses->sink_was_behind && !losses->rings_could_be_larger)
        add_remedy(&remedies, "sudo, as this user may lock no larger rings");
    notice(request->notices, "%" PRIu64 " sample%s came faster than they could be %s%s",
           losses->overflowed, text_plural(losses->overflowed),
           losses->sink_was_behind ? "unwound" : "taken from the rings", buffer_cstr(&remedies));
}

static void report_losses(const struct recording_request *request, const struct losses *losses)
{
    if (losses->overflowed)
        report_overflow(request, losses);
    if (losses->not_taken)
        notice(request->notices,
               "the kernel missed %" PRIu64 " sample%s: its timer came late, as when a host "
               "pauses its virtual machine, or the hardware dropped them",
               losses->not_taken, text_plural(losses->not_taken));
    if (losses->task_records)
        notice(request->notices,
               "%" PRIu64 " records of forks, execs and mappings were lost; running processes were "
               "read again from /proc, and frames that it could not confirm are unknown",
               losses->task_records);
}

void closing_report(const struct recording_request *request, const struct run *run,
                    const struct recording_outcome *outcome)
{
    if (outcome->is_full)
        notice(request->notices, "stopped, as %s has reached --max-size", request->output);
    report_unsampled_time(request, run, outcome);
    report_losses(request, &outcome->losses);
    struct wait_report waits = {outcome->totals.duration_ns, outcome->user_only, request->wakers,
                                run->target.cpus.count > 0};
    wait_totals_report(&outcome->waits, waits, request->notices);
    if (outcome->heap)
        heap_report(request, run, outcome);
    SCOPED_BUFFER(line);
    quality_add_summary(&line, &outcome->totals);
    if (outcome->user_only && request->events.events.items[0]->starts_wait)
        buffer_add_text(&line, "; user space only");
    else if (outcome->user_only)
        add_unseen_share(&line, run, outcome);
    wait_totals_add_cost(&line, &outcome->waits, waits);
    notice(request->notices, "%s", buffer_cstr(&line));
}
