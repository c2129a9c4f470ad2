/* Makes recordings record by record, and reads them as pscript does into a line of text. */
#pragma once

#include "text_input.h"

#include "perfdata/format.h"
#include "perfdata/reader.h"
#include "resolve/resolver.h"

#include <inttypes.h>

/* The u64s given, as bytes. */
#define WORDS(...)                                                                                 \
    ((struct str){(const char *)(const uint64_t[]){__VA_ARGS__},                                   \
                  sizeof((const uint64_t[]){__VA_ARGS__})})
#define THREAD(tid) ((uint64_t)(tid) << 32 | 4201)

/* A sample is then ip, thread, time and chain, and other records end in thread and time. */
static inline struct perf_event_attr plain_attr(void)
{
    return (struct perf_event_attr){
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof(struct perf_event_attr),
        .sample_period = 1,
        .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CALLCHAIN,
        .sample_id_all = 1,
    };
}

static inline void add_record(struct buffer *out, uint32_t type, struct str body)
{
    struct perf_event_header header = {type, PERF_RECORD_MISC_USER,
                                       (uint16_t)(sizeof header + body.len)};
    buffer_add(out, &header, sizeof header);
    buffer_add_str(out, body);
}

static inline void add_sample(struct buffer *out, uint64_t time, uint64_t ip)
{
    add_record(out, PERF_RECORD_SAMPLE, WORDS(ip, THREAD(1), time, 2, PERF_CONTEXT_USER, ip));
}

/* Cut or extended to its own size, with a tail that is not zero. */
static inline void add_attr(struct buffer *out, struct perf_event_attr attr)
{
    struct str known = str_head((struct str){(const char *)&attr, sizeof attr}, attr.size);
    buffer_add_str(out, known);
    buffer_fill(out, 1, attr.size - known.len);
}

static inline void add_attr_record(struct buffer *out, struct perf_event_attr attr, uint64_t id)
{
    SCOPED_BUFFER(body);
    add_attr(&body, attr);
    buffer_add_u64(&body, id);
    add_record(out, RECORD_ATTR, buffer_str(&body));
}

/* The event's id is 1. */
static inline void begin_pipe_form(struct buffer *out, struct perf_event_attr attr)
{
    buffer_add_text(out, PERFDATA_MAGIC);
    buffer_add_u64(out, PIPE_HEADER_SIZE);
    add_attr_record(out, attr, 1);
}

static inline void make_file_form(struct buffer *out, struct perf_event_attr attr,
                                  struct str records)
{
    uint64_t entry_size = attr.size + sizeof(struct file_section);
    struct file_header header = {.size = sizeof header,
                                 .attr_entry_size = entry_size,
                                 .attrs = {sizeof header, entry_size},
                                 .data = {sizeof header + entry_size, records.len}};
    memcpy(header.magic, PERFDATA_MAGIC, sizeof header.magic);
    buffer_add(out, &header, sizeof header);
    add_attr(out, attr);
    buffer_fill(out, 0, sizeof(struct file_section));
    buffer_add_str(out, records);
}

/* Zeroed is empty. */
struct reading {
    struct sample_sink sink;
    /*
     * "TIME:LEAF,CALLER " for a sample, with "*PERIOD" unless that is 1; "lost:COUNT " for a loss.
     */
    struct buffer samples;
    struct buffer messages; /* the reader's notices, then its error */
    bool ok;
};

static inline bool note_sample(struct sample_sink *sink, const struct sample *sample,
                               struct error *error __attribute__((unused)))
{
    struct buffer *out = &((struct reading *)sink)->samples;
    buffer_printf(out, "%" PRIu64, sample->time_ns);
    for (size_t i = 0; i < sample->depth; i++) {
        buffer_add_char(out, i ? ',' : ':');
        if (frame_is_named(sample->frames[i]))
            buffer_add_str(out, sample->frames[i]->symbol);
        else
            buffer_add_hex(out, sample->frames[i]->address, 0);
    }
    if (sample->period != 1)
        buffer_printf(out, "*%" PRIu64, sample->period);
    buffer_add_char(out, ' ');
    return true;
}

static inline void note_loss(struct sample_sink *sink, const struct loss *loss)
{
    buffer_printf(&((struct reading *)sink)->samples, "lost:%" PRIu64 " ", loss->count);
}

static inline void note_message(void *messages, const char *message)
{
    buffer_printf(messages, "%s\n", message);
}

static inline void read_recording(struct reading *reading, struct str bytes,
                                  enum text_source source)
{
    struct input input;
    struct error error;
    struct notices notices = {note_message, &reading->messages};
    reading->sink = (struct sample_sink){note_sample, note_loss};
    reading->samples.len = reading->messages.len = 0;
    text_input_open(&input, bytes, source);
    struct perfdata_reader *reader = perfdata_reader_create(&input, NULL, &notices, &error);
    if (reader) {
        struct stream_totals totals;
        struct resolver_options options = {.names.inlines = true,
                                           .search.stored_names =
                                               perfdata_reader_load_names(reader),
                                           .sink = &reading->sink};
        struct resolver *resolver = resolver_create(&options, &error);
        assert_non_null(resolver);
        assert_true(perfdata_reader_replay(reader, resolver_sink(resolver), &error));
        assert_true(resolver_finish(resolver, &totals, &error));
        resolver_destroy(resolver);
    }
    reading->ok = reader && perfdata_reader_report(reader, &error);
    if (!reading->ok)
        note_message(&reading->messages, error.message);
    perfdata_reader_destroy(reader);
    input_close(&input);
}

static inline void reading_deinit(struct reading *reading)
{
    buffer_deinit(&reading->samples);
    buffer_deinit(&reading->messages);
}

/* Reads it both from a file and from a pipe. With no `message` there must be none. */
static inline void assert_reads(const struct buffer *recording, bool ok, const char *samples,
                                const char *message)
{
    struct reading reading = {0};
    for (enum text_source source = TEXT_IN_FILE; source <= TEXT_IN_PIPE; source++) {
        read_recording(&reading, buffer_str(recording), source);
        const char *said = buffer_cstr(&reading.messages);
        if (message ? !strstr(said, message) : *said)
            fail_test("expected the message '%s', not '%s'\n", message ? message : "", said);
        assert_string_equal(buffer_cstr(&reading.samples), samples);
        assert_int_equal(reading.ok, ok);
    }
    reading_deinit(&reading);
}
