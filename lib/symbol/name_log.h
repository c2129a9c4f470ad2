/* Encodes names as they are found, for a recording to carry. symbol/stored_names.h reads them. */
#pragma once

#include "base/intern.h"
#include "symbol/stored_names.h"

/* Zeroed is the start of a recording's names. */
struct name_log {
    struct buffer entries; /* the caller takes them out as it likes */
    struct interner texts;
    uint64_t object_count;
    struct buffer body;
};

/* Returns the number to add its places under, which is never 0. */
uint64_t name_log_add_object(struct name_log *log, const struct object *object,
                             struct name_sources sources);
void name_log_add_place(struct name_log *log, uint64_t object_number, struct place_key key,
                        const struct place_names *names);
/* Leaves the log ready for another recording. */
void name_log_deinit(struct name_log *log);
