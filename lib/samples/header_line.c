#include "samples/header_line.h"

#include "base/scan.h"
#include "samples/event_name.h"
#include "samples/thread_name.h"

/* Where numbers are ambiguous, the width that perf pads each to tells them apart. */
enum {
    COMM_LIMIT = 15,
    MISC_WIDTH = 6,
    SECONDS_WIDTH = 5,
    PERIOD_WIDTH = 10,
    ADDRESS_WIDTH = 16,
    SHORT_NUMBER_DIGITS = 3,
    MILLISECOND_DIGITS = 3,
    MICROSECOND_DIGITS = 6,
    NANOSECOND_DIGITS = 9,
};

static size_t count_digits_before(struct str line, const char *at)
{
    const char *first = at;
    while (first > line.ptr && char_is_digit(first[-1]))
        first--;
    return (size_t)(at - first);
}

static size_t count_blanks_before(struct str line, const char *at)
{
    struct str before = str_between(line.ptr, at);
    return before.len - str_trim_right(before).len;
}

/* The first word at or after `from` like "812.100250:", without the colon. Empty if none. */
static struct str find_time_of(struct str line, const char *from, bool any_decimals)
{
    const char *end = str_end(line);
    for (const char *colon = from; (colon = scan_find(colon, end, ':')) < end; colon++) {
        size_t decimals = count_digits_before(line, colon);
        bool fits = any_decimals ? decimals && decimals <= NANOSECOND_DIGITS
                                 : decimals == MICROSECOND_DIGITS || decimals == NANOSECOND_DIGITS;
        if (!fits || (colon + 1 < end && !char_is_blank(colon[1])) || colon - decimals == line.ptr)
            continue;
        const char *point = colon - decimals - 1;
        const char *start = point - count_digits_before(line, point);
        if (*point == '.' && start < point && (start == line.ptr || char_is_blank(start[-1])))
            return str_between(start, colon);
    }
    return STR("");
}

/* As perf prints it. */
static struct str find_time(struct str line, const char *from)
{
    return find_time_of(line, from, false);
}

static bool take_id(struct str *text, int32_t *id)
{
    uint64_t value;
    if (str_take(text, STR("-1")))
        *id = -1;
    else if (str_take_decimal(text, &value) && value <= INT32_MAX)
        *id = (int32_t)value;
    else
        return false;
    return true;
}

static void drop_cpu(struct str *text, struct sample *sample)
{
    struct str rest = *text;
    struct str word = str_drop_word(&rest);
    uint64_t cpu;
    if (word.len < sizeof "[000]" - 1 || !str_take(&word, STR("[")) || !str_drop(&word, STR("]")))
        return;
    if (str_to_decimal(word, &cpu)) {
        sample->cpu = (uint32_t)cpu;
        sample->fields |= FIELD_CPU;
    } else if (!str_equal(word, STR("-01"))) {
        return;
    }
    *text = rest;
}

static bool time_lacks_padding(struct str line)
{
    struct str time = find_time(line, line.ptr);
    if (!time.len)
        return find_time_of(line, line.ptr, true).len;
    struct str seconds = str_take_until(&time, '.');
    return seconds.len && count_blanks_before(line, seconds.ptr) + seconds.len <= SECONDS_WIDTH;
}

/* In "tray pool 1   812.2:" the 1 lacks the padding of a thread id, which other fields have. */
static bool number_ends_comm(struct str line, struct str word)
{
    return word.len <= SHORT_NUMBER_DIGITS && word.ptr[0] != '0' &&
           count_blanks_before(line, word.ptr) == 1 &&
           str_trim_left(str_between(line.ptr, str_end(word))).len <= COMM_LIMIT &&
           (word.len < SHORT_NUMBER_DIGITS || str_find(line, STR("  "))) &&
           !time_lacks_padding(line);
}

static void drop_ids(struct str line, struct str *text, struct sample *sample)
{
    struct str rest = *text;
    struct str word = str_drop_word(&rest);
    struct str digits = word;
    int32_t first;
    if (!take_id(&digits, &first))
        return;
    if (str_take(&digits, STR("/"))) {
        if (!take_id(&digits, &sample->tid) || digits.len)
            return;
        sample->pid = first;
        sample->fields |= FIELD_PID;
    } else if (digits.len || number_ends_comm(line, word)) {
        return;
    } else {
        sample->tid = first;
    }
    sample->fields |= FIELD_TID;
    *text = rest;
}

/* With no time between them, only its width tells a lone period from a thread id. */
static void drop_period(struct str line, struct str *text, struct sample *sample)
{
    struct str rest = *text;
    struct str word = str_drop_word(&rest);
    if (str_to_decimal(word, &sample->period) &&
        count_blanks_before(line, word.ptr) + word.len >= PERIOD_WIDTH) {
        sample->fields |= FIELD_PERIOD;
        *text = rest;
    }
}

