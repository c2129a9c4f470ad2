#include "folded/reader.h"

#include "base/cursor.h"
#include "base/junk.h"
#include "base/scan.h"
#include "base/sniff.h"
#include "base/spool.h"
#include "samples/reader.h"

#include <inttypes.h>

#define PROBE_SIZE (64 * KIB)
#define HELD_IN_MEMORY (32 * MIB)

struct source {
    const char *name;
    uint64_t lines;
    struct junk junk;
};

struct folded_reader {
    struct folded_options options;
    struct folded_summary summary;
    ARRAY(struct source) sources;
    struct spool *held; /* blocks, each after its source's index, while the columns are in doubt */

    /* The line before: its stack's text, name ids, and where in the text each name ends. */
    struct str previous;
    ARRAY(uint32_t) names;
    ARRAY(size_t) ends;
};

struct folded_reader *folded_reader_create(const struct folded_options *options)
{
    struct folded_reader *reader = memory_new(struct folded_reader);
    reader->options = *options;
    if (options->columns == FOLDED_DETECT)
        reader->held = spool_create(HELD_IN_MEMORY, SPOOL_SPILL);
    return reader;
}

void folded_reader_destroy(struct folded_reader *reader)
{
    if (!reader)
        return;
    heading_deinit(&reader->summary.heading);
    array_deinit(&reader->sources);
    spool_destroy(reader->held);
    array_deinit(&reader->names);
    array_deinit(&reader->ends);
    free(reader);
}

static struct str take_line(struct str *text)
{
    /* Lines are long here, so libc's wider vectors win. */
    struct str line = str_take_until(text, '\n');
    scan_prefetch_after(line);
    str_take(&line, BYTE_ORDER_MARK);
    return str_trim(line);
}

static bool drop_count(struct str *line, weight_t *weight)
{
    struct str rest = *line;
    if (!weight_parse(str_drop_word(&rest), weight) || !rest.len)
        return false;
    *line = str_trim_right(rest);
    return true;
}

static bool split_stack(struct folded_reader *reader, struct str text, struct folded_line *line)
{
    size_t common = scan_common_prefix(text, reader->previous);
    size_t shared = reader->ends.count;
    while (shared > 0 && reader->ends.items[shared - 1] > common)
        shared--;
    if (shared > 0 && reader->ends.items[shared - 1] == common && common < text.len &&
        text.ptr[common] != ';')
        shared--;

    reader->names.count = reader->ends.count = shared;
    for (size_t at = shared ? reader->ends.items[shared - 1] + 1 : 0; at < text.len;) {
        if (reader->names.count == SAMPLE_DEPTH_LIMIT)
            return false;
        size_t end = (size_t)(scan_find(text.ptr + at, str_end(text), ';') - text.ptr);
        array_push(&reader->names,
                   intern(reader->options.names, (struct str){text.ptr + at, end - at}));
        array_push(&reader->ends, end);
        at = end + 1;
    }
    reader->previous = text;
    line->stack = (struct stack){reader->names.items, reader->names.count};
    line->shared = shared;
    return true;
}

static bool take_comment(struct folded_reader *reader, const struct source *source, struct str text,
                         struct error *error)
{
    struct heading heading;
    if (!heading_parse(text, &heading))
        return true;
    bool alike = heading_check_alike(&reader->summary.heading, &heading, source->name, error);
    if (alike)
        heading_merge(&reader->summary.heading, &heading);
    heading_deinit(&heading);
    return alike;
}

static bool take_stack(struct folded_reader *reader, const struct source *source, struct str text,
                       struct folded_line *line, struct error *error)
{
    struct folded_summary *summary = &reader->summary;
    if (!split_stack(reader, text, line))
        return fail(error, "%s:%" PRIu64 ": the stack is deeper than the limit of %d frames",
                    source->name, source->lines, SAMPLE_DEPTH_LIMIT);
    summary->lines++;
    summary->total += line->weight;
    summary->old_total += line->old_weight;
    if (summary->total > WEIGHT_LIMIT || summary->old_total > WEIGHT_LIMIT)
        return fail(error, "%s:%" PRIu64 ": the counts add up to more than the limit of %.0e",
                    source->name, source->lines, weight_value(WEIGHT_LIMIT));
    if (line->weight && (!summary->lightest || line->weight < summary->lightest))
        summary->lightest = line->weight;
    summary->has_fractions = summary->has_fractions || line->weight % WEIGHT_ONE;
    reader->options.take(reader->options.context, line);
    return true;
}

