#include "session/replay.h"

#include "base/cursor.h"
#include "base/notices_once.h"
#include "itrace/itrace.h"
#include "perfdata/format.h"
#include "perfdata/reader.h"
#include "resolve/resolver.h"
#include "samples/reader.h"
#include "session/describe.h"
#include "session/file_choice.h"
#include "session/wait_starts.h"

#include <sys/stat.h>
#include <unistd.h>

/* What lasts from one file to the next. */
struct replay {
    const struct replay_request *request;
    struct stream *stream;
    struct notices_once notices;
    struct shortfalls shortfalls;
    struct stream_totals totals;
    struct itrace *itrace; /* NULL unless a hardware trace is decoded */
};

static void replay_init(struct replay *replay, const struct replay_request *request,
                        struct stream *stream)
{
    *replay = (struct replay){.request = request, .stream = stream};
    notices_once_init(&replay->notices, request->search.notices);
}

static void replay_deinit(struct replay *replay)
{
    itrace_destroy(replay->itrace);
    notices_once_deinit(&replay->notices);
    shortfalls_deinit(&replay->shortfalls);
}

/* Adds the request's part to `info`, and releases it. */
static bool begin_stream(struct replay *replay, struct stream_info *info, size_t event_width,
                         struct error *error)
{
    info->producer = replay->request->producer;
    info->signatures = replay->request->names.signatures;
    info->lines = replay->request->announces_lines;
    replay->stream->selection.times.expects_waits = wait_starts_matter(info);
    replay->stream->style.event_width = event_width;
    bool ok = stream_begin(replay->stream, info, error);
    stream_info_deinit(info);
    return ok;
}

static void end_stream(struct replay *replay)
{
    const struct notices *notices = &replay->notices.input;
    stream_end(replay->stream, &replay->totals);
    shortfalls_report(&replay->shortfalls, &replay->totals, notices);
    if (replay->itrace)
        itrace_report(replay->itrace, notices);
    samples_report_lost(notices, replay->totals.lost, replay->totals.samples);
}

static enum frames_wanted frames_for(const struct sample_style *style)
{
    if (sample_style_asks_for(style, FIELD_IP))
        return FRAMES_ALWAYS;
    return style->only || style->removed & FIELD_IP ? FRAMES_NEVER : FRAMES_USUAL;
}

/* perf record --kcore keeps the kernel's symbols beside the data. */
static const char *find_copied_kallsyms(const char *folder, struct buffer *path)
{
    buffer_printf(path, "%s/kcore_dir/kallsyms", folder);
    return access(buffer_cstr(path), R_OK) == 0 ? path->bytes : NULL;
}

static void add_totals(struct stream_totals *sum, const struct stream_totals *part)
{
    sum->duration_ns += part->duration_ns;
    sum->samples += part->samples;
    sum->lost += part->lost;
    sum->stacks += part->stacks;
    sum->whole_stacks += part->whole_stacks;
    sum->frames += part->frames;
    sum->named_frames += part->named_frames;
}

static bool send_records(struct replay *replay, struct perfdata_reader *reader,
                         struct resolver *resolver, struct error *error)
{
    struct record_sink *sink = resolver_sink(resolver);
    return replay->itrace
               ? itrace_replay(replay->itrace, sink, resolver_known_code(resolver), error)
               : perfdata_reader_replay(reader, sink, error);
}

static bool resolve(struct replay *replay, struct input *input, const char *folder,
                    struct perfdata_reader *reader, struct error *error)
{
    const struct replay_request *request = replay->request;
    struct stream *stream = replay->stream;
    const struct metadata *metadata = perfdata_reader_metadata(reader);
    struct resolver_options options = {.search = request->search,
                                       .names = request->names,
                                       .events = &metadata->events,
                                       .arch = metadata->arch,
                                       .frames = frames_for(&stream->style),
                                       .workers = request->workers,
                                       .tracepoints = metadata->tracepoints,
                                       .shortfalls = &replay->shortfalls,
                                       .sink = stream_sink(stream)};
    struct stat status;
    SCOPED_BUFFER(kallsyms);
    if (folder && !request->search.kallsyms && !request->search.vmlinux)
        options.search.kallsyms = find_copied_kallsyms(folder, &kallsyms);
    options.search.notices = &replay->notices.input;
    options.search.stored_names = perfdata_reader_load_names(reader);
    options.search.hostname = metadata->hostname;
    options.search.os_release = metadata->os_release;
    if (fstat(input->fd, &status) == 0) {
        options.search.recorded_by = status.st_uid;
        options.search.recorded_at_ns = S_ISREG(status.st_mode) ? clock_ns_of(status.st_mtim) : 0;
    }

    perfdata_reader_use_workers(reader, request->workers);
    struct stream_totals totals;
    struct resolver *resolver = resolver_create(&options, error);
    bool ok = resolver && send_records(replay, reader, resolver, error) &&
              resolver_finish(resolver, &totals, error);
    resolver_destroy(resolver);
    if (ok)
        add_totals(&replay->totals, &totals);
    return ok;
}

