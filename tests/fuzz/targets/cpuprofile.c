/* The profiles and traces of node and Chrome. */
#include "../importing.h"

static void fuzz(struct str bytes, uint64_t *choices)
{
    check_import(importer_named("cpuprofile"), bytes, choose_fold_options(choices));
}
