/*
 * The one way from frames to ids.
 *
 * Each sink tells frames apart in its own way: by name, by address, by the keys of a report. That
 * is its `identify` function, which builds text and hashes it. Here it is called once for each
 * frame, and every later occurrence costs one load from the frame's memo.
 */
#pragma once

#include "base/intern.h"
#include "samples/sample.h"

struct frame_ids {
    /* Returns an id below UINT32_MAX. `host` is the frame itself unless it is known to differ. */
    uint32_t (*identify)(void *context, const struct frame *frame, const struct frame *host);
    void *context;
    unsigned slot; /* 0 or 1: a sink may keep two sorts of id for the same frames */
};

/* For an id that depends on the frame alone. */
static inline uint32_t frame_id(const struct frame_ids *ids, struct frame *frame)
{
    uint32_t *memo = &frame->memo.ids[ids->slot];
    if (!*memo)
        *memo = ids->identify(ids->context, frame, frame) + 1;
    return *memo - 1;
}

/*
 * For an id that depends on the host too, as an inlined call has its host's object. Give a sample's
 * frames from the root on, with `*host` NULL at first. This uses both slots; `slot` must be 0.
 */
static inline uint32_t frame_id_in_host(const struct frame_ids *ids, struct frame *frame,
                                        const struct frame **host)
{
    if (frame->kind != FRAME_INLINED || !*host)
        *host = frame;
    /* Two objects can have the same inlined call at the same offset, which is then one frame. */
    uint32_t host_memo = *host == frame ? 0 : (*host)->memo.ids[0];
    if (!frame->memo.ids[0] || frame->memo.ids[1] != host_memo) {
        frame->memo.ids[0] = ids->identify(ids->context, frame, *host) + 1;
        frame->memo.ids[1] = host_memo;
    }
    return frame->memo.ids[0] - 1;
}

/* The same for folded stacks, whose frames are only names. Zeroed is empty. */
struct name_ids {
    struct interner names; /* for the stack_sink */
    ARRAY(uint32_t) ids;   /* by id in `names` */
};

typedef uint32_t name_identify_fn(void *context, struct str name);

/* Identifies the names that are new since the last call, and returns the ids of all. */
const uint32_t *name_ids_update(struct name_ids *ids, name_identify_fn *identify, void *context);
void name_ids_deinit(struct name_ids *ids);
