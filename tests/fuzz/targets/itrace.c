/* perf.data with an Intel PT trace, decoded and printed as pscript --itrace does it. */
#include "../fuzz.h"

#include "base/file.h"
#include "itrace/itrace.h"
#include "resolve/resolver.h"
#include "samples/stream.h"

#include <sys/mman.h>

static void print_samples(struct perfdata_reader *reader, struct itrace *itrace)
{
    SCOPED_OUTPUT(out);
    struct stream stream = {.out = &out, .style.added = FIELD_FLAGS | FIELD_ADDR};
    struct resolver_options options = {.search.kallsyms = "/dev/null",
                                       .arch = perfdata_reader_metadata(reader)->arch,
                                       .sink = stream_sink(&stream)};
    struct error error;
    struct stream_totals totals = {0};
    struct resolver *resolver = resolver_create(&options, &error);
    CHECK(resolver);
    if (itrace_replay(itrace, resolver_sink(resolver), resolver_known_code(resolver), &error) &&
        resolver_finish(resolver, &totals, &error))
        CHECK(totals.samples == stream.offered);
    resolver_destroy(resolver);
    stream_deinit(&stream);
}

static void fuzz(struct str bytes, uint64_t *choices)
{
    static const char *const letters[] = {"be", "cr", "i50ig4", "ci100ns"};
    struct error error;
    struct itrace_options options;
    CHECK(
        itrace_options_parse(&options, letters[choose_below(choices, COUNT_OF(letters))], &error));
    struct input input = input_holding(bytes);
    input.mappable = true;
    input.fd = memfd_create("recording", MFD_CLOEXEC);
    input.size = bytes.len;
    CHECK(file_write_all(input.fd, bytes));
    struct perfdata_reader *reader = perfdata_reader_create(&input, NULL, NULL, &error);
    struct itrace *itrace = reader ? itrace_create(&options, reader, &input, &error) : NULL;
    if (itrace)
        print_samples(reader, itrace);
    itrace_destroy(itrace);
    perfdata_reader_destroy(reader);
    input_close(&input);
}
