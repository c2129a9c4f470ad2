#include "load/format.h"

#include "base/scan.h"
#include "base/text.h"
#include "folded/lines.h"
#include "folded/timeline_comments.h"
#include "load/survey.h"
#include "samples/comments.h"
#include "samples/frame_line.h"
#include "samples/header_line.h"

/* How much of an input each question looks at. */
#define MAGIC_PROBE 8
#define TRACE_STAT_PROBE KIB
#define FOLDED_PROBE (16 * KIB)
#define SAMPLES_PROBE (64 * KIB)
#define SURVEY_PROBE (256 * KIB)

static bool is_recording(struct str start)
{
    return str_starts(start, STR("PERFILE2")) || str_starts(start, STR("2ELIFREP")) ||
           str_starts(start, STR("PERFFILE"));
}

/* `importer` is NULL if samples or folded stacks were expected. */
static bool refuse(const struct input *input, const struct lookalike *format, const char *importer,
                   struct error *error)
{
    SCOPED_BUFFER(expected);
    if (importer)
        buffer_printf(&expected, ", not from %s", importer);
    if (format->importer)
        return fail(error, "%s: this is %s%s; read it with pcollapse --from %s", input->name,
                    format->description, buffer_cstr(&expected), format->importer);
    return fail(error, "%s: this is %s%s; %s", input->name, format->description,
                buffer_cstr(&expected), format->advice);
}

static void skip_byte_order_mark(struct input *input)
{
    if (str_starts(buffer_str(&input->pending), BYTE_ORDER_MARK))
        input_skip(input, BYTE_ORDER_MARK.len);
}

/* Sets `format` to NULL if the input may be lines of text. */
static bool look_at_start(struct input *input, const struct lookalike **format, struct error *error)
{
    /* A live stream is not waited for: its first line shows that it is text. */
    for (size_t size = MAGIC_PROBE;; size = input->pending.len + 1) {
        if (!input_peek(input, size, error))
            return false;
        struct str start = buffer_str(&input->pending);
        *format = lookalike_of_start(start);
        bool is_text = !*format && str_find_char(str_skip(start, MAGIC_PROBE), '\n');
        if (is_text || input->ended || start.len >= FOLDED_PROBE)
            break;
    }
    skip_byte_order_mark(input);
    return true;
}

/* Waits for no more lines than it needs. */
static bool survey_input(struct input *input, struct survey *survey, struct error *error)
{
    for (size_t done = 0; !survey->verdict && done < SURVEY_PROBE;) {
        struct str rest = str_skip(buffer_str(&input->pending), done);
        if (str_find_char(rest, '\n') || (input->ended && rest.len)) {
            struct str line = str_take_until(&rest, '\n');
            survey_take_line(survey, line);
            done += line.len + 1;
        } else if (input->ended || input->pending.len >= SURVEY_PROBE) {
            break;
        } else if (!input_peek(input, input->pending.len + 1, error)) {
            return false;
        }
    }
    survey_finish(survey);
    return true;
}

/* NULL if it is the importer's, or if there is no telling. */
static const struct lookalike *format_surveyed(const struct survey *survey)
{
    static const struct lookalike samples = {"samples text", .advice = "leave out --from"},
                                  folded = {"folded stacks", "folded"};
    switch (survey->verdict) {
    case SURVEY_IMPORTERS:
        return NULL;
    case SURVEY_SAMPLES:
        return &samples;
    case SURVEY_FOLDED:
        return &folded;
    default:
        return survey->lookalike || !survey->has_bare_stack ? survey->lookalike : &lookalike_dtrace;
    }
}

/* Sets `verdict` to which of the two it is, if that is plain. */
static bool expect_samples_or_folded(struct input *input, enum survey_verdict *verdict,
                                     struct error *error)
{
    const struct lookalike *format;
    struct survey survey = {0};
    if (!look_at_start(input, &format, error))
        return false;
    if (format)
        return refuse(input, format, NULL, error);
    if (!survey_input(input, &survey, error))
        return false;
    *verdict = survey.verdict;
    if (survey.verdict)
        return true;
    if (format_surveyed(&survey))
        return refuse(input, format_surveyed(&survey), NULL, error);
    /* Otherwise the reader will find nothing, and say what it expected. */
    if (survey.could_be_misread && survey.others.count > 1)
        return fail(error,
                    "%s:%ju: no samples or folded stacks; expected the text of prec, pscript, "
                    "perf script or pcollapse, not: %s",
                    input->name, (uintmax_t)survey.others.first_line, survey.others.first_text);
    return true;
}

static bool is_read_by(const struct lookalike *format, const struct importer *importer)
{
    if (format->importer)
        return strcmp(format->importer, importer->name) == 0;
    /* Such an importer is strict, and says itself what is amiss. */
    return importer->read && (format == &lookalike_json || format == &lookalike_gzip);
}

bool format_expect_import(struct input *input, const struct importer *importer, struct error *doubt,
                          struct error *error)
{
    const struct lookalike *format;
    struct survey survey = {.importer = importer->name};
    *doubt->message = '\0';
    if (!look_at_start(input, &format, error))
        return false;
    if (format)
        return is_read_by(format, importer) || refuse(input, format, importer->name, error);
    if (!survey_input(input, &survey, error))
        return false;

    format = format_surveyed(&survey);
    /* Any lines before a number would make a stack of DTrace's. The others take only their own. */
    bool takes_anything = is_read_by(&lookalike_dtrace, importer);
    if (!format && takes_anything && !survey.verdict && survey.has_count && survey.others.count)
        return fail(error, "%s: no stacks: this is not from %s", input->name, importer->name);
    if (!format || is_read_by(format, importer))
        return true;
    bool may_follow = importer->take_line && !takes_anything && input->pending.len >= SURVEY_PROBE;
    return refuse(input, format, importer->name, may_follow ? doubt : error) || may_follow;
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
    /* Cut after the first colon of a "::", a stack would pass for a header that ends in an event.
     */
    size_t whole_lines = start.len < FOLDED_PROBE ? start.len : input_split_at_line(start, NULL);
    if (resembles_samples(str_head(start, whole_lines)))
        return false;
    /* One folded line can be longer than the probe. */
    return resembles_folded(start) || (start.len == FOLDED_PROBE && str_find_char(start, ';') &&
                                       !str_find(peeked, STR("\n\n")));
}

bool format_expect_text(struct input *input, struct error *error)
{
    enum survey_verdict verdict;
    if (!expect_samples_or_folded(input, &verdict, error))
        return false;
    if (verdict == SURVEY_FOLDED && is_folded(buffer_str(&input->pending)))
        return fail(error, "%s: no samples: these stacks are already folded; give them to pflame",
                    input->name);
    return true;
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
        bool is_own_kind; /* and neither samples nor folded stacks */
    } formats[] = {
        [FORMAT_SAMPLES] = {SAMPLES_PROBE, is_samples, false},
        [FORMAT_FOLDED] = {FOLDED_PROBE, is_folded, false},
        [FORMAT_RECORDING] = {MAGIC_PROBE, is_recording, true},
        [FORMAT_TRACE_STAT] = {TRACE_STAT_PROBE, is_trace_stat, true},
    };
    bool is_own_kind = formats[format].is_own_kind;
    enum survey_verdict verdict;
    if ((!is_own_kind && !expect_samples_or_folded(input, &verdict, error)) ||
        !input_peek(input, formats[format].probe_size, error))
        return false;
    if (format == FORMAT_TRACE_STAT)
        skip_byte_order_mark(input);
    *matches = formats[format].test(buffer_str(&input->pending));
    return !is_own_kind || *matches || format_expect_text(input, error);
}
