#include "resolve/holding.h"

#include "process/kernel_clock.h"
#include "runtime/runtime.h"

/* prec(1) states this. */
#define PATIENCE_NS (30 * NS_PER_S)
#define ANNOUNCE_AFTER_NS (3 * NS_PER_S)

static bool is_past_waiting(const struct jit_progress *progress)
{
    return jit_names_are_final(progress->names) ||
           (progress->wait != JIT_WAIT_LIMITED && progress->wait != JIT_WAIT_FOR_EXIT);
}

bool holding_may_wait_for(enum jit_holding holding, const struct object *jit)
{
    while (jit && is_past_waiting(places_known_jit_progress(jit)))
        jit = jit->parent;
    return jit && holding != HOLD_NONE;
}

static bool is_worth_waiting_for(enum jit_holding holding, struct places *places,
                                 struct object *jit, uint64_t time_ns)
{
    struct jit_progress *progress = places_jit_progress(places, jit);
    if (is_past_waiting(progress))
        return false;
    if (progress->wait == JIT_WAIT_FOR_EXIT)
        return true;
    /* A jitdump is in time order, so what it has passed over will not come. */
    if (holding == HOLD_ALL && jit_files_of(jit)->has_dump)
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
static struct object *find_awaited(const struct holding *holding, const struct queued *sample,
                                   const struct location *location)
{
    if (places_identify_jit(holding->places, location, sample->time_ns).serial)
        return NULL;
    struct object *jit = location->object;
    while (jit &&
           !is_worth_waiting_for(holding->options->holding, holding->places, jit, sample->time_ns))
        jit = jit->parent;
    return jit;
}

static void stop_waiting_for_room(const struct holding *holding, struct object *jit)
{
    places_jit_progress(holding->places, jit)->wait = JIT_WAIT_OVERFLOWED;
    notice(holding->options->search.notices,
           "no room is left to keep samples until %s is written, so they go on without its names; "
           "record with -o FILE, and pscript will find them",
           jit->path);
}

static void announce_once(struct holding *holding, const struct object *jit, uint64_t time_ns)
{
    if (holding->has_announced || kernel_clock_now_ns() < time_ns + ANNOUNCE_AFTER_NS)
        return;
    holding->has_announced = true;
    notice(
        holding->options->search.notices,
        "holding samples back until process %d names its JIT code or ends; --no-hold does not wait",
        jit_files_of(jit)->pid);
}

bool holding_await_names(struct holding *holding, const struct queued *sample, struct error *error)
{
    const struct resolver_options *options = holding->options;
    for (size_t i = 0; i < sample->location_count; i++) {
        const struct location *location = &sample->locations[i];
        struct object *jit;
        while (location_is_in(location, OBJECT_JIT) &&
               (jit = find_awaited(holding, sample, location))) {
            if (options->sink->idle && !options->sink->idle(options->sink, error))
                return false;
            enum queue_pause pause = queue_pause(holding->queue);
            places_look_again(holding->places);
            if (pause == QUEUE_IS_FILLING)
                stop_waiting_for_room(holding, jit);
            else if (pause == QUEUE_IS_CLOSED)
                places_jit_progress(holding->places, jit)->wait = JIT_WAIT_NEVER;
            else
                announce_once(holding, jit, sample->time_ns);
        }
    }
    return true;
}
