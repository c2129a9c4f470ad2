/*
 * Which method starts at each function of a ReadyToRun image. Plain methods are in a sparse array
 * by their number, and each instance of a generic one is in a hash table by its signature.
 */
#pragma once

#include "symbol/pe_file.h"

/* Numbers are of rows in the metadata. */
struct pe_entry_point {
    bool is_listed;
    uint32_t method; /* 0 if it is another assembly's */
    uint32_t type;   /* that the signature says the method is of, or 0 */
};

struct pe_entry_points {
    ARRAY(struct pe_entry_point) by_function; /* one for each of the file's */
    bool are_complete; /* so a function that is not listed is part of the one before it */
};

void pe_entry_points_init(struct pe_entry_points *points, const struct pe_file *file);
void pe_entry_points_deinit(struct pe_entry_points *points);
