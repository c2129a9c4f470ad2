#include "session/heap_report.h"

#include "base/text.h"

#include <inttypes.h>

/* A process has about this much in its files, stacks and static data. */
#define MEMORY_BESIDE_HEAP (64 * MIB)
/* An allocator takes this many times the size of a small block. */
enum {
    MOST_OVERHEAD = 4
};

static void report_gap(const struct heap_outcome *outcome, enum gap gap,
                       const struct notices *notices)
{
    const struct gap_programs *programs = &outcome->coverage->gaps[gap];
    SCOPED_BUFFER(names);
    array_each (name, &programs->names) {
        buffer_add_text(&names, names.len ? ", " : "");
        text_add_printable(&names, str_from(*name));
    }
    bool is_unsure = gap == GAP_NO_LIBRARY && outcome->dropped_greetings;
    notice(notices, "the heap of %zu program%s (%s%s) %s not sampled: %s; " HEAP_ADVICE,
           programs->count, text_plural(programs->count), buffer_cstr(&names),
           programs->has_more_names ? ", ..." : "", is_unsure ? "was perhaps" : "was",
           gap_cause(gap));
}

/* It is all that shows an allocator which goes by other names, or takes its memory by mmap(). */
static void report_other_memory(const struct heap_outcome *outcome, const struct run *run,
                                const struct notices *notices)
{
    uint64_t peak = run->child.peak_memory;
    if (!run_starts_late(run) && !run->is_in_phases && peak > MEMORY_BESIDE_HEAP &&
        (peak - MEMORY_BESIDE_HEAP) / MOST_OVERHEAD > outcome->bytes)
        notice(notices,
               "a process grew to %" PRIu64 " MiB, but only %" PRIu64 " MiB came from malloc; the "
               "rest is mapped, or from an allocator or garbage collector of its own; " HEAP_ADVICE,
               peak / MIB, outcome->bytes / MIB);
}

static void report_losses(const struct heap_outcome *outcome, const struct notices *notices)
{
    if (outcome->dropped)
        notice(notices,
               "%" PRIu64 " sample%s came faster than they could be taken, so the totals are too "
               "low; use a larger -c, or a larger -m",
               outcome->dropped, text_plural(outcome->dropped));
    if (outcome->unclaimed)
        notice(notices,
               "%" PRIu64 " sample%s left out, as too many sampled blocks were held at once; use a "
               "larger -c",
               outcome->unclaimed, outcome->unclaimed == 1 ? " was" : "s were");
    if (outcome->spoilt)
        notice(notices,
               "%" PRIu64 " sample%s made no sense: a thread was killed as it wrote, or the "
               "program wrote over the shared memory",
               outcome->spoilt, text_plural(outcome->spoilt));
}

static void report_emptiness(const struct recording_request *request,
                             const struct heap_outcome *outcome)
{
    uint64_t interval = request->plan.period;
    if (interval > 1)
        notice(request->notices,
               "%s, and one is sampled in about %" PRIu64
               " bytes; use a smaller -c, or -c 1 for all",
               outcome->bytes ? "every sampled block was freed" : "no block was sampled", interval);
}

void heap_report(const struct recording_request *request, const struct run *run,
                 const struct recording_outcome *all)
{
    const struct heap_outcome *outcome = all->heap;
    const struct notices *notices = request->notices;
    bool is_explained = outcome->dropped || outcome->unclaimed;
    for (enum gap gap = GAP_NO_LIBRARY; gap < GAPS; gap++) {
        if (!outcome->coverage->gaps[gap].count)
            continue;
        report_gap(outcome, gap, notices);
        is_explained = true;
    }
    if (!is_explained)
        report_other_memory(outcome, run, notices);
    if (!is_explained && !all->totals.samples)
        report_emptiness(request, outcome);
    report_losses(outcome, notices);
}
