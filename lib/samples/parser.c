#include "samples/parser.h"

#include "base/scan.h"
#include "base/table.h"
#include "base/text.h"
#include "samples/frame_kind.h"
#include "samples/frame_line.h"

/* Emptying the cache at this size bounds memory when addresses never repeat. */
#define CACHE_LIMIT (8 * MIB)
/* For a sink that ignores addresses, a function's first line stands in for any beyond this many. */
#define LINES_PER_FUNCTION 64

struct cached_line {
    struct cached_line *followers[2]; /* the latest first */
    uint32_t len;
    uint32_t siblings; /* in a function's first line: how many more of its lines are cached */
    struct frame frame;
    char text[]; /* a frame line and its newline, and perhaps a source line */
};

struct sample_parser {
    enum anchor anchor;
    struct sample_sink *sink;
    struct stream_info *info;
    struct table cache;
    struct table functions; /* the first line of each, if the sink ignores addresses */
    struct arena arena;

    struct block_counts *counts;
    struct error *error;
    bool failed;

    bool open;         /* `sample` has a header and has not ended */
    struct str header; /* and this is it */
    uint64_t header_line;
    struct sample sample;
    struct branch_note note; /* for the sample that comes next */
    ARRAY(struct frame *) frames;
    struct cached_line *previous; /* the last frame of `sample`, until it has a source line */
    struct str previous_text;     /* its place in the input, as `previous` may be a stand-in */
};

struct sample_parser *sample_parser_create(enum anchor anchor, struct sample_sink *sink,
                                           struct stream_info *info)
{
    struct sample_parser *parser = memory_new(struct sample_parser);
    parser->anchor = anchor;
    parser->sink = sink;
    parser->info = info;
    return parser;
}

static void empty_cache(struct sample_parser *parser)
{
    table_deinit(&parser->cache);
    table_deinit(&parser->functions);
    arena_deinit(&parser->arena);
}

void sample_parser_destroy(struct sample_parser *parser)
{
    if (!parser)
        return;
    empty_cache(parser);
    array_deinit(&parser->frames);
    free(parser);
}

static inline struct cached_line *find_line(const struct sample_parser *parser, struct str text,
                                            uint64_t hash)
{
    struct table_probe probe = table_probe(&parser->cache, hash);
    for (const struct table_slot *slot; (slot = table_probe_next(&probe));) {
        struct cached_line *line = slot->value.pointer;
        if (line->len == text.len && scan_equal(line->text, text.ptr, text.len))
            return line;
    }
    return NULL;
}

/* Whether they are alike but for the place within the function. Only inlining need be known. */
static bool is_same_function(const struct frame *a, const struct frame *b)
{
    return str_equal(a->symbol, b->symbol) && str_equal(a->object, b->object) &&
           (a->kind == FRAME_INLINED) == (b->kind == FRAME_INLINED) &&
           a->has_offset == b->has_offset &&
           address_is_in_kernel(a->address) == address_is_in_kernel(b->address);
}

static struct cached_line *find_function(const struct sample_parser *parser,
                                         const struct frame *frame, uint64_t hash)
{
    struct table_probe probe = table_probe(&parser->functions, hash);
    for (const struct table_slot *slot; (slot = table_probe_next(&probe));) {
        struct cached_line *line = slot->value.pointer;
        if (is_same_function(&line->frame, frame))
            return line;
    }
    return NULL;
}

static bool parse_frame(struct str text, size_t srcline_len, struct frame *frame)
{
    struct str frame_text = str_head(text, text.len - srcline_len);
    struct str srcline = str_skip(text, frame_text.len);
    str_drop(&frame_text, STR("\n"));
    str_drop(&srcline, STR("\n"));
    if (!frame_line_parse(frame_text, frame))
        return false;
    if (srcline_len)
        frame_line_set_srcline(frame, srcline);
    return true;
}

static void move_into(struct str *part, struct str from, const char *to)
{
    if (part->len)
        part->ptr = to + (part->ptr - from.ptr);
}

