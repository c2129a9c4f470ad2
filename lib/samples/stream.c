#include "samples/stream.h"

#include "base/text.h"

#include <inttypes.h>

/* Text from anywhere can name any number of events. */
enum {
    MOST_DUMPS = 4096
};

static void add_comments(struct stream *stream, struct str lines)
{
    if (stream->header_only && stream->offered)
        return;
    if (stream->out) {
        buffer_add_str(&stream->out->buffer, lines);
        return;
    }
    buffer_add_str(&stream->opening, lines);
    array_each (dump, &stream->dumps)
        buffer_add_str(&dump->writer.buffer, lines);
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

static void tell_build_ids(struct stream *stream, const struct sample *sample)
{
    const struct build_id *previous = NULL;
    SCOPED_BUFFER(lines);
    for (size_t i = 0; i < sample->depth; i++) {
        const struct frame *frame = sample->frames[i];
        if (!frame->build_id || frame->build_id == previous)
            continue;
        previous = frame->build_id;
        if (build_ids_set(&stream->told, frame->object, frame->build_id))
            comments_print_object(&lines, frame->object, frame->build_id);
    }
    add_comments(stream, buffer_str(&lines));
}

static bool take_sample(struct sample_sink *sink, const struct sample *sample, struct error *error)
{
    struct stream *stream = (struct stream *)sink;
    struct writer *out = stream->out;
    bool selected;
    stream->offered++;
    if (!selection_test(&stream->selection, sample, &selected, error))
        return false;
    if (!selected || stream->header_only)
        return true;
    if (!out) {
        struct event_dump *dump = find_dump(stream, sample->event, error);
        if (!dump)
            return false;
        dump->samples++;
        out = &dump->writer;
    }
    stream->selected++;
    stream->fields_seen |= sample->fields;
    if (stream->tells_build_ids)
        tell_build_ids(stream, sample);
    sample_print(&out->buffer, sample, &stream->style);
    writer_drain(out);
    return writer_check(out, error);
}

static void take_loss(struct sample_sink *sink, const struct loss *loss)
{
    SCOPED_BUFFER(line);
    comments_print_loss(&line, loss);
    add_comments((struct stream *)sink, buffer_str(&line));
}

static void take_comment(struct sample_sink *sink, struct str text)
{
    SCOPED_BUFFER(line);
    comments_follow_clock(text, &((struct stream *)sink)->selection.times.base.clock);
    text_add_printable(&line, text);
    buffer_add_char(&line, '\n');
    add_comments((struct stream *)sink, buffer_str(&line));
}

static bool pass_on(struct sample_sink *sink, struct error *error)
{
    struct stream *stream = (struct stream *)sink;
    if (!stream->out)
        return true;
    writer_flush(stream->out);
    return writer_check(stream->out, error);
}

struct sample_sink *stream_sink(struct stream *stream)
{
    stream->sink = (struct sample_sink){take_sample, take_loss, take_comment, pass_on};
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
    selection_deinit(&stream->selection);
}
