#include "export/database.h"

#include "base/embed.h"
#include "base/text.h"
#include "built_in.h"

#if HAS_SQLITE

#include "export/descriptor_vfs.h"

EMBED(export_schema, "lib/export/schema.sql");

static const char *const inserts[TABLE_COUNT] = {
    [EVENTS] = "INSERT INTO selected_events (id, name) VALUES (?, ?)",
    [THREADS] = "INSERT INTO threads (id, process_id, pid, tid) VALUES (?, ?, ?, ?)",
    [COMMS] = "INSERT INTO comms (id, c_thread_id, c_time, comm) VALUES (?, ?, ?, ?)",
    [COMM_THREADS] = "INSERT INTO comm_threads (id, comm_id, thread_id) VALUES (?, ?, ?)",
    [DSOS] = "INSERT INTO dsos (id, short_name, long_name) VALUES (?, ?, ?)",
    [SYMBOLS] = "INSERT INTO symbols (id, dso_id, sym_start, name) VALUES (?, ?, ?, ?)",
    [SAMPLES] = ("INSERT INTO samples (id, evsel_id, thread_id, comm_id, dso_id, symbol_id, "
                 "sym_offset, ip, time, cpu, period, "
                 "call_path_id) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"),
    [CALL_PATHS] = "INSERT INTO call_paths (id, parent_id, symbol_id, ip) VALUES (?, ?, ?, ?)",
    [CALLS] = ("INSERT INTO calls (id, thread_id, comm_id, call_path_id, call_time, return_time, "
               "call_id, return_id, "
               "parent_call_path_id, flags, parent_id, branch_count) VALUES (?, ?, ?, ?, ?, ?, ?, "
               "?, ?, ?, ?, ?)"),
    [EVENT_UNITS] = "INSERT INTO event_units (evsel_id, unit) VALUES (?, ?)",
    [WAKERS] = "INSERT INTO wakers (sample_id, symbol_id, call_path_id, comm) VALUES (?, ?, ?, ?)",
};

struct database {
    const char *name;
    struct descriptor_vfs vfs;
    sqlite3 *connection;
    sqlite3_stmt *statements[TABLE_COUNT];
    int result; /* the first that was not SQLITE_OK */
};

static void note(struct database *database, int result)
{
    if (database->result == SQLITE_OK && result != SQLITE_DONE)
        database->result = result;
}

bool database_check(const struct database *database, struct error *error)
{
    return database->result == SQLITE_OK ||
           fail(error, "%s: cannot write: %s", database->name, sqlite3_errstr(database->result));
}

struct database *database_create(int fd, const char *name, struct error *error)
{
    struct database *database = memory_new(struct database);
    database->name = name;
    note(database, descriptor_vfs_open(&database->vfs, fd, &database->connection));
    note(database, sqlite3_exec(database->connection, export_schema, NULL, NULL, NULL));
    for (size_t table = 0; table < TABLE_COUNT; table++)
        note(database, sqlite3_prepare_v2(database->connection, inserts[table], -1,
                                          &database->statements[table], NULL));
    if (database_check(database, error))
        return database;
    database_destroy(database);
    return NULL;
}

void database_destroy(struct database *database)
{
    if (!database)
        return;
    for (size_t table = 0; table < TABLE_COUNT; table++)
        sqlite3_finalize(database->statements[table]);
    sqlite3_close(database->connection);
    descriptor_vfs_deinit(&database->vfs);
    free(database);
}

void database_insert(struct database *database, enum database_table table, const int64_t *numbers,
                     size_t number_count, const struct str *texts, size_t text_count)
{
    sqlite3_stmt *statement = database->statements[table];
    int parameter = 1;
    for (size_t i = 0; i < number_count; i++)
        note(database, sqlite3_bind_int64(statement, parameter++, numbers[i]));
    for (size_t i = 0; i < text_count; i++) {
        /* Clients refuse text that is not valid UTF-8. */
        struct buffer printable = {0};
        text_add_printable(&printable, texts[i]);
        note(database,
             sqlite3_bind_text(statement, parameter++, buffer_cstr(&printable), -1, free));
    }
    note(database, sqlite3_step(statement));
    sqlite3_reset(statement);
}

bool database_finish(struct database *database, struct error *error)
{
    note(database, sqlite3_exec(database->connection,
                                "CREATE INDEX pcpid_idx ON calls (parent_call_path_id);"
                                "CREATE INDEX pid_idx ON calls (parent_id); COMMIT;",
                                NULL, NULL, NULL));
    return database_check(database, error);
}

#else

struct database *database_create(int fd, const char *name, struct error *error)
{
    (void)fd, (void)name;
    error_set(error, 0,
              "this build leaves SQLite out; install libsqlite3-dev, and build again with no "
              "sqlite in WITHOUT");
    return NULL;
}

/* There is no database to give to these. */

void database_destroy(struct database *database)
{
    (void)database;
}

void database_insert(struct database *database, enum database_table table, const int64_t *numbers,
                     size_t number_count, const struct str *texts, size_t text_count)
{
    (void)database, (void)table, (void)numbers, (void)number_count, (void)texts, (void)text_count;
}

bool database_check(const struct database *database, struct error *error)
{
    (void)database, (void)error;
    return false;
}

bool database_finish(struct database *database, struct error *error)
{
    return database_check(database, error);
}

#endif
