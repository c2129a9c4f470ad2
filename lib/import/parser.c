#include "import/parser.h"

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

void import_add_frame(struct import_parser *parser, struct frame frame)
{
    if (parser->frames.count == SAMPLE_DEPTH_LIMIT) {
        error_set(parser->error, 0, SAMPLE_TOO_DEEP, parser->input_name, (uintmax_t)parser->line,
                  SAMPLE_DEPTH_LIMIT);
        parser->failed = true;
        return;
    }
    struct frame *kept = arena_alloc(&parser->arena, sizeof *kept);
    *kept = frame;
    kept->symbol = import_keep_text(parser, frame.symbol);
    kept->object = import_keep_text(parser, frame.object);
    kept->srcline = import_keep_text(parser, frame.srcline);
    frame_infer_kind(kept);
    array_push(&parser->frames, kept);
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
