#include "export/trace.h"

#include "base/text.h"
#include "calls/pairing.h"
#include "export/trace_charts.h"
#include "profile/stack_namer.h"
#include "samples/event_name.h"

#include <inttypes.h>

enum {
    MEMO_TRACK
};

struct trace_export {
    struct sample_sink sink;
    struct call_observer observer;
    struct pairing pairing;
    struct trace_events events;
    struct trace_charts charts;
    struct fold_options options;
    struct stream_info info; /* but with no lines, as a slice is of a function */
    struct interner names;
    struct stack_namer namer;
    const struct sample *sample; /* in hand */
    ARRAY(struct loss) losses;
    struct buffer detail;
};

static struct trace_export *export_of(struct call_observer *observer)
{
    return (struct trace_export *)(void *)((char *)observer -
                                           offsetof(struct trace_export, observer));
}

static void add_edge_of_call(struct trace_export *exporter, char phase, const struct call *call,
                             uint64_t time_ns, struct str detail)
{
    const struct function *function = &exporter->pairing.functions.items[call->function];
    trace_events_add(
        &exporter->events,
        (struct trace_event){phase, (uint32_t)call->memo[MEMO_TRACK], time_ns, function->name,
                             function->is_syscall ? STR("syscall") : STR("call"), detail});
}

static void open_call(struct call_observer *observer, struct traced_thread *thread,
                      struct call *call)
{
    struct trace_export *exporter = export_of(observer);
    (void)thread;
    call->memo[MEMO_TRACK] = trace_events_track(&exporter->events, exporter->sample, STR("calls"));
    add_edge_of_call(exporter, 'B', call, call->entry_ns, STR(""));
}

static struct str describe_end(const struct call *call)
{
    if (call->flaws & CALL_NO_ENTRY)
        return STR("its entry was not seen");
    if (call->flaws & CALL_NO_EXIT)
        return STR("its exit was not seen");
    if (call->flaws & CALL_SPANS_LOSS)
        return STR("events were lost meanwhile");
    return call->failed ? STR("it failed") : STR("");
}

static void close_call(struct call_observer *observer, struct traced_thread *thread,
                       struct call *call)
{
    (void)thread;
    add_edge_of_call(export_of(observer), 'E', call, call->exit_ns, describe_end(call));
}

/* "pid=7 prio=120 in main;wake", or "4096 bytes in main;malloc". */
static void add_instant(struct trace_export *exporter, const struct sample *sample)
{
    struct buffer *detail = &exporter->detail;
    detail->len = 0;
    if (event_name_counts_bytes(sample->event))
        buffer_printf(detail, "%" PRIu64 " bytes", sample_weight(sample));
    buffer_add_str(detail, sample->trace);
    struct stack stack =
        sample->depth ? stack_namer_take_sample(&exporter->namer, sample) : (struct stack){0};
    for (size_t i = 0; i < stack.depth; i++) {
        buffer_add_text(detail, i ? ";" : detail->len ? " in " : "");
        buffer_add_str(detail, interner_text(&exporter->names, stack.names[i]));
    }
    trace_events_add(
        &exporter->events,
        (struct trace_event){'i', trace_events_track(&exporter->events, sample, sample->event),
                             sample->time_ns, sample->event, STR("event"), buffer_str(detail)});
}

static bool take_sample(struct sample_sink *sink, const struct sample *sample, struct error *error)
{
    struct trace_export *exporter = (struct trace_export *)sink;
    struct pairing *pairing = &exporter->pairing;
    uint64_t others = pairing->other_samples;
    if (!(sample->fields & FIELD_TIME))
        return fail(error, "the samples have no times, and a trace needs them; print them with -F "
                           "+time, or use --format pprof");
    exporter->sample = sample;
    exporter->info.signatures = pairing->info->signatures;
    if (!pairing->sink.sample(&pairing->sink, sample, error))
        return false;
    if (pairing->other_samples == others)
        return writer_check(exporter->events.out, error);
    if (event_name_is_tracepoint(sample->event) || event_name_counts_bytes(sample->event))
        add_instant(exporter, sample);
    else
        trace_charts_add(&exporter->charts, sample,
                         stack_namer_take_sample(&exporter->namer, sample));
    return writer_check(exporter->events.out, error);
}

static void take_loss(struct sample_sink *sink, const struct loss *loss)
{
    struct trace_export *exporter = (struct trace_export *)sink;
    exporter->pairing.sink.loss(&exporter->pairing.sink, loss);
    array_push(&exporter->losses, *loss);
}

static void take_gap(struct sample_sink *sink, const struct trace_gap *gap)
{
    struct sample_sink *pairing = &((struct trace_export *)sink)->pairing.sink;
    pairing->gap(pairing, gap);
}

struct trace_export *trace_export_create(struct writer *out, const struct stream_info *info)
{
    struct trace_export *exporter = memory_new(struct trace_export);
    *exporter =
        (struct trace_export){.sink = {take_sample, take_loss, .gap = take_gap},
                              .observer = {open_call, close_call},
                              .events = {out},
                              .charts = {&exporter->events, &exporter->names},
                              .options = {.no_comm = true},
                              .namer = {&exporter->options, &exporter->names, &exporter->info}};
    pairing_init(&exporter->pairing, info, &exporter->observer);
    return exporter;
}

void trace_export_destroy(struct trace_export *exporter)
{
    if (!exporter)
        return;
    pairing_deinit(&exporter->pairing);
    trace_charts_deinit(&exporter->charts);
    trace_events_deinit(&exporter->events);
    stack_namer_deinit(&exporter->namer);
    interner_deinit(&exporter->names);
    array_deinit(&exporter->losses);
    buffer_deinit(&exporter->detail);
    free(exporter);
}

struct sample_sink *trace_export_sink(struct trace_export *exporter)
{
    return &exporter->sink;
}

/* Last, as the first kind of track has the threads' own ids. */
static void add_losses(struct trace_export *exporter)
{
    array_each (loss, &exporter->losses) {
        exporter->detail.len = 0;
        buffer_printf(&exporter->detail, "%" PRIu64 " sample%s", loss->count,
                      text_plural(loss->count));
        uint32_t track = trace_events_track(&exporter->events, &(struct sample){0}, STR("lost"));
        trace_events_add(&exporter->events,
                         (struct trace_event){'i', track, loss->time_ns, STR("lost"), STR("loss"),
                                              buffer_str(&exporter->detail)});
    }
}

void trace_export_finish(struct trace_export *exporter, const struct notices *notices)
{
    uint64_t disordered = exporter->charts.disordered;
    pairing_finish(&exporter->pairing);
    pairing_report(&exporter->pairing, notices);
    trace_charts_finish(&exporter->charts);
    add_losses(exporter);
    trace_events_finish(&exporter->events, exporter->pairing.info->command);
    if (disordered)
        notice(notices,
               "%" PRIu64 " sample%s came after a later one of the same thread, and so ha%s no "
               "width; give the files in time order",
               disordered, text_plural(disordered), disordered == 1 ? "s" : "ve");
}