/* -F +misc puts letters for the CPU's mode after the ids: "4201 [000] U     ". */
static void drop_misc(struct str *text)
{
    struct str rest = *text;
    struct str word = str_drop_word(&rest);
    for (size_t i = 0; i < word.len; i++)
        if (!char_is_one_of(word.ptr[i], "KUHGgMESp"))
            return;
    rest = str_trim_right(rest);
    if (rest.len && str_end(*text) - word.ptr >= MISC_WIDTH &&
        (char_is_digit(str_end(rest)[-1]) || str_ends(rest, STR("]"))))
        *text = rest;
}

/* `text` is the part of `line` before the time or period. */
static void parse_thread(struct str line, struct str text, struct sample *sample)
{
    drop_misc(&text);
    drop_cpu(&text, sample);
    drop_ids(line, &text, sample);
    sample->comm = str_trim(text);
    if (sample->comm.len)
        sample->fields |= FIELD_COMM;
}

/* Where the frame in `text` starts: at the last hex word that is padded like an address. */
static const char *find_padded_address(struct str text)
{
    const char *found = NULL;
    for (struct str rest = text; rest.len;) {
        const char *padding = rest.ptr;
        struct str word = str_take_word(&rest);
        uint64_t address;
        if (str_end(word) - padding >= ADDRESS_WIDTH && str_take_hex(&word, &address) && !word.len)
            found = padding;
    }
    return found;
}

static struct str find_frame(struct str text, bool after_arguments)
{
    bool has_object = str_ends(text, STR(")"));
    if (after_arguments &&
        !(has_object && (str_find(text, STR(" ([")) || str_find(text, STR(" (/")))))
        return STR("");
    const char *start = find_padded_address(text);
    if (start)
        return str_between(start, str_end(text));

    struct str rest = str_trim_left(text);
    uint64_t address;
    bool is_frame = !after_arguments && str_take_hex(&rest, &address) && str_starts(rest, STR(" "));
    return is_frame ? text : STR("");
}

static void parse_tail(struct str text, struct sample *sample, struct str *frame_text)
{
    text = str_trim_right(text);
    *frame_text = text.len ? find_frame(text, event_name_is_tracepoint(sample->event)) : text;
    sample->trace = str_head(text, text.len - frame_text->len);
    str_take(&sample->trace, STR(" "));
    if (sample->trace.len)
        sample->fields |= FIELD_TRACE;
}

static void take_period(struct str *text, struct sample *sample)
{
    struct str rest = str_trim_left(*text);
    if (!str_take_decimal(&rest, &sample->period) || (rest.len && !char_is_blank(rest.ptr[0])))
        return;
    /* An address can be all digits, too. */
    if (text->len - rest.len > ADDRESS_WIDTH) {
        struct str ahead = rest;
        if (!str_ends(str_take_word(&ahead), STR(":")))
            return;
    }
    sample->fields |= FIELD_PERIOD;
    *text = rest;
}

static bool parse_around_time(struct str line, struct str time, struct sample *sample,
                              struct str *frame_text)
{
    parse_thread(line, str_between(line.ptr, time.ptr), sample);

    struct str rest = str_between(str_end(time) + 1, str_end(line));
    sample->time_is_precise = count_digits_before(line, str_end(time)) == NANOSECOND_DIGITS;
    if (!str_take_seconds(&time, &sample->time_ns))
        return false;
    sample->fields |= FIELD_TIME;

    take_period(&rest, sample);
    struct str after_event = rest;
    struct str event = str_take_word(&after_event);
    if (str_drop(&event, STR(":"))) {
        sample->event = event;
        sample->fields |= FIELD_EVENT;
        rest = after_event;
    }
    parse_tail(rest, sample, frame_text);
    return true;
}

/*
 * Prose has such numbers too, so more of the line must fit. Older simpleperf, which alone puts a
 * tab after the time, leaves the zeros off the front of the microseconds: 812.374 is 812.000374.
 */
static bool parse_from_odd_time(struct str line, struct sample *sample, struct str *frame_text)
{
    for (struct str time = {line.ptr};
         (time = find_time_of(line, str_end(time) + (time.len > 0), true)).len;) {
        size_t decimals = count_digits_before(line, str_end(time));
        bool is_simpleperf = str_starts(str_between(str_end(time), str_end(line)), STR(":\t"));
        sample->fields = 0;
        sample->event = STR("");
        if (!parse_around_time(line, time, sample, frame_text) || !(sample->fields & FIELD_EVENT) ||
            !(sample->fields & FIELD_CPU ||
              (sample->fields & FIELD_TID && (is_simpleperf || decimals >= MILLISECOND_DIGITS))))
            continue;
        uint64_t fraction_ns = sample->time_ns % NS_PER_S;
        for (; is_simpleperf && decimals < MICROSECOND_DIGITS; decimals++)
            fraction_ns /= 10;
        sample->time_ns = sample->time_ns / NS_PER_S * NS_PER_S + fraction_ns;
        return true;
    }
    return false;
}

