#!/usr/bin/env bats
# pexport, read back by sqlite3 and by go tool pprof.

load common

OUR_TABLES="'event_units', 'wakers'"

setup() {
    common_setup
    cat >samples <<'END'
app 10/11 [001] 5.000100: 3000000 cpu-clock:
	ffffffff81000010 clear_page+0x10 ([kernel.kallsyms])
	1210 knead+0x10 (/bin/app)
  bake.c:12
	1105 main+0x5 (/bin/app)
  main.c:7

app 10/10 [000] 5.000200: 1000000 cpu-clock:
	1220 fold+0x20 (inlined)
  dough.h:3
	1220 knead+0x20 (/bin/app)
  bake.c:14
	1105 main+0x5 (/bin/app)
  main.c:7

END
}

# export_sqlite [FILE]: makes the database that query reads.
export_sqlite() {
    needs_command sqlite3
    pexport -q --format sqlite -o out.db "${1:-samples}"
}

query() {
    sqlite3 out.db "$1"
}

pprof() {
    go tool pprof "$@" out.pb.gz 2>&1 | tr -s ' '
}

export_pprof() {
    needs_command go
    pexport --format pprof "$@" >out.pb.gz
}

# The CREATE statements of perf's script. Of the two tables of samples, the last is the usual one.
schema_of_perf() {
    sed -n "/do_query(query, 'CREATE \(TABLE\|VIEW\) /,/')\$/p" "$1" |
        sed -e "s/^.*do_query(query, //" -e "s/+ emit_to_hex('\([a-z_.]*\)') +/'\1'/" -e "s/')\$/;'/" \
            -e "s/^[[:space:]]*'//" -e "s/'\$//" -e "s/' *'//" -e "s/\\\\'/'/g" \
            -e 's/^CREATE TABLE samples/DROP TABLE IF EXISTS samples; &/'
}

@test "tables and views have the columns of perf's export-to-sqlite.py" {
    local script=/usr/lib/perf-core/scripts/python/export-to-sqlite.py name count=0
    [[ -e $script ]] || skip "perf's scripts are not installed"
    export_sqlite
    schema_of_perf "$script" | sqlite3 perf.db
    for name in $(query "SELECT name FROM sqlite_master WHERE type != 'index' AND name NOT IN ($OUR_TABLES)"); do
        local columns="SELECT group_concat(name) FROM pragma_table_info('$name')"
        assert_equal "$name $(query "$columns")" "$name $(sqlite3 perf.db "$columns")"
        count=$((count + 1))
    done
    assert_equal "$count" 19
}

@test "samples have their thread, time, symbol and stack" {
    export_sqlite
    assert_equal "$(query 'PRAGMA integrity_check')" ok
    assert_equal "$(query 'SELECT time, cpu, pid, tid, command, event, ip_hex, symbol, sym_offset, dso_short_name
                           FROM samples_view WHERE id > 0')" \
        '5000100000|1|10|11|app|cpu-clock|ffffffff81000010|clear_page|16|[kernel.kallsyms]
5000200000|0|10|10|app|cpu-clock|1220|knead|32|app'
    assert_equal "$(query 'WITH RECURSIVE up(id) AS (
                               SELECT call_path_id FROM samples WHERE period = 1000000
                               UNION ALL SELECT parent_id FROM call_paths JOIN up USING (id) WHERE parent_id > 1)
                           SELECT symbol FROM up JOIN call_paths_view USING (id) ORDER BY id' | xargs)" 'main knead fold'
}

@test "calls have their times, parents and flags" {
    cat >calls <<'END'
app 10/10 [000] 5.000000000: function:entry: (1000) sp=0x7000             1000 bake+0x0 (/bin/app)
app 10/10 [000] 5.000000100: raw_syscalls:sys_enter: NR 999 (0, 0, 0, 0, 0, 0)
app 10/10 [000] 5.000000350: raw_syscalls:sys_exit: NR 999 = 0
app 10/10 [000] 5.000000900: function:exit: (1010) sp=0x7000             1010 bake+0x10 (/bin/app)
app 10/10 [000] 5.000001000: function:entry: (1000) sp=0x7000             1000 bake+0x0 (/bin/app)
END
    export_sqlite calls
    assert_equal "$(query 'SELECT id, symbol, elapsed_time, parent_id, call_id, return_id, flags
                           FROM calls_view WHERE id > 0 ORDER BY id')" \
        $'1|bake|900|0|1|4|\n2|syscall_999|250|1|2|3|\n3|bake|0|0|5|0|no return'
    assert_equal "$(query 'SELECT name, count(*), sum(return_time - call_time) FROM calls
                           JOIN call_paths ON call_path_id = call_paths.id JOIN symbols ON symbol_id = symbols.id
                           WHERE parent_call_path_id = 1 GROUP BY call_path_id')" 'bake|2|900'
}

@test "names are values, whatever they hold" {
    local name="x'); DROP TABLE samples; --\"?1"
    printf "a'b 1/1 [000] 1.000000: 1 cycles:\n\t10 %s+0x0 (/o'dd)\n\t20 \xff\e+0x0 (/app)\n\n" "$name" >samples
    export_sqlite
    assert_equal "$(query 'SELECT command, symbol, dso_short_name FROM samples_view WHERE id = 1')" "a'b|$name|o'dd"
    assert_equal "$(query 'SELECT parent_symbol FROM call_paths_view ORDER BY id DESC LIMIT 1')" '\xff\x1b'
    export_pprof samples
    assert_contains "$(pprof -raw)" "$name"
}

@test "a failed export leaves the old database, and nothing else" {
    mkdir out
    echo old >out/old.db
    echo 'what is this' >>samples
    run -1 pexport --format sqlite --strict -o out/old.db samples
    run -1 pexport --format sqlite -o out/old.db "$FIXTURES/folded/bakery.folded"
    assert_contains "$output" 'needs samples'
    assert_equal "$(ls -A out) $(<out/old.db)" 'old.db old'
    run -2 pexport --format sqlite samples
    run -2 pexport samples
}

@test "pprof shows times, inlined calls, lines, objects and threads" {
    export_pprof samples
    run -0 pprof -top
    assert_contains "$output" $'File: app\nType: cpu'
    assert_contains "$output" ' 3ms 75.00% 75.00% 3ms 75.00% clear_page'
    assert_contains "$output" ' 1ms 25.00% 100% 1ms 25.00% fold (inline)'
    assert_contains "$output" ' 4ms 100% knead'
    assert_contains "$(pprof -top -lines)" ' 3ms 75.00% knead bake.c:12'
    assert_contains "$(pprof -top -sample_index=samples)" ' 1 50.00% 50.00% 1 50.00% clear_page'
    assert_contains "$(pprof -tags)" '100%): app'
}

@test "pprof has a value for each event" {
    printf 'app 10/10 [000] 5.000300: 7 page-faults:\n\t1105 main+0x5 (/bin/app)\n\n' >>samples
    export_pprof samples
    assert_contains "$(pprof -top)" ' 4ms total'
    assert_contains "$(pprof -top -sample_index=page-faults)" ' 7 100% 100% 7 100% main'
}

@test "folded stacks give pprof the same profile as their samples, unit included" {
    export_pprof "$ROOT/samples/split.samples.txt"
    pprof -top | grep ' knead$' >expected
    pcollapse "$ROOT/samples/split.samples.txt" | export_pprof
    assert_equal "$(pprof -top | grep ' knead$')" "$(<expected)"
    run -1 pexport --format pprof -o out.pb.gz <<<'a;b 0.5'
    assert_contains "$output" 'whole numbers'
}
