#include "perfdata/reader.h"

#include "built_in.h"
#include "event/normalizer.h"
#include "event/order.h"
#include "perfdata/format.h"
#include "perfdata/parts.h"

#include <inttypes.h>
#include <sys/stat.h>

struct perfdata_reader {
    struct input *input;
    const struct notices *notices;
    struct metadata metadata;
    struct recording_parts parts;
    struct stored_names *names;
    struct order order;
    size_t current;         /* the source being read; past the last when they have ended */
    struct source at_start; /* the first, as it was before anything was read */
    bool seen_sample, has_given_trace;
    size_t build_ids_sent;

    bool is_damaged, ends_in_text;
    struct error damage;
};

enum step {
    STEP_RECORD,
    STEP_ROUND,
    STEP_END
};

static const char *take_synthesized_record(struct perfdata_reader *reader,
                                           const struct raw_record *raw)
{
    uint32_t type = raw->header.type;
    if (type == RECORD_AUXTRACE || (!reader->parts.is_pipe_form && type != RECORD_EVENT_UPDATE))
        return NULL;
    /*
     * From the first sample on another thread reads the metadata, so it must not change. Build ids
     * are the exception: only this thread uses them, and perf inject sends each one late, just
     * before the first sample that needs it.
     */
    if (reader->seen_sample && type != RECORD_BUILD_ID)
        return type == RECORD_ATTR ? "an event is described after the first sample" : NULL;
    return metadata_add_record(&reader->metadata, raw->bytes, raw->payload)
               ? NULL
               : "a description of the recording makes no sense";
}

static const char *take_record(struct perfdata_reader *reader, const struct raw_record *raw)
{
    if (raw->header.type >= RECORD_FIRST_OF_PERF)
        return take_synthesized_record(reader, raw);
    struct record record;
    const char *fault = record_decode(&record, raw->bytes, &reader->metadata.events);
    if (!fault) {
        order_add(&reader->order, &record, raw->bytes, raw->is_mapped);
        reader->seen_sample |= record.type == PERF_RECORD_SAMPLE;
    }
    return fault;
}

static enum step read_next(struct perfdata_reader *reader)
{
    struct recording_parts *parts = &reader->parts;
    if (reader->current == parts->sources.count)
        return STEP_END;
    struct source *source = &parts->sources.items[reader->current];
    struct raw_record raw;
    struct error error;
    paging_map_ahead(&parts->paging, source->mapped);
    enum source_result result = source_next(source, &raw, &error);
    if (result == SOURCE_RECORD) {
        const char *fault = take_record(reader, &raw);
        if (!fault)
            return raw.header.type == RECORD_FINISHED_ROUND && parts->sources.count == 1
                       ? STEP_ROUND
                       : STEP_RECORD;
        source_describe_damage(&error, source->name, raw.offset, fault);
    }
    if (result == SOURCE_ENDS_IN_TEXT && parts->is_pipe_form) {
        reader->ends_in_text = true;
    } else if (result != SOURCE_END && !reader->is_damaged) {
        /* A writer that was killed may have stopped anywhere in its last record. */
        reader->is_damaged = !parts->is_unfinished || source->mapped.len > MIB;
        reader->damage = error;
    }
    reader->current++;
    return STEP_RECORD;
}

struct perfdata_reader *perfdata_reader_create(struct input *input, const char *folder,
                                               const struct notices *notices, struct error *error)
{
    struct perfdata_reader *reader = memory_new(struct perfdata_reader);
    reader->input = input;
    reader->notices = notices;
    reader->order.events = &reader->metadata.events;
    if (!recording_parts_open(&reader->parts, input, folder, &reader->metadata, error)) {
        perfdata_reader_destroy(reader);
        return NULL;
    }
    reader->at_start = reader->parts.sources.items[0];
    while (!reader->seen_sample && read_next(reader) != STEP_END)
        continue;
    metadata_finish(&reader->metadata);
    return reader;
}

void perfdata_reader_destroy(struct perfdata_reader *reader)
{
    if (!reader)
        return;
    order_deinit(&reader->order);
    stored_names_destroy(reader->names);
    recording_parts_deinit(&reader->parts);
    metadata_deinit(&reader->metadata);
    free(reader);
}

const struct metadata *perfdata_reader_metadata(const struct perfdata_reader *reader)
{
    return &reader->metadata;
}

const struct stored_names *perfdata_reader_load_names(struct perfdata_reader *reader)
{
    reader->names = recording_parts_load_names(&reader->parts);
    return reader->names;
}

void perfdata_reader_use_workers(struct perfdata_reader *reader, unsigned workers)
{
    reader->parts.paging.crew = crew_create(workers, "read");
}

