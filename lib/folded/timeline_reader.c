#include "folded/timeline_reader.h"

#include "folded/timeline_comments.h"
#include "profile/stack_sink.h"
#include "profile/timeline_builder.h"

#include <inttypes.h>

#define NO_TIMELINE ", so there is no timeline"
#define NO_CELLS                                                                                   \
    "this stack has no times" NO_TIMELINE "; make each input with pcollapse --timeline, "          \
    "and keep its comments in place, as grep -e '^#' -e PATTERN does"
#define WRONG_SUM                                                                                  \
    "this weight is not the sum of the '# when' line before it" NO_TIMELINE                        \
    "; keep lines in their order, and scale weights with pflame --factor"
#define MALFORMED                                                                                  \
    "this comment makes no sense" NO_TIMELINE "; leave lines that start with # as they are"
#define MIXED_CLOCKS "only some timelines have a date" NO_TIMELINE "; read the others separately"
#define TOO_HEAVY "the weights add up to more than 64 bits hold" NO_TIMELINE

struct listed_thread {
    struct timeline_thread thread;
    struct buffer name;
};

struct timeline_reader {
    struct timeline_builder *builder;
    uint64_t sections; /* each starts with a "# timeline" line */
    const char *fault; /* the first; NULL while there can be a timeline */
    struct line_place fault_place;

    bool in_section;
    struct timeline section;                                 /* only its scalars */
    struct listed_thread threads[TIMELINE_MOST_THREADS + 1]; /* by number */
    struct buffer name;

    /* The items of a "# when" line, if one waits for its stack, which may be in the next block. */
    struct buffer when;
    struct line_place when_place;
};

struct timeline_reader *timeline_reader_create(void)
{
    return memory_new(struct timeline_reader);
}

void timeline_reader_destroy(struct timeline_reader *reader)
{
    if (!reader)
        return;
    timeline_builder_destroy(reader->builder);
    for (size_t i = 0; i < COUNT_OF(reader->threads); i++)
        buffer_deinit(&reader->threads[i].name);
    buffer_deinit(&reader->name);
    buffer_deinit(&reader->when);
    free(reader);
}

static void note_fault(struct timeline_reader *reader, const char *fault, struct line_place place)
{
    if (reader->fault || !fault)
        return;
    reader->fault = fault;
    reader->fault_place = place;
    reader->when.len = 0;
}

void timeline_reader_start_input(struct timeline_reader *reader)
{
    reader->in_section = false;
    reader->when.len = 0;
}

/* Returns the fault, or NULL. So do take_thread() and take_cells(). */
static const char *take_opening(struct timeline_reader *reader, struct str items)
{
    if (!timeline_comments_parse_opening(items, &reader->section))
        return MALFORMED;
    if (!reader->builder)
        reader->builder = timeline_builder_create(TIMELINE_LIMITS);
    if (!timeline_builder_set_clock(reader->builder, reader->section.start))
        return MIXED_CLOCKS;
    timeline_builder_join(reader->builder, &reader->section);
    for (size_t i = 0; i < COUNT_OF(reader->threads); i++)
        reader->threads[i].thread = (struct timeline_thread){0};
    reader->in_section = true;
    reader->when.len = 0;
    return NULL;
}

static struct timeline_owner owner_of(const struct timeline_reader *reader, uint32_t stack,
                                      uint64_t number)
{
    return (struct timeline_owner){stack, number ? &reader->threads[number].thread : NULL,
                                   reader->sections * COUNT_OF(reader->threads) + number};
}

static struct spread spread_of(const struct timeline_reader *reader, const struct cell_text *cell,
                               uint64_t length_ns)
{
    uint64_t start_ns = timeline_position(reader->section.start) + cell->slice * length_ns;
    return (struct spread){start_ns, 0, cell->weight};
}

