#include "load/survey.h"

#include "folded/lines.h"
#include "import/importer.h"
#include "samples/comments.h"
#include "samples/frame_line.h"
#include "samples/header_line.h"

enum {
    ENOUGH_WHOLE_STACKS = 3,
    ENOUGH_LINES = 64,
    MOST_WORDS_IN_A_NAME = 4,
    PADDED_ADDRESS_WIDTH = 16,
};

static bool is_timed_sample(struct str line)
{
    struct sample sample;
    struct str frame;
    return header_line_parse(line, ANCHOR_TIME, &sample, &frame) &&
           sample.fields & (FIELD_TID | FIELD_EVENT);
}

/* Whether it has more of a frame than a first word that could be hex. */
static bool is_frame(struct str line)
{
    struct frame frame;
    if (!frame_line_parse(line, &frame))
        return false;
    struct str rest = line;
    bool is_padded = char_is_blank(line.ptr[0]) &&
                     str_end(str_take_word(&rest)) - line.ptr >= PADDED_ADDRESS_WIDTH;
    bool is_named = frame.symbol.len && !str_starts(frame.symbol, STR("( "));
    return str_starts(frame.object, STR("/")) || str_starts(frame.object, STR("[")) ||
           frame.has_offset || line.ptr[0] == '\t' ||
           (is_padded && (frame.address > UINT16_MAX || (is_named && !frame.object.len)));
}

/* A listing's lines start with an address and a colon. */
static bool is_event(struct str name)
{
    uint64_t address;
    return !str_take_hex(&name, &address) || name.len;
}

/* How many lines of samples text it vouches for. A frame vouches for a header of any form too. */
static unsigned count_sample_lines(struct str line)
{
    struct sample sample;
    struct str frame;
    if (is_frame(line))
        return 2;
    if (header_line_parse(line, ANCHOR_TIME, &sample, &frame))
        return 1;
    if (header_line_parse(line, ANCHOR_EVENT, &sample, &frame))
        return is_event(sample.event) && (!frame.len || is_frame(frame));
    return header_line_parse(line, ANCHOR_NONE, &sample, &frame) && frame.len && is_frame(frame);
}

static bool has_letter(struct str text)
{
    for (size_t i = 0; i < text.len; i++)
        if ((char_is_word(text.ptr[i]) && !char_is_digit(text.ptr[i])) || text.ptr[i] & 0x80)
            return true;
    return false;
}

/* In prose and source code, a blank follows a semicolon. */
static bool is_whole_stack(struct str stack)
{
    const char *semicolon = str_find_char(stack, ';');
    return semicolon && !str_starts(str_between(semicolon, str_end(stack)), STR("; "));
}

/* Whether any other stack is a name or several, and not the start of a table's row or of a
 * sentence. */
static bool is_name(struct str stack)
{
    struct str rest = stack;
    weight_t old_weight;
    if (str_find_char(stack, '\t'))
        return false;
    if (weight_parse(str_drop_word(&rest), &old_weight) && rest.len)
        stack = str_trim_right(rest);
    size_t words = 0;
    for (rest = stack; str_take_word(&rest).len;)
        words++;
    return has_letter(stack) && !str_find(stack, STR("  ")) &&
           !char_is_one_of(str_end(stack)[-1], ",:=|") &&
           (words <= MOST_WORDS_IN_A_NAME || str_find_char(stack, '(') ||
            str_find_char(stack, ';') || str_find_char(stack, '<'));
}

/* A frame of DTrace's is one word, and is indented or has an offset. */
static void follow_bare_stack(struct survey *survey, struct str line)
{
    struct str rest = line, word = str_take_word(&rest);
    uint64_t count;
    bool is_count = str_to_decimal(word, &count), is_alone = !str_trim(rest).len;
    survey->has_count |= is_count && is_alone;
    survey->has_bare_stack |= survey->follows_frame && is_count && is_alone;
    survey->follows_frame = !is_count && !is_frame(line) &&
                            (str_find(line, STR("+0x")) ||
                             (is_alone && word.ptr > line.ptr && char_is_word(str_end(word)[-1])));
}

static enum survey_verdict judge_comment(struct str line)
{
    if (comments_role_of(line) == COMMENT_OPENING)
        return SURVEY_SAMPLES;
    return str_starts(line, STR("# pflame ")) || str_starts(line, STR("# timeline "))
               ? SURVEY_FOLDED
               : SURVEY_UNSURE;
}

static void count_line(struct survey *survey, struct str line)
{
    struct str rest = line, stack;
    struct frame frame;
    enum folded_line_kind kind = folded_take_line(&rest, &stack);
    unsigned sample_lines = count_sample_lines(line);
    if (kind == FOLDED_LINE_STACK && is_whole_stack(stack)) {
        survey->whole_stacks++;
    } else if (sample_lines) {
        survey->sample_lines += sample_lines;
        survey->could_be_misread = true;
    } else if (kind == FOLDED_LINE_STACK && !str_starts(line, STR("     ")) && is_name(stack)) {
        survey->stack_lines++;
        survey->could_be_misread = true;
    } else if (!header_line_is_comment(str_trim(line)) &&
               !(survey->sample_lines && frame_line_is_srcline(line))) {
        junk_add(&survey->others, survey->lines, line);
        survey->could_be_misread |= kind == FOLDED_LINE_STACK || frame_line_parse(line, &frame);
    }
}

static enum survey_verdict judge_counts(const struct survey *survey, uint64_t fewest_lines)
{
    uint64_t stacks = survey->stack_lines + survey->whole_stacks;
    uint64_t ours = stacks + survey->sample_lines;
    if (survey->lookalike || survey->has_bare_stack || ours < fewest_lines ||
        ours < survey->others.count)
        return SURVEY_UNSURE;
    return stacks > survey->sample_lines ? SURVEY_FOLDED : SURVEY_SAMPLES;
}

void survey_take_line(struct survey *survey, struct str line)
{
    SCOPED_BUFFER(plain);
    line = import_plain_line(line, &plain);
    struct str trimmed = str_trim_left(line);
    survey->lines++;
    if (!trimmed.len || (survey->verdict = judge_comment(trimmed)))
        return;
    uint64_t whole_stacks = survey->whole_stacks;
    count_line(survey, line);
    if (survey->whole_stacks > whole_stacks) {
        if (!survey->importer && survey->whole_stacks >= ENOUGH_WHOLE_STACKS)
            survey->verdict = SURVEY_FOLDED;
    } else if (survey->importer && lookalike_line_suits(trimmed, survey->importer)) {
        survey->verdict = SURVEY_IMPORTERS;
    } else if (!header_line_is_comment(trimmed) && is_timed_sample(line)) {
        /* A tool's log may have such lines too, so an importer waits for the end. */
        survey->verdict = survey->importer ? SURVEY_UNSURE : SURVEY_SAMPLES;
    } else {
        if (!survey->lookalike)
            survey->lookalike = lookalike_of_line(trimmed);
        follow_bare_stack(survey, line);
        if (!survey->importer)
            survey->verdict = judge_counts(survey, ENOUGH_LINES);
    }
}

void survey_finish(struct survey *survey)
{
    if (survey->verdict)
        return;
    bool is_mostly_stacks = survey->whole_stacks * ENOUGH_WHOLE_STACKS >= survey->others.count;
    survey->verdict = survey->whole_stacks && (is_mostly_stacks || !survey->lookalike)
                          ? SURVEY_FOLDED
                          : judge_counts(survey, 1);
}