void perfdata_reader_find_trace(struct perfdata_reader *reader, struct auxtrace *trace)
{
    struct source source = reader->at_start;
    if (source.pipe)
        return;
    auxtrace_find(trace, &source, &reader->metadata.events);
    source_deinit(&source);
    reader->has_given_trace = true;
}

static bool send_new_build_ids(struct perfdata_reader *reader, struct record_sink *sink,
                               struct error *error)
{
    const struct metadata *metadata = &reader->metadata;
    if (reader->build_ids_sent < metadata->build_ids.count &&
        !order_flush(&reader->order, sink, error))
        return false;
    while (reader->build_ids_sent < metadata->build_ids.count) {
        const struct listed_build_id *entry = &metadata->build_ids.items[reader->build_ids_sent++];
        struct record record = {.type = RECORD_BUILD_ID,
                                .map = {.build_id = entry->id, .path = str_from(entry->path)}};
        if (!sink->take(sink, &record, error))
            return false;
    }
    return true;
}

static bool end_round(struct perfdata_reader *reader, struct record_sink *sink, struct error *error)
{
    struct source *source = &reader->parts.sources.items[0];
    if (!send_new_build_ids(reader, sink, error) || !order_end_round(&reader->order, sink, error))
        return false;
    if (source->pipe)
        return !source_would_wait(source) ||
               (order_flush(&reader->order, sink, error) && sink->idle(sink, error));
    reader->input->offset = source->offset;
    if (!source->may_decompress_more && !reader->order.due.count)
        recording_parts_release_below(&reader->parts,
                                      order_lowest_in_use(&reader->order, source->mapped.ptr));
    return true;
}

bool perfdata_reader_replay(struct perfdata_reader *reader, struct record_sink *sink,
                            struct error *error)
{
    bool ok = true;
    struct normalizer normalizer;
    normalizer_init(&normalizer, &reader->metadata.events, sink);
    for (enum step step; ok && (step = read_next(reader)) != STEP_END;)
        ok = step != STEP_ROUND || end_round(reader, &normalizer.sink, error);
    ok = ok && send_new_build_ids(reader, &normalizer.sink, error) &&
         order_finish(&reader->order, &normalizer.sink, error) &&
         normalizer_finish(&normalizer, error);
    normalizer_deinit(&normalizer);
    return ok;
}

static bool lacks_formats(const struct metadata *metadata)
{
    array_each (event, &metadata->events.events)
        if ((*event)->attr.type == PERF_TYPE_TRACEPOINT)
            return !metadata->tracepoints;
    return false;
}

static bool was_cut_while_read(const struct input *input, struct error *error)
{
    struct stat status;
    if (!input->mappable || fstat(input->fd, &status) < 0 ||
        (uint64_t)status.st_size >= input->size)
        return false;
    source_describe_damage(error, input->name, (uint64_t)status.st_size,
                           "it was cut short there while it was being read");
    return true;
}

bool perfdata_reader_report(const struct perfdata_reader *reader, struct error *error)
{
    const struct recording_parts *parts = &reader->parts;
    const char *name = reader->input->name;
    uint64_t trace_size = 0;
    array_each (source, &parts->sources)
        trace_size += source->hardware_trace_size;
    if (trace_size && !reader->has_given_trace)
        notice(reader->notices, "%s: skipped %" PRIu64 " bytes of hardware trace; %s", name,
               trace_size,
               HAS_INTEL_PT ? "pscript --itrace decodes that of Intel PT"
                            : "this build was made without libipt, which pscript --itrace needs");
    if (lacks_formats(&reader->metadata))
        notice(reader->notices,
               "%s: the tracepoint formats are missing, so their fields are not printed", name);
    if (reader->ends_in_text)
        notice(reader->notices,
               "%s: ignored the text after byte %" PRIu64
               ", which looks like perf's own messages; keep its stderr out of the recording",
               name, parts->sources.items[0].offset);
    if (parts->is_unfinished)
        notice(
            reader->notices,
            "%s: its writer was killed or is still running; these are the samples it had written",
            name);

    if (was_cut_while_read(reader->input, error))
        return false;
    if (reader->is_damaged || parts->has_damage) {
        *error = reader->is_damaged ? reader->damage : parts->damage;
        return false;
    }
    if (!reader->metadata.events.events.count) {
        source_describe_damage(error, name, parts->sources.items[0].offset,
                               "it ends before any event is described");
        return false;
    }
    if (!reader->seen_sample && !trace_size)
        notice(reader->notices,
               "%s: it holds no samples; the target may have been idle, or too brief for the rate",
               name);
    return true;
}
