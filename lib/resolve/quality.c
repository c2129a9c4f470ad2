#include "resolve/quality.h"

#include "base/text.h"
#include "resolve/causes.h"

#include <inttypes.h>

static const char *path_of_object(const struct object *object)
{
    return object ? object->path : "unmapped code";
}

static const char *path_of(const struct location *location)
{
    return path_of_object(location ? location->object : NULL);
}

struct unnamed_frames quality_explain_site(const struct quality *quality,
                                           const struct queued *sample,
                                           const struct location *location, const struct site *site)
{
    const char *cause = site->named
                            ? cause_of_trampoline()
                            : cause_of_no_name(quality->search, quality->places, sample, location);
    return (struct unnamed_frames){cause, location->object, 1};
}

void quality_count_frames(struct quality *quality, uint64_t frames,
                          const struct unnamed_frames *unnamed, size_t unnamed_count)
{
    quality->totals.frames += frames;
    for (size_t i = 0; i < unnamed_count; i++) {
        frames -= unnamed[i].count;
        blame_add(&quality->shortfalls->unnamed, unnamed[i].cause,
                  path_of_object(unnamed[i].object), unnamed[i].count);
    }
    quality->totals.named_frames += frames;
}

void quality_count_names(struct quality *quality, const struct queued *sample,
                         const struct location *location, const struct site *site, uint64_t count)
{
    if (site_has_name(site))
        quality->totals.named_frames += count;
    else
        blame_add(&quality->shortfalls->unnamed,
                  quality_explain_site(quality, sample, location, site).cause, path_of(location),
                  count);
}

static const char *path_of_interpreter(const struct queued *sample)
{
    for (size_t i = 0; i < sample->location_count; i++)
        if (sample->locations[i].object && sample->locations[i].object->interpreter)
            return path_of(&sample->locations[i]);
    return path_of(sample->location_count ? sample->locations : NULL);
}

static void count_interpreted(struct quality *quality, const struct queued *sample)
{
    quality->totals.interpreted += sample->interpreted != INTERPRETED_NONE;
    if (sample->interpreted != INTERPRETED_ALONE && sample->interpreted != INTERPRETED_MISSING)
        return;
    bool is_alone = sample->interpreted == INTERPRETED_ALONE;
    ++*(is_alone ? &quality->totals.read_late : &quality->totals.unread);
    blame_add(is_alone ? &quality->shortfalls->read_late : &quality->shortfalls->unread,
              cause_of_no_weaving(sample), path_of_interpreter(sample), 1);
}

void quality_count_stack(struct quality *quality, const struct queued *sample)
{
    size_t depth = sample->location_count;
    quality->totals.stacks++;
    count_interpreted(quality, sample);
    if (sample->end == WALK_ROOT)
        quality->totals.whole_stacks++;
    else
        blame_add(&quality->shortfalls->truncated, cause_of_truncation(quality->search, sample),
                  path_of(depth ? &sample->locations[depth - 1] : NULL), 1);
}

void quality_count_too_deep(struct quality *quality, const struct location *location)
{
    quality->totals.stacks++;
    blame_add(&quality->shortfalls->truncated,
              "the stack has more frames than a sample can hold; see LIMITS in pflame(7)",
              path_of(location), 1);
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
    if (totals->interpreted)
        buffer_printf(out,
                      "; of %" PRIu64 " in an interpreter, %" PRIu64 " read late and %" PRIu64
                      " not read",
                      totals->interpreted, totals->read_late, totals->unread);
}