static const char *take_thread(struct timeline_reader *reader, struct str items)
{
    const struct timeline *section = &reader->section;
    struct thread_comment comment;
    if (!timeline_comments_parse_thread(items, &comment, &reader->name))
        return MALFORMED;
    struct listed_thread *listed = &reader->threads[comment.number];
    listed->thread = comment.thread;
    buffer_swap(&listed->name, &reader->name);
    struct timeline_owner owner = owner_of(reader, 0, comment.number);
    timeline_builder_meet(reader->builder, owner);

    struct cell_text *beat = &comment.activity;
    while (section->beat_ns && cell_text_take(beat)) {
        if (beat->slice >= section->slices * (section->slice_ns / section->beat_ns))
            return MALFORMED;
        struct spread spread = spread_of(reader, beat, section->beat_ns);
        if (!timeline_builder_add_activity(reader->builder, owner, spread))
            return TOO_HEAVY;
    }
    return beat->is_malformed ? MALFORMED : NULL;
}

void timeline_reader_take_comment(struct timeline_reader *reader, struct str line,
                                  struct line_place place)
{
    enum timeline_comment kind = timeline_comments_take_kind(&line);
    reader->sections += kind == TIMELINE_COMMENT_OPENING;
    if (reader->fault)
        return;
    if (kind == TIMELINE_COMMENT_OPENING) {
        note_fault(reader, take_opening(reader, line), place);
    } else if (kind == TIMELINE_COMMENT_THREAD && reader->in_section) {
        note_fault(reader, take_thread(reader, line), place);
    } else if (kind == TIMELINE_COMMENT_WHEN && reader->in_section) {
        reader->when.len = 0;
        buffer_add_str(&reader->when, line);
        reader->when_place = place;
    }
}

bool timeline_reader_expects_stack(const struct timeline_reader *reader)
{
    return reader->when.len > 0;
}

static bool add_cell(struct timeline_reader *reader, uint32_t stack, const struct cell_text *cell)
{
    const struct timeline *section = &reader->section;
    struct timeline_owner owner = owner_of(reader, stack, cell->thread);
    struct spread spread = spread_of(reader, cell, section->slice_ns);
    /* A section with no activity of its own may be joined to others, and then need some. */
    bool is_activity = !section->beat_ns && section->by_thread;
    return timeline_builder_add_cell(reader->builder, owner, spread) &&
           (!is_activity || timeline_builder_add_activity(reader->builder, owner, spread));
}

static const char *take_cells(struct timeline_reader *reader, uint32_t stack, weight_t *sum)
{
    struct cell_text cell;
    if (!timeline_comments_parse_when(buffer_str(&reader->when), &cell))
        return MALFORMED;
    timeline_builder_weigh(reader->builder, cell.step);
    while (cell_text_take(&cell)) {
        if (cell.slice >= reader->section.slices || cell.thread > TIMELINE_MOST_THREADS ||
            (cell.thread != 0) != reader->section.by_thread)
            return MALFORMED;
        *sum += weight_of(cell.weight);
        if (*sum > weight_of(UINT64_MAX) ||
            (stack != STACK_DROPPED && !add_cell(reader, stack, &cell)))
            return TOO_HEAVY;
    }
    return cell.is_malformed ? MALFORMED : NULL;
}

void timeline_reader_take_stack(struct timeline_reader *reader, uint32_t id, weight_t weight,
                                struct line_place place)
{
    bool has_cells = timeline_reader_expects_stack(reader);
    weight_t sum = 0;
    if (has_cells)
        note_fault(reader, take_cells(reader, id, &sum), reader->when_place);
    if (sum != weight)
        note_fault(reader, has_cells ? WRONG_SUM : NO_CELLS, place);
    reader->when.len = 0;
}

bool timeline_reader_was_promised(const struct timeline_reader *reader)
{
    return reader->sections > 0;
}

struct timeline *timeline_reader_finish(struct timeline_reader *reader,
                                        const struct notices *notices)
{
    if (!timeline_reader_was_promised(reader))
        return NULL;
    if (!reader->fault)
        return timeline_builder_finish(reader->builder);
    notice(notices, "%s:%" PRIu64 ": %s", reader->fault_place.input, reader->fault_place.line,
           reader->fault);
    return NULL;
}
