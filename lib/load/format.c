#include "load/format.h"

#include "base/scan.h"
#include "base/text.h"
#include "folded/lines.h"
#include "folded/timeline_comments.h"
#include "samples/comments.h"
#include "samples/frame_line.h"
#include "samples/header_line.h"

/* How much of an input each question looks at. */
#define MAGIC_PROBE 8
#define TRACE_STAT_PROBE KIB
#define FOLDED_PROBE (16 * KIB)
#define SAMPLES_PROBE (64 * KIB)

static bool is_recording(struct str start)
{
    return str_starts(start, STR("PERFILE2")) || str_starts(start, STR("2ELIFREP")) ||
           str_starts(start, STR("PERFFILE"));
}

static const char *describe_foreign(struct str start)
{
    static const char utf16[] = "UTF-16 text; convert it with iconv -f UTF-16 -t UTF-8";
    static const struct {
        const char *magic, *description;
    } kinds[] = {
        {"\x1f\x8b", "compressed with gzip; pipe it through zcat"},
        {"\x28\xb5\x2f\xfd", "compressed with zstd; pipe it through zstdcat"},
        {"\xfd\x37zXZ", "compressed with xz; pipe it through xzcat"},
        {"BZh9", "compressed with bzip2; pipe it through bzcat"},
        {"\x04\x22\x4d\x18", "compressed with lz4; pipe it through lz4cat"},
        {"PK\x03\x04", "a zip archive; pipe the file it holds from unzip -p"},
        {"\177ELF", "a program, not a profile; record it with prec -- PROGRAM"},
        {"<?xml", "XML or a finished SVG, not a profile; open it in a browser"},
        {"\xff\xfe", utf16},
        {"\xfe\xff", utf16},
    };
    if (is_recording(start))
        return "a perf.data recording; turn it into samples with pscript";
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (str_starts(start, str_from(kinds[i].magic)))
            return kinds[i].description;
    if (start.len >= 4 && start.ptr[0] && !start.ptr[1] && start.ptr[2] && !start.ptr[3])
        return "UTF-16 text; convert it with iconv -f UTF-16LE -t UTF-8";
    const char *carriage_return = str_find_char(start, '\r');
    if (carriage_return && carriage_return + 1 < str_end(start) && !str_find_char(start, '\n') &&
        str_find_last(start, '\r') > carriage_return)
        return "text whose lines end in a carriage return alone; pipe it through tr '\\r' '\\n'";
    return NULL;
}

bool format_expect_text(struct input *input, struct error *error)
{
    if (!input_peek(input, MAGIC_PROBE, error))
        return false;
    const char *foreign = describe_foreign(buffer_str(&input->pending));
    if (foreign)
        return fail(error, "%s: this is %s", input->name, foreign);
    if (str_starts(buffer_str(&input->pending), BYTE_ORDER_MARK))
        input_skip(input, BYTE_ORDER_MARK.len);
    return true;
}

static bool resembles_samples(struct str start)
{
    if (str_starts(start, STR(COMMENT_RULE)) || header_line_find_anchor(start) != ANCHOR_NONE)
        return true;
    while (start.len) {
        struct str line = scan_take_until(&start, '\n');
        struct frame frame;
        if (str_starts(line, STR("\t")) && frame_line_parse(line, &frame))
            return true;
    }
    return false;
}

static bool resembles_folded(struct str start)
{
    size_t stacks = 0;
    size_t others = 0;
    while (start.len) {
        struct str stack;
        enum folded_line_kind kind = folded_take_line(&start, &stack);
        /* A tracepoint's line can end in a number, too. */
        if (kind == FOLDED_LINE_STACK && (str_find_char(stack, ';') || !resembles_samples(stack)))
            stacks++;
        else if (kind != FOLDED_LINE_COMMENT && start.len) /* the last line may be incomplete */
            others++;
    }
    return stacks > others;
}

/* Its comments can be longer than any probe, so that no stack is in sight. */
static bool has_timeline(struct str start)
{
    while (start.len) {
        struct str line;
        if (folded_take_line(&start, &line) != FOLDED_LINE_COMMENT)
            return false;
        if (timeline_comments_take_kind(&line) != TIMELINE_COMMENT_NONE)
            return true;
    }
    return false;
}

static bool is_samples(struct str peeked)
{
    struct str start = str_head(peeked, SAMPLES_PROBE);
    return !has_timeline(start) && !resembles_folded(start) && resembles_samples(start);
}

static bool is_folded(struct str peeked)
{
    struct str start = str_head(peeked, FOLDED_PROBE);
    if (has_timeline(start))
        return true;
    if (resembles_samples(start))
        return false;
    /* One folded line can be longer than the probe. */
    return resembles_folded(start) || (start.len == FOLDED_PROBE && str_find_char(start, ';') &&
                                       !str_find(peeked, STR("\n\n")));
}

bool format_is_trace_stat_heading(struct str line)
{
    return str_equal(str_take_word(&line), STR("Function")) &&
           str_equal(str_take_word(&line), STR("Hit"));
}

static bool is_trace_stat(struct str peeked)
{
    const int most_lines_above = 4;
    for (int i = 0; i < most_lines_above; i++)
        if (format_is_trace_stat_heading(str_take_until(&peeked, '\n')))
            return true;
    return false;
}

bool format_detect(struct input *input, enum format format, bool *matches, struct error *error)
{
    static const struct {
        size_t probe_size;
        bool (*test)(struct str peeked);
        bool is_text;
    } formats[] = {
        [FORMAT_SAMPLES] = {SAMPLES_PROBE, is_samples, true},
        [FORMAT_FOLDED] = {FOLDED_PROBE, is_folded, true},
        [FORMAT_RECORDING] = {MAGIC_PROBE, is_recording, false},
        [FORMAT_TRACE_STAT] = {TRACE_STAT_PROBE, is_trace_stat, true},
    };
    bool is_text = formats[format].is_text;
    if ((is_text && !format_expect_text(input, error)) ||
        !input_peek(input, formats[format].probe_size, error))
        return false;
    *matches = formats[format].test(buffer_str(&input->pending));
    return is_text || *matches || format_expect_text(input, error);
}
