#include "resolve/waiting.h"

#include "process/proc.h"

static const struct waker *take_waker(struct waiting *waiting, const struct record *sample,
                                      const struct chain *chain)
{
    return waiting->wakings.event && event_is_scheduling(sample->event) && !chain->is_unsampled
               ? wakers_take(&waiting->wakers, sample)
               : NULL;
}

static bool deliver_wait(void *context, const struct record *sample, const struct chain *chain,
                         bool was_woken, struct error *error)
{
    struct waiting *waiting = context;
    const struct waker *waker = take_waker(waiting, sample, chain);
    if (was_woken && waiting->wakings.event) {
        waiting->waits.totals.woken_ns += sample->sample.period;
        waiting->waits.totals.no_waker_ns += waker ? 0 : sample->sample.period;
    }
    return waiting->options.deliver(waiting->options.context, sample, chain, waker, error);
}

void waiting_init(struct waiting *waiting, const struct waiting_options *options)
{
    const struct resolver_options *resolver = options->resolver;
    struct waits *waits = &waiting->waits;
    *waiting = (struct waiting){
        *options,
        .waits = {.starts_at_exec = resolver->starts_at_exec,
                  .tasks = options->tasks,
                  .emit = deliver_wait,
                  .context = waiting},
        .chains = {waits, options->tasks, options->walker, options->weaver,
                   .interpreters = {resolver->interpreted, resolver->names.lines},
                   .blocked.held_reads = resolver->held_reads},
        .wakers = {resolver->tracepoints},
        .wakings = {NULL, &waiting->wakers, options->tasks, options->walker, options->weaver,
                    options->keep, options->context},
    };
    array_each (item, &resolver->events->events) {
        const struct event *event = *item;
        if (event->starts_wait) {
            waits->event = waiting->chains.blocked.event = event;
        } else if (waits->event && event_is_clock(event)) {
            waits->clock = event;
        } else if (wakers_are_event(resolver->events, event)) {
            waiting->wakings.event = event;
            waiting->wakers.is_in_namespace = resolver->search.live && !proc_sees_all_tasks();
        }
    }
}

void waiting_deinit(struct waiting *waiting)
{
    wait_chains_deinit(&waiting->chains);
    wakings_deinit(&waiting->wakings);
    wakers_deinit(&waiting->wakers);
    waits_deinit(&waiting->waits);
}

bool waiting_update(struct waiting *waiting, const struct record *record, struct error *error)
{
    if (record->type == PERF_RECORD_EXIT)
        wakers_forget(&waiting->wakers, record->tid);
    if (!waiting->waits.event)
        return true;
    if (record->type == RECORD_TICK)
        wait_chains_catch_up(&waiting->chains, record->time_ns);
    if (!waits_update(&waiting->waits, record, error))
        return false;
    if (record_is_switch(record->type) && !(record->misc & PERF_RECORD_MISC_SWITCH_OUT))
        wakers_expire(&waiting->wakers, record->tid);
    return true;
}

bool waiting_take_sample(struct waiting *waiting, const struct record *sample,
                         const struct thread *thread, const struct chain *chain,
                         struct error *error)
{
    const struct waiting_options *options = &waiting->options;
    if (sample->event->starts_wait) {
        if (!thread->has_exited)
            wait_chains_begin(&waiting->chains, sample, thread, chain);
        return true;
    }
    /* In a recording, each has its weight already. */
    if (sample->event != waiting->waits.clock)
        return options->deliver(options->context, sample, chain, take_waker(waiting, sample, chain),
                                error);
    struct record weighed = *sample;
    return waits_weigh_running(&waiting->waits, sample, &weighed.sample.period, error) &&
           (!weighed.sample.period ||
            options->deliver(options->context, &weighed, chain, NULL, error));
}
