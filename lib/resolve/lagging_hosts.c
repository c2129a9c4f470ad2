#include "resolve/lagging_hosts.h"

#include <sys/param.h>

struct pairing {
    const native_frames *natives;
    ARRAY(struct interpreted_frame) runs; /* the last frame of each */
    size_t *hosts;
};

static size_t count_loops_before(const native_frames *natives, size_t end)
{
    size_t count = 0;
    for (size_t i = 0; i < end; i++)
        count += natives->items[i].role == ROLE_LOOP;
    return count;
}

/* The nearest to `end`, on the side of the leaf. No role is looked for beyond a loop. */
static size_t find_before(const native_frames *natives, size_t end, enum native_role role)
{
    while (end-- > 0) {
        if (natives->items[end].role == role)
            return end;
        if (natives->items[end].role == ROLE_LOOP)
            break;
    }
    return NO_HOST;
}

/* The native frame that has the address, or NO_HOST. Those that have an `end` come first. */
static size_t frame_with(const native_frames *natives, uint64_t address)
{
    size_t low = 0, high = natives->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        const struct native_frame *native = &natives->items[middle];
        if (!native->end || address < native->sp)
            high = middle;
        else if (address >= native->end)
            low = middle + 1;
        else
            return middle;
    }
    return NO_HOST;
}

/* Among the native frames before `end`, where the run that has called this one stands. */
static size_t find_host(const native_frames *natives, const struct interpreted_frame *run,
                        size_t end)
{
    if (!run->is_native)
        return find_before(natives, MIN(frame_with(natives, run->host_address), end), ROLE_LOOP);
    size_t caller = find_before(natives, end, ROLE_CALLER);
    return caller == NO_HOST && end < natives->count ? end : caller;
}

/* The first `runs`, with the native frames before `end`. Only the first may be left with none. */
static bool pair_inwards(struct pairing *pairing, size_t runs, size_t end)
{
    const native_frames *natives = pairing->natives;
    for (size_t run = runs; run-- > 0;) {
        size_t host = find_host(natives, &pairing->runs.items[run], end);
        if (host == NO_HOST && run > 0)
            return false;
        pairing->hosts[run] = host;
        end = host;
    }
    return end == NO_HOST || count_loops_before(natives, end) <= 1;
}

/* From that run and native frame on, for as long as there are any. */
static void pair_outwards(struct pairing *pairing, size_t run, size_t from)
{
    for (size_t i = from; i < pairing->natives->count && run < pairing->runs.count; i++) {
        enum native_role wanted = pairing->runs.items[run].is_native ? ROLE_CALLER : ROLE_LOOP;
        if (pairing->natives->items[i].role == wanted)
            pairing->hosts[run++] = i;
    }
}

/* With no root to start from, the outermost address that is among the native frames serves. */
static bool pair_truncated(struct pairing *pairing)
{
    const native_frames *natives = pairing->natives;
    size_t runs = pairing->runs.count, runs_in_loops = 0;
    for (size_t run = runs; run-- > 0;) {
        size_t caller = frame_with(natives, pairing->runs.items[run].host_address);
        if (caller != NO_HOST) {
            pair_outwards(pairing, run + 1, caller);
            return pair_inwards(pairing, run + 1, caller);
        }
        runs_in_loops += !pairing->runs.items[run].is_native;
    }
    size_t loops = count_loops_before(natives, natives->count);
    return !loops || (loops == runs_in_loops && pair_inwards(pairing, runs, natives->count));
}

/* False if the run has called something, and so has started, or if it is all that there is. */
static bool drop_first_run(struct interpreted_frames *frames, run_hosts *hosts)
{
    if (!frames->items->ends_run || frames->count == 1)
        return false;
    frames->items++;
    frames->count--;
    memmove(hosts->items, hosts->items + 1, --hosts->count * sizeof *hosts->items);
    return true;
}

bool lagging_hosts_find(const native_frames *natives, bool is_whole,
                        struct interpreted_frames *frames, run_hosts *hosts)
{
    struct pairing pairing = {natives};
    hosts->count = 0;
    for (size_t i = 0; i < frames->count; i++) {
        if (frames->items[i].ends_run) {
            array_push(&pairing.runs, frames->items[i]);
            array_push(hosts, NO_HOST);
        }
    }
    pairing.hosts = hosts->items;
    bool fits =
        is_whole ? pair_inwards(&pairing, hosts->count, natives->count) : pair_truncated(&pairing);
    array_deinit(&pairing.runs);
    if (!fits || hosts->items[0] != NO_HOST)
        return fits;
    bool is_beyond_end = !is_whole && (hosts->count == 1 || hosts->items[1] == NO_HOST);
    return is_beyond_end || drop_first_run(frames, hosts);
}
