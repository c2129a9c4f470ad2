#include "profile/idle_filter.h"

#include "base/cursor.h"
#include "base/text.h"
#include "samples/comments.h"

#include <inttypes.h>

#define BATCH_SIZE (256 * KIB)
#define QUEUED_IN_MEMORY (8 * MIB)

/* The thread's name follows it. */
struct queued_sample {
    uint64_t time_ns, period;
    int32_t pid, tid;
    uint32_t stack, event;
    uint32_t comm_len;
    uint16_t fields;
    bool has_chain, is_judged;
};

bool idle_filter_add(struct idle_filter *filter, const struct sample *sample, struct stack stack,
                     struct error *error)
{
    const struct queued_sample queued = {
        .time_ns = sample->time_ns,
        .period = sample->period,
        .pid = sample->pid,
        .tid = sample->tid,
        .stack = intern(&filter->stacks, stack_bytes(stack)),
        .event = intern(&filter->events, sample->event),
        .comm_len = (uint32_t)sample->comm.len,
        .fields = (uint16_t)sample->fields,
        .has_chain = sample->has_chain,
        .is_judged = idle_threads_can_judge(&filter->threads, sample),
    };
    if (queued.is_judged)
        idle_threads_add(&filter->threads, sample);
    buffer_add(&filter->batch, &queued, sizeof queued);
    buffer_add_str(&filter->batch, sample->comm);
    if (filter->batch.len < BATCH_SIZE)
        return true;
    if (!filter->spool)
        filter->spool = spool_create(QUEUED_IN_MEMORY, SPOOL_SPILL);
    return spool_put(filter->spool, &filter->batch, error);
}

static void pass_on(struct idle_filter *filter, const struct buffer *batch)
{
    for (struct cursor cursor = cursor_over(buffer_str(batch)); cursor.rest.len;) {
        struct queued_sample queued;
        cursor_copy(&cursor, &queued, sizeof queued);
        const struct sample sample = {.fields = queued.fields,
                                      .comm = cursor_bytes(&cursor, queued.comm_len),
                                      .pid = queued.pid,
                                      .tid = queued.tid,
                                      .time_ns = queued.time_ns,
                                      .period = queued.period,
                                      .event = interner_text(&filter->events, queued.event),
                                      .has_chain = queued.has_chain};
        filter->judged_ns += queued.is_judged ? weight_of(sample.period) : 0;
        if (queued.is_judged && idle_threads_has(&filter->threads, &sample)) {
            filter->idle_ns += weight_of(sample.period);
            continue;
        }
        filter->kept_samples++;
        filter->keep(filter->context, &sample,
                     stack_of_bytes(interner_text(&filter->stacks, queued.stack)));
    }
}

static void empty_queue(struct idle_filter *filter)
{
    spool_destroy(filter->spool);
    filter->spool = NULL;
    buffer_deinit(&filter->batch);
    interner_deinit(&filter->stacks);
    interner_deinit(&filter->events);
    idle_threads_clear(&filter->threads);
}

static void judge(struct idle_filter *filter)
{
    if (filter->spool) {
        SCOPED_BUFFER(batch);
        bool ok;
        spool_close(filter->spool);
        while ((ok = spool_take(filter->spool, &batch, &filter->failure)) && batch.len)
            pass_on(filter, &batch);
        filter->has_failed |= !ok;
    }
    pass_on(filter, &filter->batch);
    filter->idle_threads += idle_threads_count(&filter->threads);
    empty_queue(filter);
}

void idle_filter_take_comment(struct idle_filter *filter, struct str line)
{
    if (comments_end_a_part(line))
        judge(filter);
    comments_follow_wall_clock_period(line, &filter->threads.clock_period_ns);
}

void idle_filter_end_input(struct idle_filter *filter)
{
    judge(filter);
    filter->threads.clock_period_ns = 0;
}

bool idle_filter_report(const struct idle_filter *filter, const struct notices *notices,
                        struct error *error)
{
    if (filter->has_failed) {
        *error = filter->failure;
        return false;
    }
    if (!filter->kept_samples)
        return fail(error, "--no-idle: every thread only idled; leave it out to see where");
    if (filter->idle_threads) {
        SCOPED_BUFFER(time);
        weight_print_time(&time, filter->idle_ns);
        notice(notices, "left out %" PRIu64 " idle thread%s: %s, or %.1f%% of the time",
               filter->idle_threads, text_plural(filter->idle_threads), buffer_cstr(&time),
               weight_share(filter->idle_ns, filter->judged_ns));
    } else if (filter->judged_ns) {
        notice(notices, "no thread only idled, so none is left out");
    } else {
        notice(notices, "--no-idle: nothing is left out; it needs the samples of prec --wall or "
                        "--off-cpu, with their comments, thread ids, times and periods");
    }
    return true;
}

void idle_filter_clear(struct idle_filter *filter)
{
    empty_queue(filter);
    *filter = (struct idle_filter){filter->keep, filter->context, filter->threads};
}
