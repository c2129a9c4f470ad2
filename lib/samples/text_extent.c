#include "samples/text_extent.h"

#include "samples/event_name.h"
#include "samples/reader.h"

/* Enough for the opening comments, which name the events. */
#define OPENING_PROBE (16 * KIB)

struct extent_sink {
    struct sample_sink sink;
    struct time_base base;
    struct extent *extent;
};

static bool take_sample(struct sample_sink *sink, const struct sample *sample, struct error *error)
{
    struct extent_sink *self = (struct extent_sink *)sink;
    (void)error;
    if (sample->fields & FIELD_TIME) {
        extent_add(self->extent, &self->base, sample->time_ns - sample_length_ns(sample));
        extent_add(self->extent, &self->base, sample->time_ns);
    }
    return true;
}

static void take_comment(struct sample_sink *sink, struct str line)
{
    comments_follow_clock(line, &((struct extent_sink *)sink)->base.clock);
}

bool text_extent_may_have_waits(struct input *input, bool *has_waits, struct error *error)
{
    if (!input_peek(input, OPENING_PROBE, error))
        return false;
    struct str start = str_head(buffer_str(&input->pending), OPENING_PROBE);
    *has_waits =
        str_find(start, STR(" " EVENT_OFF_CPU)) || str_find(start, STR(" " EVENT_WALL_CLOCK));
    return true;
}

bool text_extent_find(struct input *input, struct extent *extent, struct error *error)
{
    struct extent_sink self = {
        .sink = {.sample = take_sample, .comment = take_comment, .ignores_addresses = true},
        .extent = extent};
    struct sample_reader reader = {0};
    *extent = (struct extent){0};
    if (!input_keep(input, error))
        return false;
    uint64_t start = input->offset; /* past a byte-order mark */
    bool ok = sample_reader_read(&reader, input, &self.sink, error);
    sample_reader_deinit(&reader);
    input_rewind(input, start);
    return ok;
}
