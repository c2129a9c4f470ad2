#include "session/closing_report.h"

#include "base/clock.h"
#include "resolve/quality.h"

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

void closing_report(const struct recording_request *request, const struct run *run,
                    const struct recording_outcome *outcome)
{
    report_unsampled_time(request, run, outcome);
    if (outcome->totals.lost)
        notice(request->notices,
               "samples came faster than they could be taken; use a larger -m, a lower -F, "
               "or a smaller copy with --call-graph dwarf,SIZE");
    SCOPED_BUFFER(line);
    quality_add_summary(&line, &outcome->totals);
    if (outcome->user_only)
        add_unseen_share(&line, run, outcome);
    notice(request->notices, "%s", buffer_cstr(&line));
}
