/* The stack dumps of other tools. Each input goes to every importer that reads lines. */
#include "../importing.h"

static void fuzz(struct str bytes, uint64_t *choices)
{
    struct fold_options options = choose_fold_options(choices);
    for (size_t i = 0; importers[i]; i++)
        if (importers[i]->take_line)
            check_import(importers[i], bytes, options);
}
