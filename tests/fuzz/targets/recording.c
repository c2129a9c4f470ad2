/* perf.data in file and pipe form, unwound, named and printed as pscript does it. */
#include "../fuzz.h"

#include "base/file.h"
#include "perfdata/annex.h"
#include "perfdata/reader.h"
#include "resolve/resolver.h"
#include "samples/stream.h"

#include <sys/mman.h>

/* No mutation survives the annex's checksum, so what follows this in an input is made into one. */
#define ANNEX_FOLLOWS "ANNEX:"

static void print_samples(struct perfdata_reader *reader, uint64_t *choices)
{
    SCOPED_OUTPUT(out);
    const struct metadata *metadata = perfdata_reader_metadata(reader);
    struct stream stream = {.out = &out};
    struct resolver_options options = {
        .search = {.kallsyms = "/dev/null",
                   .stored_names = perfdata_reader_load_names(reader),
                   .hostname = metadata->hostname,
                   .os_release = metadata->os_release},
        .names = {.inlines = choose(choices), .lines = choose(choices)},
        .arch = metadata->arch,
        .frames = choose_below(choices, FRAMES_NEVER + 1),
        .workers = choose(choices) ? 3 : 1,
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

static void make_recording(struct buffer *out, struct str bytes)
{
    const char *marker = str_find(bytes, STR(ANNEX_FOLLOWS));
    buffer_add_str(out, marker ? str_head(bytes, (size_t)(marker - bytes.ptr)) : bytes);
    if (!marker)
        return;
    struct annex_encoder encoder = {0};
    annex_encode(&encoder, out, str_skip(bytes, out->len + strlen(ANNEX_FOLLOWS)));
    annex_encoder_deinit(&encoder);
}

static void fuzz(struct str bytes, uint64_t *choices)
{
    struct error error;
    SCOPED_BUFFER(recording);
    make_recording(&recording, bytes);
    bytes = buffer_str(&recording);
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
