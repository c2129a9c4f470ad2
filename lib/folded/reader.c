#include "folded/reader.h"

#include "base/cursor.h"
#include "base/side_task.h"
#include "base/spool.h"
#include "folded/heading.h"
#include "folded/lines.h"
#include "folded/timeline_reader.h"
#include "profile/naming.h"

#include <inttypes.h>

#define HELD_IN_MEMORY (32 * MIB)
#define WORTH_A_THREAD MIB

struct source {
    const char *name;
    uint64_t lines;
    struct junk junk;
};

struct folded_reader {
    struct folded_options options;
    struct profile_summary summary;
    bool has_stacks;
    bool drops_lines;
    ARRAY(struct source) sources;
    struct spool *held; /* blocks, each after its source's index, while the columns are in doubt */
    struct timeline_reader *times; /* NULL unless the sink wants a timeline */

    ARRAY(uint32_t) ids;   /* of the names in the block in hand */
    ARRAY(uint32_t) stack; /* the latest */
};

/* A block on its way. While a thread takes the stacks of one, the next is read and parsed. */
struct batch {
    struct folded_reader *reader;
    struct block block;
    struct folded_lines lines;
    struct side_task task;
    bool failed;
    struct error error;
};

struct folded_reader *folded_reader_create(const struct folded_options *options)
{
    struct folded_reader *reader = memory_new(struct folded_reader);
    reader->options = *options;
    if (options->columns == FOLDED_DETECT)
        reader->held = spool_create(HELD_IN_MEMORY, SPOOL_SPILL);
    if (options->sink.id_of_latest)
        reader->times = timeline_reader_create();
    return reader;
}

void folded_reader_destroy(struct folded_reader *reader)
{
    if (!reader)
        return;
    measure_deinit(&reader->summary.measure);
    array_deinit(&reader->sources);
    spool_destroy(reader->held);
    timeline_reader_destroy(reader->times);
    array_deinit(&reader->ids);
    array_deinit(&reader->stack);
    free(reader);
}

static bool take_comment(struct folded_reader *reader, const struct source *source, struct str text,
                         struct error *error)
{
    struct measure measure;
    if (!heading_parse(text, &measure))
        return true;
    reader->drops_lines |= measure.has_lines && !reader->options.sink.takes_lines;
    measure.has_lines &= reader->options.sink.takes_lines;
    bool alike = measure_check_alike(&reader->summary.measure, &measure, source->name, error);
    if (alike)
        measure_merge(&reader->summary.measure, &measure);
    measure_deinit(&measure);
    return alike;
}

/* A difference has no timeline. */
static bool reads_times(const struct folded_reader *reader)
{
    return reader->times && reader->options.columns != FOLDED_TWO_COUNTS;
}

/* Passes on the comments from `*next` on that come before line `end` of the block. */
static void take_times(struct folded_reader *reader, const struct source *source,
                       const struct folded_lines *lines, size_t *next, uint32_t end)
{
    if (!reads_times(reader))
        return;
    for (; *next < lines->comments.count && lines->comments.items[*next].number < end; ++*next) {
        const struct comment_line *comment = &lines->comments.items[*next];
        struct line_place place = {source->name, source->lines + comment->number};
        timeline_reader_take_comment(reader->times, comment->text, place);
    }
}

static void give_stack(struct folded_reader *reader, const struct stack_line *line,
                       struct line_place place)
{
    const struct stack_sink *sink = &reader->options.sink;
    const struct weighted_stack weighted = {
        .stack = {reader->stack.items, line->depth},
        .shared = line->shared,
        .weight = line->weight,
        .old_weight = line->old_weight,
        .has_lines = reader->summary.measure.has_lines,
        .has_cells = reads_times(reader) && timeline_reader_expects_stack(reader->times),
    };
    sink->take(sink->context, &weighted);
    uint32_t id = weighted.has_cells ? sink->id_of_latest(sink->context) : STACK_DROPPED;
    if (reads_times(reader))
        timeline_reader_take_stack(reader->times, id, line->weight, place);
}

static bool take_stack(struct folded_reader *reader, const struct source *source,
                       const struct stack_line *line, struct error *error)
{
    struct profile_summary *summary = &reader->summary;
    uint64_t number = source->lines + line->number;
    if (line->depth > SAMPLE_DEPTH_LIMIT)
        return fail(error, SAMPLE_TOO_DEEP, source->name, (uintmax_t)number, SAMPLE_DEPTH_LIMIT);
    reader->has_stacks = true;
    summary->total += line->weight;
    summary->old_total += line->old_weight;
    if (summary->total > WEIGHT_LIMIT || summary->old_total > WEIGHT_LIMIT)
        return fail(error, "%s:%" PRIu64 ": the counts add up to more than the limit of %.0e",
                    source->name, number, weight_value(WEIGHT_LIMIT));
    if (line->weight && (!summary->lightest || line->weight < summary->lightest))
        summary->lightest = line->weight;
    summary->has_fractions = summary->has_fractions || line->weight % WEIGHT_ONE;
    give_stack(reader, line, (struct line_place){source->name, number});
    return true;
}

static void intern_without_lines(struct interner *names, const struct folded_lines *lines,
                                 uint32_t *ids)
{
    SCOPED_BUFFER(function);
    array_each (name, &lines->names) {
        function.len = 0;
        naming_add_without_line(&function, name->text);
        *ids++ = intern(names, buffer_str(&function));
    }
}

