#include "resolve/holding.h"

#include "process/kernel_clock.h"
#include "runtime/runtime.h"

/* prec(1) states this. */
#define PATIENCE_NS (30 * NS_PER_S)

static bool is_worth_waiting_for(enum jit_holding holding, struct sites *sites, struct object *jit,
                                 uint64_t time_ns)
{
    struct jit_progress *progress = sites_jit_progress(sites, jit);
    if (jit_names_are_final(progress->names) ||
        (progress->wait != JIT_WAIT_ON_TRIAL && progress->wait != JIT_WAIT_FOR_EXIT))
        return false;
    if (progress->wait == JIT_WAIT_FOR_EXIT)
        return true;
    /* A jitdump is in time order, so what it has passed over will not come. */
    if (holding == HOLD_ALL && jit_files_of(jit)->dump_fd >= 0)
        return jit_names_dumped_until_ns(progress->names) <= time_ns;
    if (holding == HOLD_ALL && kernel_clock_now_ns() < time_ns + PATIENCE_NS)
        return true;
    if (runtimes_write_map_at_exit(jit_files_of(jit)))
        progress->wait = JIT_WAIT_FOR_EXIT;
    else
        progress->wait = holding == HOLD_ALL ? JIT_WAIT_RAN_OUT : JIT_WAIT_NEVER;
    return progress->wait == JIT_WAIT_FOR_EXIT;
}

/* The JIT that may yet name the location: the process's own, or one that it was forked from. */
static struct object *find_awaited(enum jit_holding holding, struct sites *sites,
                                   const struct queued *sample, const struct location *location)
{
    if (sites_find(sites, location, sample->has_callers, sample->time_ns)->named)
        return NULL;
    struct object *jit = location->object;
    while (jit && !is_worth_waiting_for(holding, sites, jit, sample->time_ns))
        jit = jit->parent;
    return jit;
}

static void stop_waiting_for_room(const struct resolver_options *options, struct sites *sites,
                                  struct object *jit)
{
    sites_jit_progress(sites, jit)->wait = JIT_WAIT_OVERFLOWED;
    notice(options->search.notices,
           "no room is left to keep samples until %s is written, so they go on without its names; "
           "record with -o FILE, and pscript will find them",
           jit->path);
}

bool holding_await_names(const struct resolver_options *options, struct sites *sites,
                         struct queue *queue, const struct queued *sample, struct error *error)
{
    struct sample_sink *sink = options->sink;
    for (size_t i = 0; i < sample->location_count; i++) {
        const struct location *location = &sample->locations[i];
        struct object *jit;
        while (location_is_in(location, OBJECT_JIT) &&
               (jit = find_awaited(options->holding, sites, sample, location))) {
            if (sink->idle && !sink->idle(sink, error))
                return false;
            enum queue_pause pause = queue_pause(queue);
            sites_look_again(sites);
            if (pause == QUEUE_IS_FILLING)
                stop_waiting_for_room(options, sites, jit);
            else if (pause == QUEUE_IS_CLOSED)
                sites_jit_progress(sites, jit)->wait = JIT_WAIT_NEVER;
        }
    }
    return true;
}