static bool settle_times(struct input *input, const char *folder, struct time_windows *times,
                         struct error *error)
{
    struct perfdata_reader *reader =
        input_keep(input, error) ? perfdata_reader_create(input, folder, NULL, error) : NULL;
    if (!reader)
        return false;
    struct stream_info info = {0};
    describe_recording(&info, perfdata_reader_metadata(reader));
    struct time_base base = {.clock = info.clock};
    times->expects_waits = wait_starts_matter(&info);
    stream_info_deinit(&info);

    struct recording_summary summary = {0};
    if (times->expects_waits)
        summary = wait_starts_summarize(reader);
    else if (time_windows_need_extent(times))
        summary = recording_summarize(reader);
    struct extent extent = {0};
    perfdata_reader_destroy(reader);
    input_rewind(input, 0);
    extent_add_summary(&extent, &base, &summary);
    return time_windows_settle(times, &extent, error);
}

/* The stream of `perf record -o -` has no waits, and can be printed as it comes. */
static bool prepare_times(struct input *input, const char *folder, struct time_windows *times,
                          struct error *error)
{
    if (!input_peek(input, PIPE_HEADER_SIZE, error))
        return false;
    bool may_have_waits = bytes_u64_at(buffer_str(&input->pending), 1) != PIPE_HEADER_SIZE;
    bool looks_first =
        time_windows_need_extent(times) || (may_have_waits && time_windows_count_from_start(times));
    return !looks_first || settle_times(input, folder, times, error);
}

/* Adds its events to `info`, or on failure releases that. */
static bool open_trace(struct replay *replay, struct input *input, struct perfdata_reader *reader,
                       struct stream_info *info, struct error *error)
{
    if (!replay->request->itrace)
        return true;
    replay->itrace = itrace_create(replay->request->itrace, reader, input, error);
    if (replay->itrace)
        describe_events(info, itrace_events(replay->itrace));
    else
        stream_info_deinit(info);
    return replay->itrace;
}

enum replay_result replay_run(const struct replay_request *request, struct input *input,
                              const char *folder, struct stream *stream, struct error *error)
{
    if (request->itrace && time_windows_need_extent(&stream->selection.times)) {
        error_set(error, 0,
                  "%s: where a trace ends is not known until it is decoded; give that --time to a "
                  "second pscript, which reads the text of this one",
                  input->name);
        return REPLAY_FAILED;
    }
    /* A piece of trace may come long after the records of its time, so a pipe is read first. */
    if ((request->itrace && !input_keep(input, error)) ||
        !prepare_times(input, folder, &stream->selection.times, error))
        return REPLAY_FAILED;
    struct perfdata_reader *reader =
        perfdata_reader_create(input, folder, request->search.notices, error);
    if (!reader)
        return REPLAY_FAILED;
    struct replay replay;
    struct stream_info info = {0};
    enum replay_result result = REPLAY_FAILED;
    replay_init(&replay, request, stream);
    size_t event_width = describe_recording(&info, perfdata_reader_metadata(reader));
    if (open_trace(&replay, input, reader, &info, error) &&
        begin_stream(&replay, &info, event_width, error) &&
        (request->header_only || resolve(&replay, input, folder, reader, error))) {
        if (!request->header_only)
            end_stream(&replay);
        result = perfdata_reader_report(reader, error) ? REPLAY_WHOLE : REPLAY_DAMAGED;
    }
    perfdata_reader_destroy(reader);
    replay_deinit(&replay);
    return result;
}

static bool replay_file(struct replay *replay, struct recording_files *files,
                        struct recording_file *file, struct error *error)
{
    struct error damage;
    if (!recording_files_reopen(files, file))
        return true;
    struct perfdata_reader *reader =
        perfdata_reader_create(&file->input, file->folder, &replay->notices.input, &damage);
    stream_set_time_base(replay->stream, file->base);
    bool ok = !reader || resolve(replay, &file->input, file->folder, reader, error);
    if (ok && !(reader && perfdata_reader_report(reader, &damage)))
        recording_files_note_damage(files, &damage);
    perfdata_reader_destroy(reader);
    input_close(&file->input);
    return ok;
}

enum replay_result replay_run_files(const struct replay_request *request,
                                    struct recording_files *files, struct stream *stream,
                                    struct error *error)
{
    struct replay replay;
    struct stream_info info = {0};
    replay_init(&replay, request, stream);
    size_t event_width = file_choice_describe(files, &info);
    bool ok = begin_stream(&replay, &info, event_width, error);
    array_each (file, &files->list) {
        if (!ok || request->header_only || !file->is_chosen)
            continue;
        uint64_t before_ns = replay.totals.duration_ns;
        ok = replay_file(&replay, files, file, error);
        /* A file's summary does not say when its first wait began. */
        if (file->summary.has_samples && wait_starts_matter(&file->info))
            extent_add(&files->chosen, &file->base,
                       file->summary.span.end_ns - (replay.totals.duration_ns - before_ns));
        files->bytes_read += file->stamp.size;
    }
    /* That counts the gaps between files too. */
    if (files->has_common_clock)
        replay.totals.duration_ns = files->chosen.last_ns - files->chosen.first_ns;
    if (ok && !request->header_only)
        end_stream(&replay);
    replay_deinit(&replay);
    if (!ok)
        return REPLAY_FAILED;
    return recording_files_check(files, error) ? REPLAY_WHOLE : REPLAY_DAMAGED;
}
