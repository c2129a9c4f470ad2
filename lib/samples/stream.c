#include "samples/stream.h"

#include "base/text.h"

#include <inttypes.h>

/* Text from anywhere can name any number of events. */
enum {
    MOST_DUMPS = 4096
};

/* The target of held text is the index of a dump, 0 for the one output, or this. */
#define TARGET_COMMENTS UINT32_MAX

static struct writer *writer_of(struct stream *stream, uint32_t target)
{
    return stream->out ? stream->out : &stream->dumps.items[target].writer;
}

/* Before anything else is added to the output. */
static void write_drafts(struct stream *stream)
{
    if (stream->drafts.len)
        writer_lend(stream->out, stream->drafts);
    stream->drafts = (struct str){0};
}

static void write_sample(struct stream *stream, const struct sample *sample, uint32_t target)
{
    if (stream->drafts.len && sample->draft.ptr == str_end(stream->drafts)) {
        stream->drafts.len += sample->draft.len;
        return;
    }
    write_drafts(stream);
    if (sample->draft.len)
        stream->drafts = sample->draft;
    else
        sample_print(&writer_of(stream, target)->buffer, sample, &stream->style);
}

static void write_comments(struct stream *stream, struct str lines)
{
    write_drafts(stream);
    if (stream->out) {
        buffer_add_str(&stream->out->buffer, lines);
        return;
    }
    buffer_add_str(&stream->opening, lines);
    array_each (dump, &stream->dumps)
        buffer_add_str(&dump->writer.buffer, lines);
}

static void add_comments(struct stream *stream, struct str lines)
{
    if (!lines.len || (stream->header_only && stream->offered))
        return;
    if (held_text_is_empty(&stream->held))
        write_comments(stream, lines);
    else
        held_text_add(&stream->held, (struct held_piece){0, TARGET_COMMENTS, lines});
}

static void write_held(void *context, struct held_piece piece)
{
    struct stream *stream = context;
    if (piece.target == TARGET_COMMENTS) {
        write_comments(stream, piece.text);
        return;
    }
    struct writer *out = writer_of(stream, piece.target);
    write_drafts(stream);
    buffer_add_str(&out->buffer, piece.text);
    writer_drain(out);
}

/* Where a stream or a file ends, which no wait goes on past. */
static void release_held(struct stream *stream)
{
    if (!held_text_release(&stream->held, write_held, stream, &stream->loss_cause))
        stream->has_lost_text = true;
}

static const char *make_dump_path(struct stream *stream, struct str event)
{
    SCOPED_BUFFER(path);
    buffer_printf(&path, "%s.", stream->dump_prefix);
    size_t start = path.len;
    text_add_printable(&path, event.len ? event : STR("samples"));
    for (size_t i = start; i < path.len; i++)
        if (path.bytes[i] == '/')
            path.bytes[i] = '_';

    /* "a/b" and "a_b" must not share a file. */
    size_t stem = path.len;
    buffer_add_text(&path, ".dump");
    for (unsigned copy = 2; interner_find(&stream->dump_paths, buffer_str(&path)) != INTERN_ABSENT;
         copy++) {
        path.len = stem;
        buffer_printf(&path, ".%u.dump", copy);
    }
    return intern_text(&stream->dump_paths, buffer_str(&path)).ptr;
}

static struct event_dump *find_dump(struct stream *stream, struct str event, struct error *error)
{
    uint32_t id = interner_find(&stream->dump_events, event);
    if (id != INTERN_ABSENT)
        return &stream->dumps.items[id];
    if (stream->dumps.count == MOST_DUMPS) {
        error_set(error, 0, "more events than the limit of %d dumps; pick some with -e",
                  MOST_DUMPS);
        return NULL;
    }
    struct event_dump dump = {0};
    if (!writer_open(&dump.writer, make_dump_path(stream, event), error))
        return NULL;
    if (stream->dump_opened)
        stream->dump_opened(&dump.writer);
    buffer_add_str(&dump.writer.buffer, buffer_str(&stream->opening));
    intern(&stream->dump_events, event);
    array_push(&stream->dumps, dump);
    return &array_last(&stream->dumps);
}

