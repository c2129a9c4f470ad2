/* A new SQLite file with the schema of schema.sql, and rows for it. Values are always bound. */
#pragma once

#include "base/error.h"
#include "base/str.h"

enum database_table {
    EVENTS,
    THREADS,
    COMMS,
    COMM_THREADS,
    DSOS,
    SYMBOLS,
    SAMPLES,
    CALL_PATHS,
    CALLS,
    EVENT_UNITS,
    WAKERS,
    TABLE_COUNT
};

/* `fd` is an empty file, and `name` is for messages. Both must outlive the database. */
struct database *database_create(int fd, const char *name, struct error *error);
void database_destroy(struct database *database);

/* The numbers, then the texts, in the order of the table's statement in database.c. */
void database_insert(struct database *database, enum database_table table, const int64_t *numbers,
                     size_t number_count, const struct str *texts, size_t text_count);
/* Fails if an insert has. */
MUST_CHECK bool database_check(const struct database *database, struct error *error);
MUST_CHECK bool database_finish(struct database *database, struct error *error);
