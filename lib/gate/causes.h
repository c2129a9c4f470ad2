/* The deepest functions that explain a slowdown. */
#pragma once

#include "gate/evidence.h"

/* Zeroed is empty. */
struct causes {
    ARRAY(uint32_t) functions;
    bool is_even; /* all functions grew alike */
};

/* `stands_out` says by name id which functions grew beyond the limit and noise. It is used up. */
void causes_find(struct causes *causes, const struct evidence *evidence, bool *stands_out,
                 bool total_grew);
