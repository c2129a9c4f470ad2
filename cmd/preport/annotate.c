#include "preport/annotate.h"

#include "annotate/annotation.h"
#include "cli/downloads.h"
#include "cli/filter.h"

bool annotate_run(struct cli_words inputs, const struct annotate_options *options,
                  struct writer *out, struct error *error)
{
    struct hits hits;
    hits_init(&hits, str_from(options->function));
    struct loader loader = {
        .strict = options->strict,
        .notices = &cli_notices,
        .sample_sink = &hits.sink,
        .stack_sink = {&hits.folded_names, hits_take_folded, &hits, .takes_lines = true}};
    struct search search = {
        .symfs = options->symfs, .downloads = cli_downloads_start(), .notices = &cli_notices};

    bool ok = filter_load(inputs, &loader, error);
    hits.folded_are_bytes = measure_is_size(&loader.summary.measure);
    search.hostname = loader.samples.info.hostname;
    search.os_release = loader.samples.info.os_release;
    struct listing_style style = options->style;
    if (ok && style.show_samples && loader.folded) {
        notice(&cli_notices, "folded stacks have no numbers of samples; report on the samples");
        style.show_samples = false;
    }
    ok = ok && annotation_print(&hits, &search, &style, out, error);

    cli_downloads_end();
    loader_deinit(&loader);
    hits_deinit(&hits);
    return ok;
}