static bool take_lines(struct folded_reader *reader, struct source *source,
                       const struct folded_lines *lines, struct error *error)
{
    array_each (comment, &lines->comments)
        if (!take_comment(reader, source, comment->text, error))
            return false;
    uint32_t *id = array_reserve(&reader->ids, lines->names.count);
    if (reader->drops_lines)
        intern_without_lines(reader->options.sink.names, lines, id);
    else
        intern_all(reader->options.sink.names, lines->names.items, lines->names.count, id);
    if (reads_times(reader) && !source->lines)
        timeline_reader_start_input(reader->times);
    size_t next_comment = 0;
    array_each (line, &lines->stacks) {
        take_times(reader, source, lines, &next_comment, line->number);
        uint32_t *stack = array_reserve(&reader->stack, line->depth);
        for (size_t i = line->shared; i < line->depth; i++)
            stack[i] = *id++;
        if (!take_stack(reader, source, line, error))
            return false;
    }
    take_times(reader, source, lines, &next_comment, UINT32_MAX);

    uint64_t junk_count = source->junk.count + lines->junk.count;
    if (!source->junk.count) {
        source->junk = lines->junk;
        source->junk.first_line += source->lines;
    }
    source->junk.count = junk_count;
    source->lines += lines->count;
    return true;
}

static bool settle_columns(struct folded_reader *reader, enum folded_columns columns,
                           struct error *error)
{
    reader->options.columns = columns;
    spool_close(reader->held);
    SCOPED_BUFFER(held);
    struct folded_lines lines = {0};
    bool ok = true;
    while (ok && (ok = spool_take(reader->held, &held, error)) && held.len) {
        struct cursor cursor = cursor_over(buffer_str(&held));
        struct source *source = &reader->sources.items[cursor_u64(&cursor)];
        folded_lines_parse(&lines, cursor.rest, columns == FOLDED_TWO_COUNTS);
        ok = take_lines(reader, source, &lines, error);
    }
    folded_lines_deinit(&lines);
    return ok;
}

/* Leaves `lines` empty if the block must be held. */
static bool parse_block(struct folded_reader *reader, struct str text, struct folded_lines *lines,
                        struct error *error)
{
    if (reader->options.columns == FOLDED_DETECT) {
        if (!folded_text_has_single_count(text)) {
            SCOPED_BUFFER(held);
            buffer_add_u64(&held, reader->sources.count - 1);
            buffer_add_str(&held, text);
            return spool_put(reader->held, &held, error);
        }
        if (!settle_columns(reader, FOLDED_ONE_COUNT, error))
            return false;
    }
    folded_lines_parse(lines, text, reader->options.columns == FOLDED_TWO_COUNTS);
    return true;
}

static void *take_batch(void *context)
{
    struct batch *batch = context;
    struct folded_reader *reader = batch->reader;
    batch->failed =
        !take_lines(reader, &array_last(&reader->sources), &batch->lines, &batch->error);
    return NULL;
}

static bool finish_batch(struct batch *batch, struct error *error)
{
    side_task_finish(&batch->task);
    if (batch->failed)
        *error = batch->error;
    return !batch->failed;
}

static bool read_blocks(struct folded_reader *reader, struct input *input, struct error *error)
{
    struct batch batches[] = {{.reader = reader}, {.reader = reader}};
    bool ok = true;
    for (size_t turn = 0;; turn = !turn) {
        struct batch *batch = &batches[turn];
        ok = input_next_block(input, &batch->block, input_split_at_line, NULL, error) &&
             parse_block(reader, batch->block.text, &batch->lines, error);
        ok = finish_batch(&batches[!turn], error) && ok;
        if (!ok || !batch->block.text.len)
            break;
        side_task_start(&batch->task, take_batch, batch,
                        batch->lines.count && batch->block.text.len >= WORTH_A_THREAD);
    }
    for (size_t i = 0; i < COUNT_OF(batches); i++) {
        block_deinit(&batches[i].block);
        folded_lines_deinit(&batches[i].lines);
    }
    return ok;
}

bool folded_reader_read(struct folded_reader *reader, struct input *input, struct error *error)
{
    array_push(&reader->sources, (struct source){.name = input->name});
    return read_blocks(reader, input, error);
}

static bool fail_no_stacks(const struct folded_reader *reader, struct error *error)
{
    array_each (source, &reader->sources)
        if (source->junk.count)
            return fail(error,
                        "%s:%" PRIu64 ": no stacks; expected lines like 'main;work %s', not: %s",
                        source->name, source->junk.first_line,
                        reader->options.columns == FOLDED_TWO_COUNTS ? "12 15" : "12",
                        source->junk.first_text);
    return fail(error, "%s: no stacks: the input is empty", array_last(&reader->sources).name);
}

bool folded_reader_finish(struct folded_reader *reader, struct profile_summary *summary,
                          struct error *error)
{
    const struct folded_options *options = &reader->options;
    bool detected = options->columns == FOLDED_DETECT;
    if (detected && !settle_columns(reader, FOLDED_TWO_COUNTS, error))
        return false;
    if (!reader->has_stacks) {
        reader->options.columns = detected ? FOLDED_ONE_COUNT : options->columns;
        return fail_no_stacks(reader, error);
    }
    array_each (source, &reader->sources)
        if (!junk_report(&source->junk, source->name, options->strict, options->notices, error))
            return false;

    *summary = reader->summary;
    summary->is_differential = options->columns == FOLDED_TWO_COUNTS;
    reader->summary.measure = (struct measure){0};
    if (reads_times(reader)) {
        summary->promises_timeline = timeline_reader_was_promised(reader->times);
        summary->timeline = timeline_reader_finish(reader->times, options->notices);
    }
    return true;
}
