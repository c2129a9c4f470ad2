-- The tables and views of perf's export-to-sqlite.py, so that its queries work. Row 0 of a table
-- stands for "unknown". Of the columns that only a hardware trace can fill, all but
-- branch_count are 0.

PRAGMA journal_mode = OFF;
PRAGMA synchronous = OFF;
PRAGMA user_version = 1;
BEGIN;

CREATE TABLE selected_events (id INTEGER NOT NULL PRIMARY KEY, name TEXT);
CREATE TABLE machines (id INTEGER NOT NULL PRIMARY KEY, pid INTEGER, root_dir TEXT);
CREATE TABLE threads (
    id INTEGER NOT NULL PRIMARY KEY, machine_id INTEGER DEFAULT 1, process_id INTEGER,
    pid INTEGER, tid INTEGER);
CREATE TABLE comms (
    id INTEGER NOT NULL PRIMARY KEY, comm TEXT, c_thread_id INTEGER, c_time INTEGER,
    exec_flag INTEGER DEFAULT 0);
CREATE TABLE comm_threads (id INTEGER NOT NULL PRIMARY KEY, comm_id INTEGER, thread_id INTEGER);
CREATE TABLE dsos (
    id INTEGER NOT NULL PRIMARY KEY, machine_id INTEGER DEFAULT 1, short_name TEXT,
    long_name TEXT, build_id TEXT DEFAULT '');
CREATE TABLE symbols (
    id INTEGER NOT NULL PRIMARY KEY, dso_id INTEGER, sym_start INTEGER,
    sym_end INTEGER DEFAULT 0, binding INTEGER DEFAULT 1, name TEXT);
CREATE TABLE branch_types (id INTEGER NOT NULL PRIMARY KEY, name TEXT);
CREATE TABLE samples (
    id INTEGER NOT NULL PRIMARY KEY, evsel_id INTEGER, machine_id INTEGER DEFAULT 1,
    thread_id INTEGER, comm_id INTEGER, dso_id INTEGER, symbol_id INTEGER, sym_offset INTEGER,
    ip INTEGER, time INTEGER, cpu INTEGER, to_dso_id INTEGER DEFAULT 0,
    to_symbol_id INTEGER DEFAULT 0, to_sym_offset INTEGER DEFAULT 0, to_ip INTEGER DEFAULT 0,
    period INTEGER, weight INTEGER DEFAULT 0, transaction_ INTEGER DEFAULT 0,
    data_src INTEGER DEFAULT 0, branch_type INTEGER DEFAULT 0, in_tx INTEGER DEFAULT 0,
    call_path_id INTEGER, insn_count INTEGER DEFAULT 0, cyc_count INTEGER DEFAULT 0,
    flags INTEGER DEFAULT 0);
CREATE TABLE call_paths (
    id INTEGER NOT NULL PRIMARY KEY, parent_id INTEGER, symbol_id INTEGER, ip INTEGER);
CREATE TABLE calls (
    id INTEGER NOT NULL PRIMARY KEY, thread_id INTEGER, comm_id INTEGER, call_path_id INTEGER,
    call_time INTEGER, return_time INTEGER, branch_count INTEGER DEFAULT 0, call_id INTEGER,
    return_id INTEGER, parent_call_path_id INTEGER, flags INTEGER, parent_id INTEGER,
    insn_count INTEGER DEFAULT 0, cyc_count INTEGER DEFAULT 0);

-- perf has none of these.
CREATE TABLE event_units (evsel_id INTEGER NOT NULL PRIMARY KEY, unit TEXT);
CREATE TABLE wakers (
    sample_id INTEGER NOT NULL PRIMARY KEY, comm TEXT, symbol_id INTEGER, call_path_id INTEGER);

