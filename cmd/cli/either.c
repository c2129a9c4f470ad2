#include "cli/either.h"

static bool read_input(void *context, struct input *input, struct error *error)
{
    struct either_reader *reader = context;
    bool is_folded;
    if (!filter_input_is_folded(input, &is_folded, error))
        return false;
    if (is_folded && !reader->folded_options.sink.take)
        return fail(error,
                    "%s: these are folded stacks, and this needs samples, from prec or pscript",
                    input->name);
    if (is_folded ? reader->samples.samples > 0 : reader->folded != NULL)
        return fail(error, "%s: samples and folded stacks cannot be read together", input->name);
    if (!is_folded)
        return sample_reader_read(&reader->samples, input, reader->sink, error);
    reader->folded_options.strict = reader->samples.strict;
    reader->folded_options.notices = reader->samples.notices;
    if (!reader->folded)
        reader->folded = folded_reader_create(&reader->folded_options);
    return folded_reader_read(reader->folded, input, error);
}

bool either_read(struct either_reader *reader, struct cli_words inputs, struct error *error)
{
    if (!filter_read(inputs, read_input, reader, error))
        return false;
    return reader->folded ? folded_reader_finish(reader->folded, &reader->summary, error)
                          : filter_check_samples(&reader->samples, inputs, error);
}

void either_reader_deinit(struct either_reader *reader)
{
    sample_reader_deinit(&reader->samples);
    folded_reader_destroy(reader->folded);
    measure_deinit(&reader->summary.measure);
}