/* tray pool 1  4201 [000]   812.200100:       1000 cycles:u: */
static bool parse_from_time(struct str line, struct sample *sample, struct str *frame_text)
{
    struct str time = find_time(line, line.ptr);
    if (!time.len)
        return parse_from_odd_time(line, sample, frame_text);
    if (str_trim_left(str_between(line.ptr, str_end(time))).len < COMM_LIMIT) {
        /* It could be part of a thread's name. */
        struct str later = find_time(line, str_end(time) + 1);
        if (later.len && !str_find_char(str_between(str_end(time) + 1, later.ptr), ':'))
            time = later;
    }
    return parse_around_time(line, time, sample, frame_text);
}

/* "Warning:" and V8's "Builtin:" are not events; "L1-dcache-loads:" is. */
static bool could_be_event(struct str word)
{
    if (!str_drop(&word, STR(":")) || word.len < 2 || !char_is_word(word.ptr[0]))
        return false;
    return word.ptr[0] >= 'a' || word.ptr[1] < 'a';
}

/* java 19983 cycles: */
static bool parse_from_event(struct str line, struct sample *sample, struct str *frame_text)
{
    for (struct str rest = line; rest.len;) {
        struct str word = str_take_word(&rest);
        if (!could_be_event(word))
            continue;
        struct str before = str_between(line.ptr, word.ptr);
        sample->fields = FIELD_EVENT;
        sample->event = str_head(word, word.len - 1);
        drop_period(line, &before, sample);
        parse_thread(line, before, sample);
        parse_tail(rest, sample, frame_text);

        /* Prose has colons too: "bash: perf: command not found". */
        bool has_number = sample->fields & (FIELD_TID | FIELD_CPU | FIELD_PERIOD);
        bool tail_fits = !sample->trace.len || event_name_is_tracepoint(sample->event) ||
                         find_padded_address(rest);
        if (tail_fits && (has_number || thread_name_without_title(sample->comm).len <= COMM_LIMIT))
            return true;
    }
    return false;
}

/* ovend  4501      55aa00001120 knead */
static bool parse_unanchored(struct str line, struct sample *sample, struct str *frame_text)
{
    struct str before = str_trim_right(line);
    const char *frame = find_padded_address(before);
    *frame_text = frame ? str_between(frame, str_end(before)) : STR("");
    before.len -= frame_text->len;
    drop_period(line, &before, sample);
    parse_thread(line, before, sample);
    return true;
}

bool header_line_parse(struct str line, enum anchor anchor, struct sample *sample,
                       struct str *frame_text)
{
    sample->fields = 0;
    sample->comm = sample->event = sample->trace = STR("");
    sample->time_is_precise = false;
    if (anchor == ANCHOR_TIME)
        return parse_from_time(line, sample, frame_text);
    return (anchor == ANCHOR_EVENT ? parse_from_event : parse_unanchored)(line, sample, frame_text);
}

bool header_line_is_comment(struct str line)
{
    if (!str_starts(line, STR("#")) || (line.len > 1 && !char_is_blank(line.ptr[1])))
        return false;
    /* A thread can be called "# x". */
    struct sample sample;
    struct str frame_text;
    return !header_line_parse(line, ANCHOR_TIME, &sample, &frame_text) ||
           !(sample.fields & FIELD_TID) || !(sample.fields & FIELD_EVENT) ||
           thread_name_without_title(sample.comm).len > COMM_LIMIT || sample.comm.len == 1;
}

static bool is_indented_frame(struct str line)
{
    return str_take(&line, STR("\t")) && find_padded_address(str_head(line, ADDRESS_WIDTH));
}

enum anchor header_line_find_anchor(struct str text)
{
    enum anchor best = ANCHOR_NONE;
    while (text.len) {
        struct str line = scan_take_until(&text, '\n');
        struct sample sample;
        struct str frame_text;
        if (header_line_is_comment(str_trim(line)))
            continue;
        if (header_line_parse(line, ANCHOR_TIME, &sample, &frame_text))
            return ANCHOR_TIME;
        if (best == ANCHOR_NONE && !is_indented_frame(line) &&
            header_line_parse(line, ANCHOR_EVENT, &sample, &frame_text))
            best = ANCHOR_EVENT;
    }
    return best;
}
