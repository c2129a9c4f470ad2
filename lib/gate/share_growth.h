/* The functions whose share of the total grew from one side of a comparison to the other. */
#pragma once

#include "profile/comparison.h"

struct growth {
    struct str function;
    bool is_self;         /* by its own weight, as its total did not grow enough */
    double shares[SIDES]; /* in percent */
    double noise;         /* in points; 0 if unknown */
};

typedef ARRAY(struct growth) growths;

/* The functions that gained more than `points` and more than sampling noise, most first. */
void share_growth_find(const struct comparison *comparison, double points, growths *found);
