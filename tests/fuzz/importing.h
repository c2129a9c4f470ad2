/* Imports and folds as pcollapse --from does, and checks what comes out. */
#pragma once

#include "folding.h"

#include "load/format.h"

static inline const struct importer *importer_named(const char *name)
{
    size_t i = 0;
    while (strcmp(importers[i]->name, name) != 0)
        i++;
    return importers[i];
}

/* The importer gets the input even if that looks like another format. */
static inline void check_import(const struct importer *importer, struct str bytes,
                                struct fold_options options)
{
    struct input input = input_holding(bytes);
    struct error doubt, error = {0};
    CHECK(format_expect_import(&input, importer, &doubt, &error) || *error.message);

    struct sample_reader reader = {0};
    options.event = importer->default_event;
    struct import import = {importer, options.event, options.naming.srcline, options.count};
    struct fold *fold = fold_create(&options);
    *error.message = '\0';
    if (!import_read(&import, &reader, &input, fold_sink(fold, &reader.info), &error))
        CHECK(*error.message);
    else if (reader.samples)
        finish_fold(fold);
    fold_destroy(fold);
    import_deinit(&import);
    sample_reader_deinit(&reader);
    input_close(&input);
}