/* `frame` points into `text`. */
static struct cached_line *add_line(struct sample_parser *parser, struct str text, uint64_t hash,
                                    const struct frame *frame)
{
    struct cached_line *line = arena_alloc(&parser->arena, sizeof *line + text.len);
    *line = (struct cached_line){.len = (uint32_t)text.len, .frame = *frame};
    memcpy(line->text, text.ptr, text.len);
    move_into(&line->frame.symbol, text, line->text);
    move_into(&line->frame.object, text, line->text);
    move_into(&line->frame.srcline, text, line->text);
    line->frame.memo_arena = &parser->arena;
    if (parser->previous)
        frame_infer_kind_beside(&line->frame, &parser->previous->frame);
    else
        frame_infer_kind(&line->frame);
    table_add(&parser->cache, hash, TABLE_POINTER(line));
    return line;
}

/* NULL if `text` is not a frame. Its last `srcline_len` bytes are the frame's source line. */
static struct cached_line *look_up(struct sample_parser *parser, struct str text,
                                   size_t srcline_len)
{
    uint64_t hash = hash_str(text);
    struct cached_line *line = find_line(parser, text, hash);
    struct frame frame;
    if (line || !parse_frame(text, srcline_len, &frame))
        return line;
    if (!parser->sink->ignores_addresses || srcline_len)
        return add_line(parser, text, hash, &frame);

    uint64_t function_hash = hash_str(frame.symbol) ^ hash_str(frame.object) << 1;
    struct cached_line *first = find_function(parser, &frame, function_hash);
    if (first && first->siblings == LINES_PER_FUNCTION)
        return first;
    line = add_line(parser, text, hash, &frame);
    if (first) {
        first->siblings++;
        line->frame.memo = first->frame.memo;
    } else {
        table_add(&parser->functions, function_hash, TABLE_POINTER(line));
    }
    return line;
}

static void report_loss(struct sample_parser *parser, const struct loss *loss)
{
    parser->counts->lost += loss->count;
    if (parser->sink->loss)
        parser->sink->loss(parser->sink, loss);
}

/* The lines of perf script's --show-*-events have a header like a sample's. */
static bool take_other_record(struct sample_parser *parser)
{
    const struct sample *sample = &parser->sample;
    struct str rest = sample->event.len ? sample->event : sample->trace;
    if (!str_take(&rest, STR("PERF_RECORD_")))
        return false;
    struct loss loss = {sample->time_ns, sample->fields & FIELD_CPU ? (int)sample->cpu : -1, 0};
    if (str_take(&rest, STR("LOST lost ")) && str_take_decimal(&rest, &loss.count))
        report_loss(parser, &loss);
    return true;
}

static void end_sample(struct sample_parser *parser)
{
    struct sample *sample = &parser->sample;
    bool was_open = parser->open;
    parser->open = false;
    parser->previous = NULL;
    if (!was_open || parser->failed || take_other_record(parser))
        return;
    if (parser->anchor == ANCHOR_NONE && !parser->frames.count) {
        if (str_trim(parser->header).len)
            junk_add(&parser->counts->junk, parser->header_line, parser->header);
        return;
    }
    if (parser->frames.count > SAMPLE_DEPTH_LIMIT) {
        parser->counts->too_deep_at = parser->header_line;
        parser->failed = true;
        return;
    }
    sample->frames = parser->frames.items;
    sample->depth = parser->frames.count;
    sample->usual_fields = sample->fields |= FIELDS_OF_FRAME;
    parser->info = NULL;
    parser->counts->samples++;
    parser->failed = !parser->sink->sample(parser->sink, sample, parser->error);
}

static bool begin_sample(struct sample_parser *parser, struct str line)
{
    struct sample sample = parser->sample;
    struct str frame_text;
    if (!header_line_parse(line, parser->anchor, &sample, &frame_text))
        return false;
    end_sample(parser);
    if (parser->arena.size > CACHE_LIMIT)
        empty_cache(parser);

    parser->sample = sample;
    parser->sample.has_chain = false;
    parser->sample.branch = parser->note.facts;
    if (sample.fields & FIELD_TIME && !sample.time_is_precise)
        parser->sample.time_ns += parser->note.extra_ns;
    parser->note = (struct branch_note){0};
    parser->open = true;
    parser->header = line;
    parser->header_line = parser->counts->lines;
    parser->frames.count = 0;
    struct cached_line *only = frame_text.len ? look_up(parser, frame_text, 0) : NULL;
    if (only)
        array_push(&parser->frames, &only->frame);
    return true;
}

