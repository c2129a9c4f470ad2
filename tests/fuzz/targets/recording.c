/* perf.data in file and pipe form, unwound, named and printed as pscript does it. */
#include "../fuzz.h"

#include "base/file.h"
#include "perfdata/reader.h"
#include "resolve/resolver.h"
#include "samples/stream.h"

#include <sys/mman.h>

static void print_samples(struct perfdata_reader *reader, uint64_t *choices)
{
    SCOPED_OUTPUT(out);
    const struct metadata *metadata = perfdata_reader_metadata(reader);
    struct stream stream = {.out = &out};
    struct resolver_options options = {
        .search = {.kallsyms = "/dev/null",
                   .hostname = metadata->hostname,
                   .os_release = metadata->os_release},
        .arch = metadata->arch,
        .frames = choose_below(choices, FRAMES_NEVER + 1),
        .tracepoints = metadata->tracepoints,
        .sink = stream_sink(&stream),
    };
    struct error error;
    struct stream_totals totals = {0};
    struct resolver *resolver = resolver_create(&options, &error);
    CHECK(resolver);
    if (perfdata_reader_replay(reader, resolver_sink(resolver), &error) &&
        resolver_finish(resolver, &totals, &error))
        CHECK(totals.samples == stream.offered);
    resolver_destroy(resolver);
    stream_deinit(&stream);
}

static void fuzz(struct str bytes, uint64_t *choices)
{
    struct error error;
    struct input input = input_holding(bytes);
    input.mappable = choose(choices);
    if (input.mappable) {
        input.fd = memfd_create("recording", MFD_CLOEXEC);
        input.size = bytes.len;
        CHECK(file_write_all(input.fd, bytes));
    }
    struct perfdata_reader *reader = perfdata_reader_create(&input, NULL, NULL, &error);
    if (reader)
        print_samples(reader, choices);
    if (!reader || !perfdata_reader_report(reader, &error))
        CHECK(str_starts(str_from(error.message), str_from(input.name)));
    perfdata_reader_destroy(reader);
    input_close(&input);
}
