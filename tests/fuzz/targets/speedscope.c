/* The files of speedscope. */
#include "../importing.h"

static void fuzz(struct str bytes, uint64_t *choices)
{
    check_import(importer_named("speedscope"), bytes, choose_fold_options(choices));
}
