#include "import/parser.h"

#include "base/text.h"
#include "samples/event_name.h"
#include "samples/frame_kind.h"

void import_begin_stack(struct import_parser *parser)
{
    arena_deinit(&parser->arena);
    parser->sample = (struct sample){.fields = FIELD_PERIOD, .has_chain = true};
    parser->frames.count = parser->part_start = 0;
    parser->open = true;
}

struct str import_keep_text(struct import_parser *parser, struct str text)
{
    return arena_copy(&parser->arena, text);
}

void import_find_tid(struct import_parser *parser, struct str line, struct str label)
{
    const char *found = str_find(line, label);
    if (!found)
        return;
    struct str rest = str_between(found + label.len, str_end(line));
    uint64_t tid;
    if (str_take(&rest, STR("0x")) ? str_take_hex(&rest, &tid) : str_take_decimal(&rest, &tid)) {
        parser->sample.tid = (int32_t)tid;
        parser->sample.fields |= FIELD_TID;
    }
}

void import_add_shared_frame(struct import_parser *parser, struct frame *frame)
{
    if (parser->frames.count < SAMPLE_DEPTH_LIMIT) {
        array_push(&parser->frames, frame);
    } else if (parser->line) {
        error_set(parser->error, 0, SAMPLE_TOO_DEEP, parser->input_name, (uintmax_t)parser->line,
                  SAMPLE_DEPTH_LIMIT);
        parser->failed = true;
    } else {
        import_fail(parser, "a stack is deeper than the limit of %d frames", SAMPLE_DEPTH_LIMIT);
    }
}

void import_add_frame(struct import_parser *parser, struct frame frame)
{
    struct frame *kept = arena_alloc(&parser->arena, sizeof *kept);
    *kept = frame;
    kept->symbol = import_keep_text(parser, frame.symbol);
    kept->object = import_keep_text(parser, frame.object);
    kept->srcline = import_keep_text(parser, frame.srcline);
    frame_infer_kind(kept);
    import_add_shared_frame(parser, kept);
}

void import_end_stack(struct import_parser *parser, uint64_t count)
{
    struct sample *sample = &parser->sample;
    if (parser->open && count && !parser->failed && (parser->frames.count || sample->comm.len)) {
        sample->period = count;
        sample->frames = parser->frames.items;
        sample->depth = parser->frames.count;
        parser->samples++;
        parser->failed = !parser->sink->sample(parser->sink, sample, parser->error);
    }
    parser->open = false;
}

void import_drop_unfinished_stack(struct import_parser *parser)
{
    if (parser->open && parser->frames.count)
        junk_add(&parser->reader->junk, parser->line, STR("a stack that ends before its count"));
    parser->open = false;
}

/* A newline in a name would split its line of folded text. */
static struct str copy_printable(struct arena *arena, struct str text)
{
    SCOPED_BUFFER(printable);
    text_add_printable(&printable, text);
    return arena_copy(arena, buffer_str(&printable));
}

struct str import_share_text(struct import_parser *parser, struct str text)
{
    return copy_printable(&parser->shared, text);
}

struct frame *import_share_frame(struct import_parser *parser, struct frame frame)
{
    struct frame *kept = arena_alloc(&parser->shared, sizeof *kept);
    *kept = frame;
    kept->symbol = import_share_text(parser, frame.symbol);
    kept->object = import_share_text(parser, frame.object);
    kept->srcline = import_share_text(parser, frame.srcline);
    if (frame.kind != FRAME_INTERPRETED)
        frame_infer_kind(kept);
    return kept;
}

void import_name_thread(struct import_parser *parser, struct str name)
{
    if (name.len)
        parser->sample.comm = copy_printable(&parser->arena, name);
}

void import_reverse_frames(struct import_parser *parser, size_t start, size_t end)
{
    struct frame **frames = parser->frames.items;
    for (; start + 1 < end; start++, end--) {
        struct frame *first = frames[start];
        frames[start] = frames[end - 1];
        frames[end - 1] = first;
    }
}

void import_move_to_front(struct import_parser *parser, size_t start)
{
    import_reverse_frames(parser, 0, start);
    import_reverse_frames(parser, start, parser->frames.count);
    import_reverse_frames(parser, 0, parser->frames.count);
}

bool import_ends_with_any(struct str text, const char *const *endings)
{
    for (; *endings; endings++)
        if (str_ends(text, str_from(*endings)))
            return true;
    return false;
}

bool import_is_kernel_root(const struct frame *frame)
{
    static const char *const roots[] = {"entry_SYS",         "asm_",           "ret_from_fork",
                                        "secondary_startup", "common_startup", "el0"};
    for (size_t i = 0; i < COUNT_OF(roots); i++)
        if (str_starts(frame->symbol, str_from(roots[i])))
            return true;
    return false;
}

void import_set_measure(struct import_parser *parser, const char *event, const char *unit,
                        double period)
{
    bool is_counted = parser->import->wants_counts;
    struct measure measure;
    measure_init(&measure, NULL, event, is_counted ? UNIT_SAMPLES : unit, is_counted ? 1 : period);
    measure.has_lines = parser->reader->info.lines;
    parser->failed = parser->failed || !measure_check_alike(&parser->import->measure, &measure,
                                                            parser->input_name, parser->error);
    if (!parser->failed)
        measure_merge(&parser->import->measure, &measure);
    measure_deinit(&measure);
}

void import_fail(struct import_parser *parser, const char *format, ...)
{
    if (parser->failed)
        return;
    SCOPED_BUFFER(cause);
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&cause, format, arguments);
    va_end(arguments);
    error_set(parser->error, 0, "%s: %s", parser->input_name, buffer_cstr(&cause));
    parser->failed = true;
}
