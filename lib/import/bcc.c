/*
 * What bcc's tools print unless they are asked to fold. Only their heading says what is counted.
 *
 *     profile, offcputime     stackcount      offwaketime            wakeuptime
 *
 *     vfs_read                vfs_read        waker:   hog 4202      target:  ovend
 *     --                      read            unlock                 try_to_wake_up
 *     read                      ovend [4201]  --       --            futex_wake
 *     -        ovend (4201)     12            lock                   waker:   hog
 *         12                                  target:  ovend 4201        900
 *                                                 900
 */
#include "import/parser.h"

#include "samples/event_name.h"

static void set_event(struct import_parser *parser, const char *event, const char *unit)
{
    bool is_time = strcmp(unit, UNIT_NANOSECONDS) == 0;
    parser->heading.event = event;
    parser->heading.weight = is_time ? NS_PER_US : 1;
    import_set_measure(parser, event, unit, strcmp(unit, UNIT_SAMPLES) == 0);
}

static bool take_heading(struct import_parser *parser, struct str line)
{
    bool is_tracing = str_starts(line, STR("Tracing "));
    bool counts_calls = is_tracing && str_find(line, STR(" functions for \""));
    if (str_starts(line, STR("Sampling at ")))
        set_event(parser, "cpu-clock", UNIT_SAMPLES);
    else if (is_tracing && str_find(line, STR(" time (us) ")))
        set_event(parser, EVENT_OFF_CPU, UNIT_NANOSECONDS);
    else if (counts_calls)
        set_event(parser, "calls", UNIT_EVENTS);
    else
        return false;
    parser->heading.is_kernel_only = str_find(line, STR(" by kernel "));
    parser->heading.lacks_threads = counts_calls;
    return true;
}

/* "12:00:05" is the time of one of stackcount's intervals. */
static bool is_remark(struct str line)
{
    bool is_time =
        line.len == strlen("12:00:05") && char_is_digit(line.ptr[0]) && line.ptr[2] == ':';
    return is_time || str_equal(line, STR("^C")) || str_equal(line, STR("Detaching..."));
}

/* Under Python 3, some versions print b'name'. */
static struct str without_quotes(struct str name)
{
    struct str inner = name;
    return str_take(&inner, STR("b'")) && str_drop(&inner, STR("'")) ? inner : name;
}

/* "vfs_read", "ffffffff8137897c vfs_read+0x1c" or "#3  0xffffffff8137897c vfs_read+0x1c". */
static void take_frame(struct import_parser *parser, struct str line)
{
    const size_t shortest_address = 6;
    struct frame frame = {0};
    if (str_starts(line, STR("#")))
        str_take_word(&line);
    struct str rest = line, word = str_take_word(&rest);
    bool is_address = str_take(&word, STR("0x")) || (rest.len && word.len >= shortest_address);
    uint64_t address;
    if (is_address && str_take_hex(&word, &address) && !word.len) {
        frame.address = address;
        line = rest;
    }
    line = without_quotes(str_trim(line));
    /* "[Missed User Stack] -17" ends in the cause. */
    const char *end =
        str_starts(line, STR("[Missed ")) ? str_find(line, STR(" -")) : str_find(line, STR("+0x"));
    frame.symbol = end ? str_between(line.ptr, end) : line;
    if (str_drop(&frame.symbol, STR("_[k]")) || str_starts(line, STR("[Missed Kernel")))
        frame.object = STR(NAME_KERNEL);
    import_add_frame(parser, frame);
}

static void mark_as_kernel(struct import_parser *parser, size_t start, size_t end)
{
    for (size_t i = start; i < end; i++)
        parser->frames.items[i]->kind = FRAME_KERNEL;
}

/* Of a stack from its leaf, the kernel's frames are those up to its last root. */
static void find_kernel_frames(struct import_parser *parser, size_t start, size_t end)
{
    while (end > start && !parser->heading.is_kernel_only &&
           !import_is_kernel_root(parser->frames.items[end - 1]))
        end--;
    mark_as_kernel(parser, start, end);
}

/* "ovend (4201)", "ovend [4201]", "ovend 4201" or "ovend". The id is a thread's but in profile. */
static struct str drop_id(struct str text, struct sample *sample)
{
    struct str rest = text, word = str_drop_word(&rest);
    uint64_t id;
    if (word.len > 2 && char_is_one_of(word.ptr[0], "(["))
        word = str_between(word.ptr + 1, str_end(word) - 1);
    if (str_to_decimal(word, &id) && id <= INT32_MAX) {
        sample->pid = sample->tid = (int32_t)id;
        text = rest;
    }
    return without_quotes(str_trim(text));
}