static void print_new_build_ids(struct buffer *out, struct build_ids *told,
                                const struct sample *sample)
{
    const struct build_id *previous = NULL;
    for (size_t i = 0; i < sample->depth; i++) {
        const struct frame *frame = sample->frames[i];
        if (!frame->build_id || frame->build_id == previous)
            continue;
        previous = frame->build_id;
        if (build_ids_set(told, frame->object, frame->build_id))
            comments_print_object(out, frame->object, frame->build_id);
    }
}

/* It will come before text that is held, so it cannot rely on the build ids told there. */
static void print_late(struct stream *stream, const struct sample *sample, uint32_t target)
{
    SCOPED_BUFFER(text);
    struct build_ids told = {0};
    if (stream->tells_build_ids)
        print_new_build_ids(&text, &told, sample);
    build_ids_deinit(&told);
    sample_print(&text, sample, &stream->style);
    held_text_add_late(&stream->held,
                       (struct held_piece){sample->time_ns, target, buffer_str(&text)});
}

static void print_in_turn(struct stream *stream, const struct sample *sample, uint32_t target)
{
    SCOPED_BUFFER(text);
    if (stream->tells_build_ids) {
        print_new_build_ids(&text, &stream->told, sample);
        add_comments(stream, buffer_str(&text));
        text.len = 0;
    }
    const struct time_windows *times = &stream->selection.times;
    if (held_text_is_empty(&stream->held) &&
        !(times->expects_waits && time_windows_passed_one(times, sample->time_ns))) {
        write_sample(stream, sample, target);
        return;
    }
    sample_print(&text, sample, &stream->style);
    held_text_add(&stream->held, (struct held_piece){sample->time_ns, target, buffer_str(&text)});
}

/* A wait becomes a sample for each part of it that is selected. Returns their number. */
static size_t print_selected(struct stream *stream, const struct sample *sample, uint32_t target)
{
    const stretches *parts = &stream->selection.parts;
    if (!parts->count) {
        print_in_turn(stream, sample, target);
        return 1;
    }
    array_each (part, parts) {
        struct sample clipped = *sample;
        clipped.draft = (struct str){0};
        clipped.time_ns = part->end_ns;
        clipped.period = part->end_ns - part->start_ns;
        bool is_late = clipped.time_ns < sample->time_ns &&
                       (!held_text_is_empty(&stream->held) ||
                        time_windows_passed_one(&stream->selection.times, clipped.time_ns));
        (is_late ? print_late : print_in_turn)(stream, &clipped, target);
    }
    return parts->count;
}

static bool take_sample(struct sample_sink *sink, const struct sample *sample, struct error *error)
{
    struct stream *stream = (struct stream *)sink;
    bool selected;
    stream->offered++;
    if (!selection_test(&stream->selection, sample, &selected, error))
        return false;
    if (!selected || stream->header_only)
        return true;
    struct event_dump *dump = stream->out ? NULL : find_dump(stream, sample->event, error);
    if (!stream->out && !dump)
        return false;
    uint32_t target = dump ? (uint32_t)(dump - stream->dumps.items) : 0;
    size_t printed = print_selected(stream, sample, target);
    if (dump)
        dump->samples += printed;
    stream->selected++;
    stream->fields_seen |= sample->fields;
    struct writer *out = writer_of(stream, target);
    writer_drain(out);
    return held_text_drain(&stream->held, error) && writer_check(out, error);
}

static void take_loss(struct sample_sink *sink, const struct loss *loss)
{
    SCOPED_BUFFER(line);
    comments_print_loss(&line, loss);
    add_comments((struct stream *)sink, buffer_str(&line));
}

static void take_gap(struct sample_sink *sink, const struct trace_gap *gap)
{
    SCOPED_BUFFER(line);
    struct stream *stream = (struct stream *)sink;
    gap_print(&line, gap);
    add_comments(stream, buffer_str(&line));
    if (stream->out)
        writer_drain(stream->out);
}

static void take_comment(struct sample_sink *sink, struct str text)
{
    struct stream *stream = (struct stream *)sink;
    if (comments_end_a_part(text))
        release_held(stream);
    comments_follow_clock(text, &stream->selection.times.base.clock);
    SCOPED_BUFFER(line);
    text_add_printable(&line, text);
    buffer_add_char(&line, '\n');
    add_comments(stream, buffer_str(&line));
}

