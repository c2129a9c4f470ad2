#include "session/closing_report.h"

#include "base/clock.h"
#include "base/text.h"
#include "resolve/quality.h"

#include <inttypes.h>

enum {
    FEWEST_EXPECTED_SAMPLES = 50
};

static void add_unseen_share(struct buffer *out, const struct run *run,
                             const struct recording_outcome *outcome)
{
    struct cpu_times before = outcome->times_before;
    struct cpu_times after = outcome->times_after;
    if (run->target.starts_at_exec && !run->child.pid) {
        before = (struct cpu_times){0};
        after = run->child.times;
    }
    buffer_add_text(out, "; user space only");
    if (after.user_ns + after.kernel_ns > before.user_ns + before.kernel_ns) {
        double kernel = (double)(after.kernel_ns - before.kernel_ns);
        buffer_printf(out, ", so the %.0f%% of CPU time spent in the kernel is unseen",
                      100 * kernel / (kernel + (double)(after.user_ns - before.user_ns)));
    }
}

/* A new process starts a period of its own, so one that is over before that is never sampled. */
static void report_unsampled_time(const struct recording_request *request, const struct run *run,
                                  const struct recording_outcome *outcome)
{
    const struct event *event = request->events.events.items[0];
    if (!run->target.starts_at_exec || run->delay_ns || run->sent_signal ||
        run->target.cpus.count || !event_is_clock(event) || !event->attr.freq ||
        event->attr.exclude_user)
        return;
    uint64_t used_ns =
        run->child.times.user_ns + (event->attr.exclude_kernel ? 0 : run->child.times.kernel_ns);
    uint64_t period_ns = NS_PER_S / event->attr.sample_freq;
    uint64_t sampled_ns = (outcome->totals.samples + outcome->totals.lost) * period_ns;
    if (used_ns > FEWEST_EXPECTED_SAMPLES * period_ns && 2 * sampled_ns < used_ns)
        notice(request->notices,
               "only %.2f s of the command's %.2f s of CPU time was sampled; for processes briefer "
               "than a period use a higher -F or -a, and for setuid ones sudo",
               clock_seconds(sampled_ns), clock_seconds(used_ns));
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
    report_unsampled_time(request, run, outcome);
    report_losses(request, &outcome->losses);
    SCOPED_BUFFER(line);
    quality_add_summary(&line, &outcome->totals);
    if (outcome->user_only)
        add_unseen_share(&line, run, outcome);
    notice(request->notices, "%s", buffer_cstr(&line));
}
