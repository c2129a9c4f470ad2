#include "heap/source.h"

struct heap_source {
    struct record_sink sink;
    struct record_sink *next;
    struct heap_handover *handover;
    struct collector *collector; /* NULL unless it is attached */
    const struct event *event;
    const struct notices *notices;

    /* Of the thread that feeds the sink. */
    struct coverage coverage;
    struct heap_outcome outcome;
    uint64_t strays; /* samples that name a process outside the tree */
    uint64_t lost_so_far;
};

struct heap_source *heap_source_create(const struct heap_options *options,
                                       const struct notices *notices, struct error *error)
{
    struct heap_handover *handover = heap_handover_create(options, error);
    if (!handover)
        return NULL;
    struct heap_source *source = memory_new(struct heap_source);
    source->handover = handover;
    source->notices = notices;
    source->outcome.coverage = &source->coverage;
    return source;
}

void heap_source_destroy(struct heap_source *source)
{
    if (!source)
        return;
    source->handover->keeps_library = coverage_has_survivors(&source->coverage);
    if (source->handover->keeps_library)
        notice(source->notices,
               "some of the command's processes run on, and the programs that they start will load "
               "%s; remove it when they have ended",
               source->handover->library_path);
    heap_handover_destroy(source->handover);
    coverage_deinit(&source->coverage);
    free(source);
}

char **heap_source_environment(const struct heap_source *source)
{
    return source->handover->environment.items;
}

bool heap_source_attach(struct heap_source *source, struct collector_options options,
                        struct error *error)
{
    options.handover = source->handover;
    source->event = options.event;
    source->collector = collector_start(&options, error);
    return source->collector;
}

static bool pass_on_message(struct heap_source *source, const struct message *message,
                            struct error *error)
{
    const struct record *record = &message->record;
    bool is_of_tree = coverage_note_message(&source->coverage, record->pid, message->kind);
    if (message->kind != HEAP_SAMPLE)
        return true;
    if (!is_of_tree) {
        source->strays++;
        return true;
    }
    source->outcome.bytes += record->sample.period;
    /* Most blocks have been freed by now, and need no unwinding. */
    return (record->sample.claim.word && !block_claim_holds(record->sample.claim)) ||
           source->next->take(source->next, record, error);
}

static bool pass_on_losses(struct heap_source *source, uint64_t time_ns, struct error *error)
{
    const struct heap_header *header = source->handover->header;
    struct heap_outcome *outcome = &source->outcome;
    outcome->dropped = header->dropped;
    outcome->unclaimed = header->unclaimed;
    outcome->dropped_greetings = header->dropped_greetings;
    outcome->spoilt = collector_count_spoilt(source->collector) + source->strays;
    uint64_t lost = outcome->dropped + outcome->unclaimed + outcome->spoilt;
    if (lost <= source->lost_so_far)
        return true;
    struct record record = {PERF_RECORD_LOST_SAMPLES, .event = source->event, .cpu = -1,
                            .time_ns = time_ns, .lost = lost - source->lost_so_far};
    source->lost_so_far = lost;
    return source->next->take(source->next, &record, error);
}

static bool take_record(struct record_sink *sink, const struct record *record, struct error *error)
{
    struct heap_source *source = (struct heap_source *)sink;
    for (struct message *message; (message = collector_take(source->collector, record->time_ns));) {
        bool ok = pass_on_message(source, message, error);
        message_destroy(message);
        if (!ok)
            return false;
    }
    coverage_update(&source->coverage, record);
    if (record->type == RECORD_TICK)
        coverage_warn_of_command(&source->coverage, source->notices);
    if ((record->type == RECORD_TICK || record->type == RECORD_STOPPED) &&
        !pass_on_losses(source, record->time_ns, error))
        return false;
    return source->next->take(source->next, record, error);
}

static bool pass_on(struct record_sink *sink, struct error *error)
{
    struct record_sink *next = ((struct heap_source *)sink)->next;
    return next->idle(next, error);
}

static void preview(struct record_sink *sink, const struct record *record)
{
    struct heap_source *source = (struct heap_source *)sink;
    source->next->preview(source->next, record);
    /* The process may have an interpreter now, so its next sample is to wait and ask. */
    if (record->type == PERF_RECORD_MMAP2 && !str_equal(record->map.path, STR(PATH_OF_ANONYMOUS)))
        *heap_native_pid(source->handover->header, record->pid) = 0;
}

struct record_sink *heap_source_sink(struct heap_source *source, struct record_sink *next)
{
    source->sink = (struct record_sink){take_record, pass_on, preview};
    source->next = next;
    return &source->sink;
}

void heap_source_switch(struct heap_source *source, bool enable)
{
    source->handover->header->phase = enable ? HEAP_SAMPLING : HEAP_PAUSED;
}

void heap_source_stop(struct heap_source *source)
{
    source->handover->header->phase = HEAP_OVER;
}

const struct heap_outcome *heap_source_detach(struct heap_source *source)
{
    heap_source_stop(source);
    collector_destroy(source->collector);
    source->collector = NULL;
    coverage_settle(&source->coverage);
    return &source->outcome;
}