static void take_thread(struct import_parser *parser, struct str text)
{
    struct sample *sample = &parser->sample;
    sample->comm = import_keep_text(parser, drop_id(text, sample));
    bool is_wait = parser->heading.weight == NS_PER_US;
    sample->fields |= FIELD_COMM;
    if (sample->pid)
        sample->fields |= is_wait ? FIELD_TID : FIELD_PID;
}

static void add_waker(struct import_parser *parser, struct str text)
{
    struct str name = drop_id(text, &(struct sample){0});
    import_add_frame(parser, (struct frame){.symbol = name, .object = STR(NAME_WAKER)});
    if (!parser->heading.event)
        set_event(parser, EVENT_OFF_CPU, UNIT_NANOSECONDS);
}

/* Makes the frames in hand the thread's own, from the leaf, and then any waker and its frames. */
static void arrange_frames(struct import_parser *parser)
{
    size_t count = parser->frames.count, own = parser->part_start;
    if (count && parser->frames.items[0]->kind == FRAME_WAKER) { /* offwaketime */
        own = own ? own : count;
        find_kernel_frames(parser, own, count);
        /* Its waker comes first, and is printed from the root. */
        import_reverse_frames(parser, 1, own);
        import_move_to_front(parser, own);
    } else if (count && parser->frames.items[count - 1]->kind == FRAME_WAKER) { /* wakeuptime */
        /* Whether it prints them from the leaf or from the root depends on its version. */
        if (!import_is_kernel_root(parser->frames.items[0]))
            import_reverse_frames(parser, 0, count - 1);
        import_reverse_frames(parser, 0, count);
    } else {
        mark_as_kernel(parser, 0, own);
        find_kernel_frames(parser, 0, count);
        return;
    }
    parser->import->measure.has_wakers = true;
}

static bool take_count(struct import_parser *parser, uint64_t count)
{
    /* The offcputime of libbpf-tools prints no heading. */
    const char *wanted = parser->wanted_event;
    if (!parser->heading.event && wanted && strcmp(wanted, EVENT_OFF_CPU) == 0)
        set_event(parser, EVENT_OFF_CPU, UNIT_NANOSECONDS);
    if (parser->heading.event) {
        parser->sample.event = str_from(parser->heading.event);
        if (__builtin_mul_overflow(count, parser->heading.weight, &count))
            count = 0;
    }
    bool makes_sense =
        count && (parser->sample.fields & FIELD_COMM || parser->heading.lacks_threads);
    arrange_frames(parser);
    if (!parser->frames.count && !parser->sample.comm.len)
        import_add_frame(parser, (struct frame){0});
    import_end_stack(parser, makes_sense ? count : 0);
    return makes_sense;
}

static bool is_delimiter(struct str word)
{
    return str_equal(word, STR("-")) || str_equal(word, STR("--"));
}

static bool names_process(const struct import_parser *parser, struct str line)
{
    struct str word = str_drop_word(&line);
    uint64_t id;
    return parser->heading.lacks_threads && str_take(&word, STR("[")) &&
           str_drop(&word, STR("]")) && str_to_decimal(word, &id);
}

static bool take_line(struct import_parser *parser, struct str line)
{
    line = str_trim(line);
    if (!line.len || is_remark(line) || take_heading(parser, line)) {
        import_drop_unfinished_stack(parser);
        return true;
    }
    if (str_starts(line, STR("WARN")))
        return false;
    if (!parser->open)
        import_begin_stack(parser);

    uint64_t count;
    struct str rest = line, label = str_take_word(&rest);
    rest = str_trim(rest);
    bool has_waker = parser->frames.count && parser->frames.items[0]->kind == FRAME_WAKER;
    if (str_to_decimal(line, &count))
        return take_count(parser, count);
    if (is_delimiter(label) && (!rest.len || is_delimiter(rest)))
        parser->part_start = has_waker && !rest.len ? parser->part_start : parser->frames.count;
    else if (str_equal(label, STR("-")) || str_equal(label, STR("target:")))
        take_thread(parser, rest);
    else if (str_equal(label, STR("waker:")))
        add_waker(parser, rest);
    else if (names_process(parser, line))
        take_thread(parser, line);
    else
        take_frame(parser, line);
    return true;
}

const struct importer bcc_importer = {.name = "bcc", .take_line = take_line};
