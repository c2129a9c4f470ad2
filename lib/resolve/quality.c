#include "resolve/quality.h"

#include "base/text.h"

#include <inttypes.h>

#define SMALLEST_BLAMED_SHARE 0.5
enum {
    MOST_BLAMED = 3,
    LARGEST_COPY = 65528
};

static struct blame *blame_of(struct quality *quality, const struct object *object)
{
    size_t index = object ? (size_t)object->index + 1 : 0;
    array_extend_zeroed(&quality->blames, index + 1);
    quality->blames.items[index].object = object;
    return &quality->blames.items[index];
}

void quality_blame_unnamed(struct quality *quality, const struct object *object)
{
    blame_of(quality, object)->unnamed_frames++;
}

void quality_count_stack(struct quality *quality, const struct queued *sample)
{
    quality->totals.stacks++;
    if (sample->end == WALK_ROOT) {
        quality->totals.whole_stacks++;
        return;
    }
    const struct location *last =
        sample->location_count ? &sample->locations[sample->location_count - 1] : NULL;
    blame_of(quality, last ? last->object : NULL)->truncated[sample->end]++;
    if (sample->event->attr.sample_type & PERF_SAMPLE_STACK_USER)
        quality->stack_copy_size = sample->event->attr.sample_stack_user;
    quality->has_waits |= sample->event->starts_wait;
}

/* Rounded down, so that 100.0% means all. */
static double percent(uint64_t part, uint64_t whole)
{
    return whole ? (double)(uint64_t)(1000 * (double)part / (double)whole) / 10 : 100;
}

static bool is_notable(uint64_t good, uint64_t whole)
{
    return (whole - good) * 100 > whole;
}

static uint64_t count_truncated(const struct blame *blame)
{
    uint64_t count = 0;
    for (size_t end = 0; end < WALK_ENDS; end++)
        count += blame->truncated[end];
    return count;
}

static int by_truncated(const void *a, const void *b)
{
    return THREE_WAY(count_truncated(b), count_truncated(a));
}

static int by_unnamed(const void *a, const void *b)
{
    return THREE_WAY(((const struct blame *)b)->unnamed_frames,
                     ((const struct blame *)a)->unnamed_frames);
}

static enum walk_end commonest_end(const struct blame *blame)
{
    enum walk_end commonest = WALK_ROOT;
    for (enum walk_end end = WALK_ROOT; end < WALK_ENDS; end++)
        if (blame->truncated[end] > blame->truncated[commonest])
            commonest = end;
    return commonest;
}

static const char *why_unwinding_failed(const struct quality *quality, const struct object *object,
                                        enum walk_end end)
{
    if (!quality->stack_copy_size)
        return "the recorded chain ends there; prec's default unwinder needs no frame pointers";
    if (end == WALK_OTHER_STACK)
        return "a signal handler ran on a stack of its own (sigaltstack), which only frame "
               "pointers lead out of; build with -fno-omit-frame-pointer";
    if (end == WALK_NO_REGISTER && quality->has_waits)
        return "the frame pointer of a thread that was blocked before the attach cannot be read; "
               "start the program under prec";
    if (!object)
        return "no mapping was recorded there";
    if (object->kind == OBJECT_JIT)
        return "JIT code with no frame pointer; run java with -XX:+PreserveFramePointer, or see "
               "pflame(7)";
    if (object->state != OBJECT_OPEN)
        return "the file that ran cannot be found, and with it its unwind tables";
    if (end == WALK_LOST_TRACK)
        return "its stack was not in memory, or its unwind tables are wrong there";
    return "code with no unwind tables; build it with -fasynchronous-unwind-tables";
}

static void explain_truncated(const struct quality *quality, const struct blame *blame,
                              struct buffer *out)
{
    enum walk_end end = commonest_end(blame);
    if (end != WALK_COPY_RAN_OUT) {
        buffer_add_text(out, why_unwinding_failed(quality, blame->object, end));
        return;
    }
    buffer_printf(out, "the stack is larger than the copy of %" PRIu32 " bytes; ",
                  quality->stack_copy_size);
    buffer_printf(out,
                  quality->stack_copy_size < LARGEST_COPY
                      ? "record with --call-graph dwarf,%d"
                      : "%d is the kernel's limit, but frame pointers reach further",
                  LARGEST_COPY);
}

static const char *name_of(const struct blame *blame)
{
    return blame->object ? blame->object->path : "unmapped code";
}

void quality_report(struct quality *quality, struct sites *sites, const struct notices *notices)
{
    const struct stream_totals *totals = &quality->totals;
    struct blame *blames = quality->blames.items;
    size_t shown = quality->blames.count < MOST_BLAMED ? quality->blames.count : MOST_BLAMED;
    SCOPED_BUFFER(cause);

    array_sort(&quality->blames, by_truncated);
    for (size_t i = 0; i < shown && is_notable(totals->whole_stacks, totals->stacks); i++) {
        double share = percent(count_truncated(&blames[i]), totals->stacks);
        cause.len = 0;
        explain_truncated(quality, &blames[i], &cause);
        if (i == 0 || share >= SMALLEST_BLAMED_SHARE)
            notice(notices, "%.1f%% of stacks are truncated in %s: %s", share, name_of(&blames[i]),
                   buffer_cstr(&cause));
    }

    array_sort(&quality->blames, by_unnamed);
    for (size_t i = 0; i < shown && is_notable(totals->named_frames, totals->frames); i++) {
        double share = percent(blames[i].unnamed_frames, totals->frames);
        cause.len = 0;
        if (blames[i].object)
            sites_explain_unnamed(sites, blames[i].object, &cause);
        else
            buffer_add_text(&cause,
                            "these come of walking frame pointers through code that has none");
        if (i == 0 || share >= SMALLEST_BLAMED_SHARE)
            notice(notices, "%.1f%% of frames have no name in %s: %s", share, name_of(&blames[i]),
                   buffer_cstr(&cause));
    }
    quality->blames.count = 0;
}

void quality_add_summary(struct buffer *out, const struct stream_totals *totals)
{
    buffer_printf(out, "%" PRIu64 " sample%s, %" PRIu64 " lost", totals->samples,
                  text_plural(totals->samples), totals->lost);
    if (totals->stacks)
        buffer_printf(out, ", %.1f%% whole stacks", percent(totals->whole_stacks, totals->stacks));
    if (totals->frames)
        buffer_printf(out, ", %.1f%% named frames", percent(totals->named_frames, totals->frames));
}

void quality_deinit(struct quality *quality)
{
    array_deinit(&quality->blames);
}