/* Without its tab, "1234 samples lost" would pass for a frame, so it must resemble the others. */
static bool is_convincing(const struct sample_parser *parser, const struct frame *frame)
{
    if (frame->object.len || frame->kind == FRAME_INLINED || frame->has_offset)
        return true;
    if (str_ends(frame->symbol, STR(".")) || str_ends(frame->symbol, STR("!")))
        return false;
    return !parser->sample.has_chain || !array_last(&parser->frames)->object.len ||
           array_last(&parser->frames)->srcline.len;
}

static bool add_frame(struct sample_parser *parser, struct str whole_line)
{
    struct cached_line *line = parser->open ? look_up(parser, whole_line, 0) : NULL;
    if (!line)
        return false;
    bool has_tab = whole_line.ptr[0] == '\t';
    if (!has_tab && !is_convincing(parser, &line->frame))
        return false;

    if (!parser->sample.has_chain) {
        /* What looked like a frame in the header was a data address. */
        parser->frames.count = 0;
        parser->sample.has_chain = true;
    }
    array_push(&parser->frames, &line->frame);
    if (parser->previous && line->text[0] == '\t' && line->text[line->len - 1] == '\n') {
        parser->previous->followers[1] = parser->previous->followers[0];
        parser->previous->followers[0] = line;
    }
    parser->previous = line;
    parser->previous_text = whole_line;
    return true;
}

/* The frame and its source line are cached as a pair, which is the text just before `line`. */
static bool add_srcline(struct sample_parser *parser, struct str line, struct str whole_line)
{
    bool follows_header = parser->open && !parser->sample.has_chain && parser->frames.count &&
                          parser->header_line + 1 == parser->counts->lines;
    bool follows_frame = parser->previous && str_end(parser->previous_text) == line.ptr;
    if (!(follows_frame || follows_header) || !frame_line_is_srcline(line))
        return false;
    struct frame **frame = &array_last(&parser->frames);
    if (follows_header) {
        *frame = memcpy(arena_alloc(&parser->arena, sizeof **frame), *frame, sizeof **frame);
        memset(&(*frame)->memo, 0, sizeof(*frame)->memo);
        frame_line_set_srcline(*frame, arena_copy(&parser->arena, line));
        frame_infer_kind(*frame);
    } else {
        struct str pair = str_between(parser->previous_text.ptr, str_end(whole_line));
        *frame = &look_up(parser, pair, whole_line.len)->frame;
    }
    parser->previous = NULL;
    return true;
}

static void take_comment(struct sample_parser *parser, struct str line)
{
    struct loss loss;
    end_sample(parser);
    if (branch_parse_note(line, &parser->note))
        return;
    if (comments_parse_loss(line, &loss)) {
        report_loss(parser, &loss);
        return;
    }
    stream_cuts_add_comment(&parser->counts->cuts, comments_role_of(line), parser->counts->lines);
    if (parser->info)
        comments_parse_opening(line, parser->info);
    if (parser->sink->comment)
        parser->sink->comment(parser->sink, line);
}

static bool take_gap(struct sample_parser *parser, struct str line)
{
    struct trace_gap gap;
    if ((line.ptr[0] != 'i' && line.ptr[0] != '#') || !gap_parse(line, &gap))
        return false;
    end_sample(parser);
    if (parser->sink->gap)
        parser->sink->gap(parser->sink, &gap);
    return true;
}

