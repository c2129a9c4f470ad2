/* The profiles of pprof, compressed or not. */
#include "../importing.h"

static void fuzz(struct str bytes, uint64_t *choices)
{
    check_import(importer_named("pprof"), bytes, choose_fold_options(choices));
}
