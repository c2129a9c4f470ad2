#!/usr/bin/env bats
# Samples of the heap, whose unit is bytes, in every reader.

load common
load pflame

setup() {
    needs_command xmllint
    common_setup
    cat >heap <<'END'
# ========
# producer : prec 1
# format : pflame-samples 1
# ========
app 10/11 [001] 5.000000: 1199500000 heap:
	1210 grow+0x10 (/bin/app)
  /src/app.c:7
	1105 main+0x5 (/bin/app)

app 10/11 [001] 5.010000: 500000 heap:
	1105 main+0x5 (/bin/app)

# totals : samples = 2
END
    sed 's/ heap:/ leaks:/' heap >leaks
}

@test "the heading and the graph say bytes" {
    pcollapse heap >folded
    assert_equal "$(head -n 1 folded)" '# pflame event="heap" period="600000000" unit="bytes"'
    draw folded
    assert_equal "$(caption title)" 'Memory Flame Graph'
    assert_equal "$(caption subtitle)" '1.2 GB allocated · heap · about 2 samples'
    assert_equal "$(tooltip grow) $(hue grow)" 'grow (1.2 GB, 99.96%) green'
    pcollapse leaks | draw --colors red
    assert_contains "$(caption subtitle)" '1.2 GB allocated and not freed'
    assert_equal "$(hue grow)" red
    pcollapse --count heap | draw
    assert_equal "$(tooltip grow)" 'grow (1 samples, 50.00%)'
}

@test "a size has three digits, in the unit that it rounds to" {
    local pair
    for pair in 1:'1 B' 999:'999 B' 1000:'1 kB' 1005:'1.01 kB' 999499:'999 kB' 999500:'1 MB' \
        12345678901234:'12.3 TB' 18446744073709551615:'18,447 PB'; do
        each '# pflame unit="bytes"' "f ${pair%:*}" | draw
        assert_equal "$(tooltip f)" "f (${pair#*:}, 100.00%)"
    done
}

@test "--countname bytes gives plain counts" {
    draw --countname bytes <<<'f 1200000000'
    assert_equal "$(tooltip f) $(caption title)" 'f (1,200,000,000 bytes, 100.00%) Flame Graph'
    pcollapse heap | draw --countname bytes
    assert_equal "$(tooltip grow)" 'grow (1,199,500,000 bytes, 99.96%)'
}

@test "pdiff compares bytes with bytes of the same kind" {
    pcollapse heap >old
    sed s/1199500000/2399500000/ heap | pcollapse >new
    pdiff -n old new | draw
    assert_contains "$(caption subtitle)" '1.2 GB before, 2.4 GB allocated after'
    pcollapse leaks >new
    run -1 pdiff old new
    assert_contains "$output" 'measures leaks in bytes, but earlier input measures heap in bytes'
}

@test "preport gives sizes, from samples and from folded stacks" {
    local input
    pcollapse heap >folded
    for input in heap folded; do
        run -0 preport -g none -s sym --no-children "$input"
        assert_contains "$output" '1200000000 bytes, or 1.2 GB'
        assert_matches "$output" 'Overhead +Bytes +Symbol.* 0.04% +500 kB +\[.\] main'
        assert_contains "$(preport -t , -s sym "$input")" '100.00%,0.04%,1200000000,[.] main'
    done
    assert_matches "$(preport --live heap)" 'Overhead +Recent .* 99.96% +1.2 GB +app'
    refute_contains "$(pscript -F -period heap | preport)" ytes
}

@test "preport --annotate gives sizes" {
    sed -i -e 's/^# format.*/&\n# lines : paths/' -e 's|/bin/app|[python]|' heap
    pcollapse heap >folded
    assert_contains "$(preport -q --annotate grow heap)" '# Bytes: 1.2 GB self, 1.2 GB with children'
    assert_contains "$(preport -q --annotate grow folded)" '# Bytes: 1.2 GB self'
}

@test "pprof has the types of Go's heap profiles" {
    needs_command go
    pexport --format pprof heap >out.pb.gz
    run -0 go tool pprof -top -alloc_space -unit B out.pb.gz
    assert_matches "$output" 'Type: alloc_space.*1199500000B .* grow'
    pcollapse leaks | pexport --format pprof >out.pb.gz
    run -0 go tool pprof -raw out.pb.gz
    assert_matches "$output" 'PeriodType: space bytes.*inuse_space/bytes'
}

@test "SQLite has the unit of each event" {
    needs_command sqlite3
    sed 's/ heap:/ cpu-clock:/' heap | pexport -q --format sqlite -o out.db heap -
    assert_equal "$(sqlite3 out.db 'SELECT name, sum(period), unit FROM samples
        JOIN event_units USING (evsel_id) JOIN selected_events e ON e.id = evsel_id GROUP BY name')" \
        'cpu-clock|1200000000|ns
heap|1200000000|bytes'
}