static bool take_unindented_line(struct sample_parser *parser, struct str line,
                                 struct str whole_line)
{
    /* Files that were joined with cat have a byte-order mark in the middle. */
    bool marked = str_take(&line, BYTE_ORDER_MARK);
    struct str trimmed = str_trim(line);
    if (!trimmed.len) {
        /* With -F ip,sym the header is an empty line. */
        if (parser->anchor == ANCHOR_NONE && !(parser->open && str_trim(parser->header).len) &&
            !(parser->open && parser->frames.count))
            return begin_sample(parser, line);
        parser->sample.has_chain |= !parser->frames.count;
        end_sample(parser);
        return true;
    }
    if (take_gap(parser, trimmed))
        return true;
    if (header_line_is_comment(trimmed)) {
        take_comment(parser, trimmed);
        return true;
    }
    if (str_starts(trimmed, STR("PERF_RECORD_")))
        return true;
    if (parser->anchor != ANCHOR_NONE && begin_sample(parser, line))
        return true;
    if (!marked && add_srcline(parser, line, whole_line))
        return true;
    if (parser->anchor != ANCHOR_NONE)
        return add_frame(parser, whole_line) || trimmed.ptr[0] == '#';

    bool one_line_sample = parser->frames.count && !parser->sample.has_chain;
    return (!one_line_sample && add_frame(parser, whole_line)) || begin_sample(parser, line);
}

static const char *take_line(struct sample_parser *parser, const char *at, const char *end)
{
    const char *newline = scan_find(at, end, '\n');
    struct str line = str_between(at, newline);
    struct str whole_line = str_between(at, newline + (newline < end));
    scan_prefetch_after(whole_line);
    parser->counts->lines++;
    if (!(*at == '\t' && add_frame(parser, whole_line)) &&
        !take_unindented_line(parser, line, whole_line)) {
        junk_add(&parser->counts->junk, parser->counts->lines, line);
        parser->previous = NULL;
    }
    return str_end(whole_line);
}

static inline bool line_is_at(const struct cached_line *line, const char *at, const char *end)
{
    return line && line->len <= (size_t)(end - at) && scan_equal(at, line->text, line->len);
}

/* The hot loop: takes lines for as long as they are the ones that came next before. */
static const char *take_expected_lines(struct sample_parser *parser, const char *at,
                                       const char *end)
{
    struct cached_line *line = parser->previous;
    size_t first = parser->frames.count;
    for (;;) {
        if (line_is_at(line->followers[0], at, end))
            line = line->followers[0];
        else if (line_is_at(line->followers[1], at, end))
            line = line->followers[1];
        else
            break;
        scan_prefetch_after((struct str){at, line->len});
        at += line->len;
        array_push(&parser->frames, &line->frame);
    }
    parser->counts->lines += parser->frames.count - first;
    parser->previous = line;
    if (parser->frames.count > first)
        parser->previous_text = str_between(at - line->len, at);
    return at;
}

bool sample_parser_feed(struct sample_parser *parser, struct str text, struct block_counts *counts,
                        struct error *error)
{
    *counts = (struct block_counts){0};
    parser->counts = counts;
    parser->error = error;
    for (const char *at = text.ptr, *end = str_end(text); at < end && !parser->failed;) {
        at = take_line(parser, at, end);
        if (parser->previous)
            at = take_expected_lines(parser, at, end);
    }
    end_sample(parser);
    return !parser->failed;
}

static struct str drop_line(struct str *text)
{
    struct str rest = str_head(*text, text->len - 1);
    const char *newline = str_find_last(rest, '\n');
    text->len = newline ? (size_t)(newline + 1 - text->ptr) : 0;
    return str_skip(rest, text->len);
}

size_t sample_parser_split(struct str text, const void *context)
{
    enum anchor anchor = *(const enum anchor *)context;
    text.len = input_split_at_line(text, NULL);
    for (size_t after_blank = 0; text.len;) {
        size_t line_end = text.len;
        struct str line = drop_line(&text);
        struct sample sample;
        struct str frame_text;
        /* Of several blank lines the first ends a sample, and the second may begin one. */
        if (!str_trim(line).len)
            after_blank = line_end;
        else if (after_blank)
            return after_blank;
        else if (header_line_is_comment(line))
            return line_end;
        else if (line.ptr[0] != '\t' && header_line_parse(line, anchor, &sample, &frame_text) &&
                 (anchor != ANCHOR_NONE || (frame_text.len && sample.fields)))
            return text.len;
    }
    return 0;
}
