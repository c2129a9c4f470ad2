#include "export/trace_events.h"

#include "base/text.h"

/* Above any id that Linux gives. */
#define FIRST_MADE_UP_ID (1 << 22)

static struct track make_track(struct trace_events *events, const struct sample *sample,
                               uint32_t kind)
{
    bool has_tid = sample->fields & FIELD_TID && sample->tid > 0;
    bool has_pid = sample->fields & FIELD_PID && sample->pid > 0;
    int32_t tid = has_tid && !kind ? sample->tid : FIRST_MADE_UP_ID + events->made_up_ids++;
    int32_t pid = has_pid ? sample->pid : has_tid ? sample->tid : tid;
    return (struct track){pid, tid, has_tid ? sample->tid : 0, interner_text(&events->kinds, kind)};
}

uint32_t trace_events_track(struct trace_events *events, const struct sample *sample,
                            struct str kind)
{
    struct buffer *key = &events->key;
    uint32_t kind_id = intern(&events->kinds, kind);
    key->len = 0;
    buffer_add_u32(key, kind_id);
    if (sample->fields & FIELD_TID && sample->tid > 0) {
        buffer_add_u32(key, sample->fields & FIELD_PID ? (uint32_t)sample->pid : 0);
        buffer_add_u32(key, (uint32_t)sample->tid);
    } else {
        /* Each CPU has an idle thread of its own, and all are thread 0. */
        buffer_add_u32(key, sample->fields & FIELD_CPU ? sample->cpu : 0);
        buffer_add_u32(key, 0);
        buffer_add_str(key, sample->comm);
    }
    uint32_t index = intern(&events->keys, buffer_str(key));
    if (index == events->tracks.count)
        array_push(&events->tracks, make_track(events, sample, kind_id));
    struct buffer *comm = &events->tracks.items[index].comm;
    comm->len = 0;
    buffer_add_str(comm, sample->comm);
    return index;
}

static struct buffer *begin_event(struct trace_events *events, char phase,
                                  const struct track *track, struct str name)
{
    struct buffer *out = &events->out->buffer;
    buffer_add_text(out, events->has_begun ? ",\n{\"ph\":\"" : "{\"traceEvents\":[\n{\"ph\":\"");
    events->has_begun = true;
    buffer_add_char(out, phase);
    buffer_add_text(out, "\",\"pid\":");
    buffer_add_decimal(out, (uint64_t)track->pid, 0, ' ');
    buffer_add_text(out, ",\"tid\":");
    buffer_add_decimal(out, (uint64_t)track->tid, 0, ' ');
    buffer_add_text(out, ",\"name\":");
    text_add_quoted(out, name);
    return out;
}

static void end_event(struct trace_events *events, const char *argument, struct str value)
{
    struct buffer *out = &events->out->buffer;
    if (value.len) {
        buffer_printf(out, ",\"args\":{\"%s\":", argument);
        text_add_quoted(out, value);
        buffer_add_char(out, '}');
    }
    buffer_add_char(out, '}');
    writer_drain(events->out);
}

void trace_events_add(struct trace_events *events, struct trace_event event)
{
    struct buffer *out =
        begin_event(events, event.phase, &events->tracks.items[event.track], event.name);
    buffer_add_text(out, ",\"cat\":");
    text_add_quoted(out, event.category);
    buffer_add_text(out, ",\"ts\":");
    buffer_add_decimal(out, event.time_ns / NS_PER_US, 0, ' ');
    buffer_add_char(out, '.');
    buffer_add_decimal(out, event.time_ns % NS_PER_US, 3, '0');
    /* The one argument that the Firefox Profiler shows. */
    end_event(events, "detail", event.detail);
}

static void add_name(struct trace_events *events, const struct track *track, struct str of_what,
                     struct str name)
{
    if (!name.len)
        return;
    buffer_add_text(begin_event(events, 'M', track, of_what), ",\"cat\":\"__metadata\",\"ts\":0");
    end_event(events, "name", name);
}

void trace_events_finish(struct trace_events *events, const char *command)
{
    struct buffer *out = &events->out->buffer;
    SCOPED_BUFFER(name);
    array_each (track, &events->tracks) {
        name.len = 0;
        buffer_add_str(&name, buffer_str(&track->comm));
        if (track->pid == track->tid)
            add_name(events, track, STR("process_name"), buffer_str(&name));
        bool has_kinds = interner_count(&events->kinds) > 1;
        if (has_kinds && track->true_tid)
            buffer_printf(&name, " %d", track->true_tid);
        if (has_kinds)
            buffer_printf(&name, "%s(%.*s)", name.len ? " " : "", STR_ARG(track->kind));
        add_name(events, track, STR("thread_name"), buffer_str(&name));
    }
    buffer_add_text(out, events->has_begun ? "\n]" : "{\"traceEvents\":[]");
    if (command) {
        buffer_add_text(out, ",\"otherData\":{\"command\":");
        text_add_quoted(out, str_from(command));
        buffer_add_char(out, '}');
    }
    buffer_add_text(out, "}\n");
}

void trace_events_deinit(struct trace_events *events)
{
    array_each (track, &events->tracks)
        buffer_deinit(&track->comm);
    array_deinit(&events->tracks);
    interner_deinit(&events->keys);
    interner_deinit(&events->kinds);
    buffer_deinit(&events->key);
}
