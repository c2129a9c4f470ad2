#include "resolve/hosts.h"

#include "resolve/lagging_hosts.h"

#include <sys/param.h>

/* A loop that is this near the leaf may have yet to take up its frame, or be done with it. */
enum {
    NEAR_LEAF = 1
};

/*
 * The compiler moves the loop's rare paths to a function of their own, which in a stripped file has
 * no name. It runs in the loop's frame, and so has a frame of the same size.
 */
static void find_nameless_loops(const struct host_search *search)
{
    size_t first = native_frames_next_loop(search->natives, NEAR_LEAF);
    const struct native_frame *loop = first == NO_HOST ? NULL : &search->natives->items[first];
    array_each (native, search->natives)
        if (loop && loop->end && native->is_interpreters && native->role == ROLE_UNNAMED &&
            native->end - native->sp == loop->end - loop->sp)
            native->role = ROLE_LOOP;
}

/* A run that its loop has yet to take up has one frame, which has not started, and is dropped. */
static size_t first_host_from_root(const struct host_search *search, size_t runs)
{
    struct interpreted_frames *frames = search->frames;
    size_t loops = native_frames_count_loops(search->natives);
    if (loops + 1 == runs && frames->count > 1 && frames->items->ends_run &&
        !frames->items->is_native) {
        frames->items++;
        frames->count--;
        return 0;
    }
    return loops == runs       ? 0
           : loops == runs + 1 ? native_frames_next_loop(search->natives, 0) + 1
                               : NO_HOST;
}

/* The first native frame that may be a host; NO_HOST if that cannot be told. */
static size_t first_host_by_count(const struct host_search *search, bool is_whole)
{
    size_t runs = 0;
    for (size_t i = 0; i < search->frames->count; i++)
        runs += search->frames->items[i].ends_run && !search->frames->items[i].is_native;
    if (is_whole && search->frames->language->pairing == PAIR_FROM_ROOT)
        return first_host_from_root(search, runs);
    if (native_frames_count_loops(search->natives) < runs)
        find_nameless_loops(search);
    size_t first = native_frames_next_loop(search->natives, 0);
    if (first > NEAR_LEAF)
        return 0;
    if (!is_whole) {
        /* Nothing tells if that loop has a run, and so where the native frames beyond it belong. */
        search->natives->count = first + 1;
        return 0;
    }
    return native_frames_count_loops(search->natives) == runs + 1 ? first + 1 : 0;
}

static size_t find_host(const struct host_search *search, size_t from, uint64_t address)
{
    for (size_t i = from; i < search->natives->count; i++) {
        const struct native_frame *native = &search->natives->items[i];
        if (address && native->end ? address >= native->sp && address < native->end
                                   : native->role == ROLE_LOOP)
            return i;
    }
    return NO_HOST;
}

/*
 * The caller of the frame's function. If the function has left no native frame, having ended in a
 * jump, that is the loop, or else the nearest frame which may have passed the call on.
 */
static size_t find_native_caller(const struct host_search *search, size_t from,
                                 const struct interpreted_frame *frame)
{
    const struct native_frame *natives = search->natives->items;
    size_t end = from, caller = from;
    for (; end < search->natives->count && natives[end].role != ROLE_LOOP; end++)
        if (walker_is_in_function(search->walker, &natives[end].location, frame->host_address))
            return end + 1;
    if (frame->is_called_by_loop)
        return end;
    while (caller < end && !natives[caller].is_interpreters)
        caller++;
    while (caller < end && natives[caller].is_interpreters &&
           (natives[caller].role == ROLE_WORK || !caller))
        caller++;
    return caller;
}

bool hosts_find(const struct host_search *search, bool is_whole)
{
    struct interpreted_frames *frames = search->frames;
    if (frames->language->pairing == PAIR_LAGGING)
        return lagging_hosts_find(search->natives, is_whole, frames, search->hosts);
    const struct interpreted_frame *root = &frames->items[frames->count - 1];
    bool is_counted = !root->host_address || root->is_native;
    size_t from = is_counted ? first_host_by_count(search, is_whole) : 0;
    if (from == NO_HOST)
        return false;
    search->hosts->count = 0;
    for (size_t i = 0; i < frames->count; i++) {
        const struct interpreted_frame *frame = &frames->items[i];
        if (frame->is_native) {
            from = find_native_caller(search, from, frame);
            array_push(search->hosts, from);
        }
        if (!frame->ends_run || frame->is_native)
            continue;
        size_t host = find_host(search, from, frame->host_address);
        if (host == NO_HOST ? is_whole : !search->natives->items[host].is_interpreters)
            return false;
        array_push(search->hosts, host);
        if (host != NO_HOST)
            search->natives->items[host].is_host = true;
        from = host == NO_HOST ? host : host + 1;
    }
    return true;
}
