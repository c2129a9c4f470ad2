#include "perfdata/summary.h"

#include <sys/param.h>

struct summary_sink {
    struct record_sink sink;
    struct recording_summary summary;
};

static bool take_record(struct record_sink *sink, const struct record *record, struct error *error)
{
    struct recording_summary *summary = &((struct summary_sink *)sink)->summary;
    uint64_t time_ns = record->time_ns;
    bool is_sample = record->type == PERF_RECORD_SAMPLE;
    bool is_loss = record->type == PERF_RECORD_LOST || record->type == PERF_RECORD_LOST_SAMPLES;
    (void)error;
    if (!summary->has_samples && (is_sample || is_loss))
        summary->span = (struct time_span){time_ns, time_ns};
    else if (is_sample)
        summary->span = (struct time_span){MIN(summary->span.start_ns, time_ns),
                                           MAX(summary->span.end_ns, time_ns)};
    summary->has_samples |= is_sample;
    summary->has_losses |= is_loss;
    return true;
}

static bool do_nothing(struct record_sink *sink, struct error *error)
{
    (void)sink;
    (void)error;
    return true;
}

struct recording_summary recording_summarize(struct perfdata_reader *reader)
{
    struct time_span stated = perfdata_reader_metadata(reader)->sample_span;
    if (stated.start_ns && stated.start_ns <= stated.end_ns)
        return (struct recording_summary){.has_samples = true, .span = stated};
    struct summary_sink self = {.sink = {take_record, do_nothing}};
    struct error error;
    return perfdata_reader_replay(reader, &self.sink, &error) ? self.summary
                                                              : (struct recording_summary){0};
}
