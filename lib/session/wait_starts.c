#include "session/wait_starts.h"

#include "samples/event_name.h"

#include <sys/param.h>

struct start_sink {
    struct record_sink sink;
    struct recording_summary summary;
};

bool wait_starts_matter(const struct stream_info *info)
{
    array_each (event, &info->events)
        if (event_name_is_interval(str_from(event->name)))
            return true;
    return false;
}

static bool take_record(struct record_sink *sink, const struct record *record, struct error *error)
{
    struct recording_summary *summary = &((struct start_sink *)sink)->summary;
    (void)error;
    if (record->type != PERF_RECORD_SAMPLE)
        return true;
    uint64_t start_ns = record->time_ns;
    if (event_name_is_interval(str_from(record->event->name)))
        start_ns -= MIN(record->sample.period, start_ns);
    summary->span.start_ns =
        summary->has_samples ? MIN(summary->span.start_ns, start_ns) : start_ns;
    summary->span.end_ns = MAX(summary->span.end_ns, record->time_ns);
    summary->has_samples = true;
    return true;
}

static bool do_nothing(struct record_sink *sink, struct error *error)
{
    (void)sink;
    (void)error;
    return true;
}

struct recording_summary wait_starts_summarize(struct perfdata_reader *reader)
{
    struct start_sink self = {.sink = {take_record, do_nothing}};
    struct error error;
    return perfdata_reader_replay(reader, &self.sink, &error) ? self.summary
                                                              : (struct recording_summary){0};
}

static const struct recording_file *find_earlier_in_series(const struct recording_files *files,
                                                           const struct recording_file *file)
{
    struct str series = recording_series_of(file->path);
    for (const struct recording_file *other = file; series.len && other > files->list.items;) {
        other--;
        if (other->boot == file->boot && other->summary.has_samples &&
            other->summary.span.end_ns <= file->summary.span.start_ns &&
            str_equal(recording_series_of(other->path), series))
            return other;
    }
    return NULL;
}

uint64_t wait_starts_bound(struct recording_files *files, struct recording_file *file)
{
    uint64_t start_ns = file->summary.span.start_ns;
    if (!file->summary.has_samples || !wait_starts_matter(&file->info))
        return start_ns;
    /* Every wait is split at a seam. */
    const struct recording_file *earlier = find_earlier_in_series(files, file);
    if (earlier)
        return earlier->summary.span.end_ns;

    bool was_open = file->input.fd >= 0;
    struct error error; /* any damage is reported if and when the samples are wanted */
    if (!recording_files_reopen(files, file))
        return start_ns;
    struct perfdata_reader *reader =
        perfdata_reader_create(&file->input, file->folder, NULL, &error);
    struct recording_summary summary = reader ? wait_starts_summarize(reader) : file->summary;
    perfdata_reader_destroy(reader);
    if (!was_open)
        input_close(&file->input);
    return summary.has_samples ? MIN(summary.span.start_ns, start_ns) : start_ns;
}