INSERT INTO selected_events VALUES (0, 'unknown');
INSERT INTO machines VALUES (0, 0, 'unknown'), (1, -1, '');
INSERT INTO threads VALUES (0, 0, 0, -1, -1);
INSERT INTO comms VALUES (0, 'unknown', 0, 0, 0);
INSERT INTO dsos VALUES (0, 0, 'unknown', 'unknown', '');
INSERT INTO symbols VALUES (0, 0, 0, 0, 0, 'unknown');
INSERT INTO branch_types VALUES (0, 'no branch');
INSERT INTO samples (id, evsel_id, machine_id, thread_id, comm_id, dso_id, symbol_id, sym_offset,
                     ip, time, cpu, period, call_path_id)
    VALUES (0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO call_paths VALUES (0, 0, 0, 0), (1, 0, 0, 0);
INSERT INTO calls VALUES (0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);

CREATE VIEW machines_view AS
    SELECT *, CASE WHEN id = 0 THEN 'unknown' ELSE 'host' END AS host_or_guest FROM machines;
CREATE VIEW dsos_view AS
    SELECT d.id, machine_id, host_or_guest, short_name, long_name, build_id
    FROM dsos d JOIN machines_view m ON m.id = machine_id;
CREATE VIEW symbols_view AS
    SELECT s.id, name, short_name AS dso, dso_id, sym_start, sym_end,
           CASE WHEN binding = 0 THEN 'local' ELSE 'global' END AS binding
    FROM symbols s JOIN dsos d ON d.id = dso_id;
CREATE VIEW threads_view AS
    SELECT t.id, machine_id, host_or_guest, process_id, t.pid, tid
    FROM threads t JOIN machines_view m ON m.id = machine_id;
CREATE VIEW comm_threads_view AS
    SELECT comm_id, comm AS command, thread_id, pid, tid
    FROM comm_threads JOIN comms c ON c.id = comm_id JOIN threads t ON t.id = thread_id;

CREATE VIEW call_paths_view AS
    SELECT c.id, printf('%x', c.ip) AS ip, c.symbol_id, s.name AS symbol, s.dso_id,
           s.dso AS dso_short_name, c.parent_id, printf('%x', p.ip) AS parent_ip,
           p.symbol_id AS parent_symbol_id, ps.name AS parent_symbol,
           ps.dso_id AS parent_dso_id, ps.dso AS parent_dso_short_name
    FROM call_paths c JOIN call_paths p ON p.id = c.parent_id
    JOIN symbols_view s ON s.id = c.symbol_id JOIN symbols_view ps ON ps.id = p.symbol_id;

CREATE VIEW calls_view AS
    SELECT calls.id, thread_id, pid, tid, comm AS command, call_path_id,
           printf('%x', p.ip) AS ip, p.symbol_id, s.name AS symbol, call_time, return_time,
           return_time - call_time AS elapsed_time, branch_count, insn_count, cyc_count,
           0.0 AS IPC, call_id, return_id,
           CASE flags WHEN 0 THEN '' WHEN 1 THEN 'no call' WHEN 2 THEN 'no return'
                      ELSE 'no call/return' END AS flags,
           parent_call_path_id, calls.parent_id
    FROM calls JOIN call_paths p ON p.id = call_path_id JOIN symbols s ON s.id = p.symbol_id
    JOIN threads t ON t.id = thread_id JOIN comms c ON c.id = comm_id;

CREATE VIEW samples_view AS
    SELECT samples.id, time, cpu, pid, tid, comm AS command, e.name AS event,
           printf('%x', ip) AS ip_hex, s.name AS symbol, sym_offset,
           d.short_name AS dso_short_name, '0' AS to_ip_hex, 'unknown' AS to_symbol,
           to_sym_offset, 'unknown' AS to_dso_short_name, 'no branch' AS branch_type_name,
           in_tx, insn_count, cyc_count, 0.0 AS IPC, flags
    FROM samples JOIN threads t ON t.id = thread_id JOIN comms c ON c.id = comm_id
    JOIN selected_events e ON e.id = evsel_id JOIN symbols s ON s.id = symbol_id
    JOIN dsos d ON d.id = samples.dso_id;
