#include "load/loader.h"

#include "load/format.h"

static bool fail_mixed(const struct input *input, struct error *error)
{
    return fail(error, "%s: samples and folded stacks cannot be read together", input->name);
}

static bool read_samples(struct loader *loader, struct input *input, struct error *error)
{
    if (!loader->sample_sink)
        return fail(error, "%s: these are samples, not folded stacks; pipe them through pcollapse",
                    input->name);
    if (loader->folded)
        return fail_mixed(input, error);
    return sample_reader_read(&loader->samples, input, loader->sample_sink, error);
}

static bool read_folded(struct loader *loader, struct input *input, struct error *error)
{
    if (!loader->stack_sink.take)
        return fail(error, "%s: %s", input->name, loader->folded_refusal);
    if (loader->samples.samples)
        return fail_mixed(input, error);
    if (!loader->folded)
        loader->folded = folded_reader_create(&(struct folded_options){.columns = loader->columns,
                                                                       .strict = loader->strict,
                                                                       .notices = loader->notices,
                                                                       .sink = loader->stack_sink});
    return folded_reader_read(loader->folded, input, error);
}

static bool read_import(struct loader *loader, struct input *input, struct error *error)
{
    uint64_t earlier = loader->samples.samples;
    struct error doubt;
    if (!format_expect_import(input, loader->import.importer, &doubt, error) ||
        !import_read(&loader->import, &loader->samples, input, loader->sample_sink, error))
        return false;
    return loader->samples.samples > earlier || !*doubt.message || fail(error, "%s", doubt.message);
}

bool loader_read(struct loader *loader, struct input *input, struct error *error)
{
    loader->samples.strict = loader->strict;
    loader->samples.notices = loader->notices;
    loader->samples.threads = loader->threads;
    if (loader->import.importer)
        return read_import(loader, input, error);

    /* In doubt an input is samples, if those will do. */
    bool is_samples, is_folded;
    if (loader->sample_sink)
        return format_detect(input, FORMAT_FOLDED, &is_folded, error) &&
               (is_folded ? read_folded : read_samples)(loader, input, error);
    return format_detect(input, FORMAT_SAMPLES, &is_samples, error) &&
           (is_samples ? read_samples : read_folded)(loader, input, error);
}

bool loader_finish(struct loader *loader, struct error *error)
{
    if (loader->folded)
        return folded_reader_finish(loader->folded, &loader->summary, error);
    const struct import *import = &loader->import;
    if (import->importer && !loader->samples.samples)
        return measure_is_known(&import->measure) && !loader->samples.junk.count
                   ? fail(error, "no stacks: the profile has no samples of %s",
                          import->measure.event)
                   : fail(error, "no stacks: the input is empty, or is not from %s",
                          import->importer->name);
    return sample_reader_finish(&loader->samples, error);
}

void loader_deinit(struct loader *loader)
{
    import_deinit(&loader->import);
    sample_reader_deinit(&loader->samples);
    folded_reader_destroy(loader->folded);
    measure_deinit(&loader->summary.measure);
    timeline_destroy(loader->summary.timeline);
}
