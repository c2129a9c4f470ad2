#include "session/replay.h"

#include "base/clock.h"
#include "perfdata/reader.h"
#include "resolve/resolver.h"
#include "samples/reader.h"
#include "session/describe.h"

#include <sys/stat.h>
#include <unistd.h>

static bool begin_stream(const struct replay_request *request, const struct metadata *metadata,
                         struct stream *stream, struct error *error)
{
    struct stream_info info = {.producer = request->producer,
                               .command = metadata->command,
                               .hostname = metadata->hostname,
                               .os_release = metadata->os_release,
                               .arch = metadata->arch,
                               .signatures = request->names.signatures,
                               .lines = request->announces_lines};
    describe_events(&info, &metadata->events);
    /* perf lines the names up with those of dummy events too. */
    array_each (event, &metadata->events.events)
        if (strlen((*event)->name) > stream->style.event_width)
            stream->style.event_width = strlen((*event)->name);
    bool ok = stream_begin(stream, &info, error);
    stream_info_deinit(&info);
    return ok;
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

static bool resolve(const struct replay_request *request, struct input *input,
                    struct perfdata_reader *reader, struct stream *stream, struct error *error)
{
    const struct metadata *metadata = perfdata_reader_metadata(reader);
    struct resolver_options options = {.search = request->search,
                                       .names = request->names,
                                       .arch = metadata->arch,
                                       .frames = frames_for(&stream->style),
                                       .tracepoints = metadata->tracepoints,
                                       .sink = stream_sink(stream)};
    struct stat status;
    SCOPED_BUFFER(kallsyms);
    if (request->folder && !request->search.kallsyms && !request->search.vmlinux)
        options.search.kallsyms = find_copied_kallsyms(request->folder, &kallsyms);
    options.search.stored_names = perfdata_reader_load_names(reader);
    options.search.hostname = metadata->hostname;
    options.search.os_release = metadata->os_release;
    if (fstat(input->fd, &status) == 0) {
        options.search.recorded_by = status.st_uid;
        options.search.recorded_at_ns = S_ISREG(status.st_mode) ? clock_ns_of(status.st_mtim) : 0;
    }

    struct stream_totals totals;
    struct resolver *resolver = resolver_create(&options, error);
    bool ok = resolver && perfdata_reader_replay(reader, resolver_sink(resolver), error) &&
              resolver_finish(resolver, &totals, error);
    resolver_destroy(resolver);
    if (ok) {
        stream_end(stream, &totals);
        samples_report_lost(request->search.notices, totals.lost, totals.samples);
    }
    return ok;
}

enum replay_result replay_run(const struct replay_request *request, struct input *input,
                              struct stream *stream, struct error *error)
{
    struct perfdata_reader *reader =
        perfdata_reader_create(input, request->folder, request->search.notices, error);
    enum replay_result result = REPLAY_FAILED;
    if (reader && begin_stream(request, perfdata_reader_metadata(reader), stream, error) &&
        (request->header_only || resolve(request, input, reader, stream, error)))
        result = perfdata_reader_report(reader, error) ? REPLAY_WHOLE : REPLAY_DAMAGED;
    perfdata_reader_destroy(reader);
    return result;
}