static bool pass_on(struct sample_sink *sink, struct error *error)
{
    struct stream *stream = (struct stream *)sink;
    if (!stream->out)
        return true;
    write_drafts(stream);
    writer_flush(stream->out);
    return writer_check(stream->out, error);
}

static void draft(const struct sample_sink *sink, const struct sample *sample,
                  struct draft_output output)
{
    struct sample_style style = ((const struct stream *)sink)->style;
    style.leaves_no_memos = !output.may_leave_memos;
    sample_print(output.text, sample, &style);
}

static void end_drafts(struct sample_sink *sink)
{
    struct stream *stream = (struct stream *)sink;
    write_drafts(stream);
    writer_pass_on(stream->out);
}

struct sample_sink *stream_sink(struct stream *stream)
{
    stream->sink =
        (struct sample_sink){take_sample, take_loss, take_comment, pass_on, .gap = take_gap};
    if (stream->out) {
        stream->sink.draft = draft;
        stream->sink.end_drafts = end_drafts;
    }
    return &stream->sink;
}

bool stream_begin(struct stream *stream, const struct stream_info *info, struct error *error)
{
    SCOPED_BUFFER(lines);
    stream->tells_build_ids = info->lines;
    stream->selection.times.base.clock = stream->clock = info->clock;
    comments_print_opening(&lines, info);
    add_comments(stream, buffer_str(&lines));
    array_each (event, &info->events) {
        struct str name = str_from(event->name);
        if (name.len > stream->style.event_width)
            stream->style.event_width = name.len;
        if (!stream->out && selection_has_event(&stream->selection, name) &&
            !find_dump(stream, name, error))
            return false;
    }
    return true;
}

void stream_set_time_base(struct stream *stream, struct time_base base)
{
    release_held(stream);
    /* No two readings of the clocks agree exactly. Keeping to one makes text select as files do. */
    if (!clocks_agree(base.clock, stream->clock, NS_PER_MS)) {
        SCOPED_BUFFER(line);
        comments_print_clock(&line, base.clock);
        add_comments(stream, buffer_str(&line));
        stream->clock = base.clock;
    }
    stream->selection.times.base = (struct time_base){base.shift_ns, stream->clock};
}

void stream_end(struct stream *stream, const struct stream_totals *totals)
{
    SCOPED_BUFFER(lines);
    release_held(stream);
    comments_print_closing(&lines, totals);
    add_comments(stream, buffer_str(&lines));
}

static void report_absent_fields(const struct stream *stream, const struct notices *notices)
{
    const unsigned optional = FIELD_TRACE | FIELDS_OF_FRAME;
    SCOPED_BUFFER(names);
    sample_print_field_names(
        &names, sample_style_asks_for(&stream->style, ~stream->fields_seen & ~optional));
    if (stream->selected && names.len)
        notice(notices, "-F: left out what the samples do not have: %s", buffer_cstr(&names));
}

bool stream_finish(struct stream *stream, const struct notices *notices, struct error *error)
{
    release_held(stream);
    if (stream->has_lost_text) {
        *error = stream->loss_cause;
        return false;
    }
    if (stream->offered && !stream->selected && !stream->header_only)
        notice(notices, "none of the %" PRIu64 " samples is selected", stream->offered);
    report_absent_fields(stream, notices);
    for (uint32_t id = 0; id < stream->dumps.count; id++) {
        struct event_dump *dump = &stream->dumps.items[id];
        if (!writer_close(&dump->writer, error))
            return false;
        notice(notices, "wrote %s: %" PRIu64 " sample%s",
               interner_text(&stream->dump_paths, id).ptr, dump->samples,
               text_plural(dump->samples));
    }
    return true;
}

void stream_deinit(struct stream *stream)
{
    array_each (dump, &stream->dumps)
        writer_abandon(&dump->writer);
    array_deinit(&stream->dumps);
    interner_deinit(&stream->dump_events);
    interner_deinit(&stream->dump_paths);
    build_ids_deinit(&stream->told);
    buffer_deinit(&stream->opening);
    held_text_deinit(&stream->held);
    selection_deinit(&stream->selection);
}
