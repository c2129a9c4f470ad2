/* The stack dumps of other tools. Each input goes to every importer. */
#include "../folding.h"

#include "import/importer.h"

static void fuzz(struct str bytes, uint64_t *choices)
{
    struct fold_options options = choose_fold_options(choices);
    for (size_t i = 0; importers[i]; i++) {
        struct sample_reader reader = {0};
        struct input input = input_holding(bytes);
        struct error error;
        options.event = importers[i]->default_event;
        struct fold *fold = fold_create(&options);
        if (import_read(importers[i], options.event, &reader, &input, fold_sink(fold, &reader.info),
                        &error) &&
            reader.samples)
            finish_fold(fold);
        fold_destroy(fold);
        sample_reader_deinit(&reader);
        input_close(&input);
    }
}
