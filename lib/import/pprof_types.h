/* Each sample of a pprof profile has a value of every sample type. This chooses one. */
#pragma once

#include "import/pprof_tables.h"

struct pprof_choice {
    size_t index;   /* among a sample's values */
    uint64_t scale; /* the weight of a value of 1 */
    struct str name;
};

/* Chooses as `pprof -sample_index` does, and sets the parser's measure. */
struct pprof_choice pprof_choose_type(struct pprof_tables *tables);
