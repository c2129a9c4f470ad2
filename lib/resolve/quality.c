#include "resolve/quality.h"

#include "base/text.h"
#include "resolve/causes.h"

#include <inttypes.h>

/* A JIT that runs for days must not make its tally grow for days. */
enum {
    MOST_TALLIED_ADDRESSES = 65536
};

static const char *path_of(const struct location *location)
{
    return location && location->object ? location->object->path : "unmapped code";
}

static void blame_unnamed(struct quality *quality, const struct queued *sample,
                          const struct location *location, uint64_t count)
{
    blame_add(&quality->unnamed,
              cause_of_no_name(quality->search, quality->sites, sample, location),
              path_of(location), count);
}

void quality_count_unnamed(struct quality *quality, const struct queued *sample,
                           const struct location *location)
{
    if (!quality->recounts_jit_frames || !location_is_in(location, OBJECT_JIT)) {
        blame_unnamed(quality, sample, location, 1);
        return;
    }
    struct table *unnamed_so_far =
        &sites_jit_progress(quality->sites, location->object)->unnamed_so_far;
    if (!unnamed_so_far->count)
        array_push(&quality->jits_to_recount, object_hold(location->object));
    table_put(unnamed_so_far, location->offset,
              TABLE_NUMBER(table_get(unnamed_so_far, location->offset).number + 1));
}

static void recount_jit(struct quality *quality, struct object *jit, struct table *unnamed_so_far)
{
    table_each (slot, unnamed_so_far) {
        struct location location = {jit, slot->key, slot->key};
        if (sites_find(quality->sites, &location, true, 0)->named)
            quality->totals.named_frames += slot->value.number;
        else
            blame_unnamed(quality, NULL, &location, slot->value.number);
    }
    table_deinit(unnamed_so_far);
    object_release(jit);
}

void quality_recount(struct quality *quality, bool all)
{
    size_t kept = 0;
    array_each (item, &quality->jits_to_recount) {
        struct object *jit = *item;
        struct jit_progress *progress = sites_jit_progress(quality->sites, jit);
        if (all || jit_names_are_final(progress->names) ||
            progress->unnamed_so_far.count > MOST_TALLIED_ADDRESSES)
            recount_jit(quality, jit, &progress->unnamed_so_far);
        else
            quality->jits_to_recount.items[kept++] = jit;
    }
    quality->jits_to_recount.count = kept;
}

void quality_count_stack(struct quality *quality, const struct queued *sample)
{
    size_t depth = sample->location_count;
    quality->totals.stacks++;
    if (sample->end == WALK_ROOT)
        quality->totals.whole_stacks++;
    else
        blame_add(&quality->truncated, cause_of_truncation(quality->search, sample),
                  path_of(depth ? &sample->locations[depth - 1] : NULL), 1);
}

void quality_count_too_deep(struct quality *quality, const struct location *location)
{
    quality->totals.stacks++;
    blame_add(&quality->truncated,
              "the stack has more frames than a sample can hold; see LIMITS in pflame(7)",
              path_of(location), 1);
}

void quality_report(struct quality *quality)
{
    const struct notices *notices = quality->search->notices;
    blame_report(&quality->truncated, quality->totals.stacks, "stacks are truncated", notices);
    blame_report(&quality->unnamed, quality->totals.frames, "frames have no name", notices);
}

void quality_add_summary(struct buffer *out, const struct stream_totals *totals)
{
    buffer_printf(out, "%" PRIu64 " sample%s, %" PRIu64 " lost", totals->samples,
                  text_plural(totals->samples), totals->lost);
    if (totals->stacks)
        buffer_printf(out, ", %.1f%% whole stacks",
                      percent_rounded_down(totals->whole_stacks, totals->stacks));
    if (totals->frames)
        buffer_printf(out, ", %.1f%% named frames",
                      percent_rounded_down(totals->named_frames, totals->frames));
}

void quality_deinit(struct quality *quality)
{
    array_each (jit, &quality->jits_to_recount)
        object_release(*jit);
    array_deinit(&quality->jits_to_recount);
    blame_deinit(&quality->truncated);
    blame_deinit(&quality->unnamed);
}