/* A thread's name may start with #, but no comment of ours ends in a number. */
static bool is_comment(struct str line)
{
    weight_t weight;
    return str_starts(line, STR("# ")) || (line.ptr[0] == '#' && !drop_count(&line, &weight));
}

static bool parse_block(struct folded_reader *reader, struct source *source, struct str text,
                        struct error *error)
{
    bool two_counts = reader->options.columns == FOLDED_TWO_COUNTS;
    reader->previous = STR("");
    reader->ends.count = 0;
    while (text.len) {
        struct str whole = take_line(&text);
        struct str stack = whole;
        struct folded_line line = {0};
        bool ok = true;
        source->lines++;
        if (!whole.len)
            continue;
        if (is_comment(whole))
            ok = take_comment(reader, source, whole, error);
        else if (drop_count(&stack, &line.weight) &&
                 (!two_counts || drop_count(&stack, &line.old_weight)))
            ok = take_stack(reader, source, stack, &line, error);
        else
            junk_add(&source->junk, source->lines, whole);
        if (!ok)
            return false;
    }
    return true;
}

static bool has_line_with_one_count(struct str text)
{
    while (text.len) {
        struct str line = take_line(&text);
        weight_t last, first;
        if (line.len && !is_comment(line) && drop_count(&line, &last) && !drop_count(&line, &first))
            return true;
    }
    return false;
}

static bool settle_columns(struct folded_reader *reader, enum folded_columns columns,
                           struct error *error)
{
    reader->options.columns = columns;
    spool_close(reader->held);
    SCOPED_BUFFER(batch);
    for (;;) {
        if (!spool_take(reader->held, &batch, error))
            return false;
        if (!batch.len)
            return true;
        struct cursor cursor = cursor_over(buffer_str(&batch));
        struct source *source = &reader->sources.items[cursor_u64(&cursor)];
        if (!parse_block(reader, source, cursor.rest, error))
            return false;
    }
}

static bool take_block(struct folded_reader *reader, struct str text, struct error *error)
{
    if (reader->options.columns == FOLDED_DETECT) {
        if (!has_line_with_one_count(text)) {
            SCOPED_BUFFER(batch);
            buffer_add_u64(&batch, reader->sources.count - 1);
            buffer_add_str(&batch, text);
            return spool_put(reader->held, &batch, error);
        }
        if (!settle_columns(reader, FOLDED_ONE_COUNT, error))
            return false;
    }
    return parse_block(reader, &array_last(&reader->sources), text, error);
}

bool folded_text_is_likely(struct str start)
{
    size_t stacks = 0;
    size_t others = 0;
    while (start.len) {
        struct str line = take_line(&start);
        weight_t weight;
        if (!line.len || is_comment(line))
            continue;
        /* A tracepoint's line can end in a number, too. */
        if (drop_count(&line, &weight) &&
            (str_find_char(line, ';') || !sample_text_is_likely(line)))
            stacks++;
        else if (start.len)
            others++;
    }
    return stacks > others;
}

bool folded_reader_read(struct folded_reader *reader, struct input *input, struct error *error)
{
    if (!sniff_expect_text(input, error) || !input_peek(input, PROBE_SIZE, error))
        return false;
    struct str start = str_head(buffer_str(&input->pending), PROBE_SIZE);
    if (!folded_text_is_likely(start) && sample_text_is_likely(start))
        return fail(error, "%s: these are samples, not folded stacks; pipe them through pcollapse",
                    input->name);

    array_push(&reader->sources, (struct source){.name = input->name});
    struct block block = {0};
    bool ok;
    do
        ok = input_next_block(input, &block, input_cut_at_line, NULL, error) &&
             take_block(reader, block.text, error);
    while (ok && block.text.len);
    block_deinit(&block);
    return ok;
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

bool folded_reader_finish(struct folded_reader *reader, struct folded_summary *summary,
                          struct error *error)
{
    const struct folded_options *options = &reader->options;
    bool detected = options->columns == FOLDED_DETECT;
    if (detected && !settle_columns(reader, FOLDED_TWO_COUNTS, error))
        return false;
    if (!reader->summary.lines) {
        reader->options.columns = detected ? FOLDED_ONE_COUNT : options->columns;
        return fail_no_stacks(reader, error);
    }
    array_each (source, &reader->sources)
        if (!junk_report(&source->junk, source->name, options->strict, options->notices, error))
            return false;

    *summary = reader->summary;
    summary->two_counts = options->columns == FOLDED_TWO_COUNTS;
    reader->summary.heading = (struct heading){0};
    return true;
}
