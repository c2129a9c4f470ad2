#include "folded/dump.h"

#include "base/sniff.h"
#include "samples/frame_kind.h"

void dump_begin(struct dump_parser *parser)
{
    arena_deinit(&parser->arena);
    parser->sample =
        (struct sample){.fields = FIELD_PERIOD, .has_chain = true, .memo_arena = &parser->arena};
    parser->frames.count = parser->part_start = 0;
    parser->open = true;
}

struct str dump_keep(struct dump_parser *parser, struct str text)
{
    return arena_copy(&parser->arena, text);
}

void dump_find_tid(struct dump_parser *parser, struct str line, struct str label)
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

void dump_add_frame(struct dump_parser *parser, struct frame frame)
{
    if (parser->frames.count == SAMPLE_DEPTH_LIMIT) {
        error_set(parser->error, 0, SAMPLE_TOO_DEEP, parser->input_name, (uintmax_t)parser->line,
                  SAMPLE_DEPTH_LIMIT);
        parser->failed = true;
        return;
    }
    struct frame *kept = arena_alloc(&parser->arena, sizeof *kept);
    *kept = frame;
    kept->symbol = dump_keep(parser, frame.symbol);
    kept->object = dump_keep(parser, frame.object);
    kept->srcline = dump_keep(parser, frame.srcline);
    frame_infer_kind(kept);
    array_push(&parser->frames, kept);
}

void dump_end(struct dump_parser *parser, uint64_t count)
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

/* At a terminal, gdb colours its names and addresses. */
static struct str without_colours(struct str line, struct buffer *plain)
{
    if (!str_find_char(line, '\033'))
        return line;
    plain->len = 0;
    while (line.len) {
        buffer_add_str(plain, str_take_until(&line, '\033'));
        if (!str_take(&line, STR("[")))
            continue;
        while (line.len && char_is_one_of(line.ptr[0], "0123456789;?"))
            line = str_skip(line, 1);
        line = str_skip(line, 1);
    }
    return buffer_str(plain);
}

bool dump_read(struct sample_reader *reader, struct input *input, dump_line_fn *take_line,
               const char *wanted_event, struct sample_sink *sink, struct error *error)
{
    struct dump_parser parser = {
        .sink = sink, .wanted_event = wanted_event, .input_name = input->name, .error = error};
    struct block block = {0};
    SCOPED_BUFFER(plain);
    reader->junk = (struct junk){0};
    parser.failed = !sniff_expect_text(input, error);
    do {
        parser.failed =
            parser.failed || !input_next_block(input, &block, input_cut_at_line, NULL, error);
        for (struct str text = block.text; text.len && !parser.failed;) {
            struct str line = str_trim_right(without_colours(str_take_until(&text, '\n'), &plain));
            parser.line++;
            if (!take_line(&parser, line))
                junk_add(&reader->junk, parser.line, line);
        }
    } while (!parser.failed && block.text.len);
    /* A blank line ends what the last line left open. */
    take_line(&parser, STR(""));
    if (parser.open && parser.frames.count)
        junk_add(&reader->junk, parser.line, STR("a stack that ends before its count"));

    block_deinit(&block);
    array_deinit(&parser.frames);
    arena_deinit(&parser.arena);
    reader->samples += parser.samples;
    return !parser.failed &&
           (!reader->samples ||
            junk_report(&reader->junk, input->name, reader->strict, reader->notices, error));
}
