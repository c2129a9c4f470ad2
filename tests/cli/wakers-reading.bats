#!/usr/bin/env bats
# Waits that are joined to their wakers, and time with no stack, in every reader of samples.

load common
load pflame

WAIT='app;main;victim;futex_wait'
WAKER='--;wake_up_[w];unlock_[w];hog_[w];serve_[w];pool_7_[w]'

setup() {
    common_setup
    cat >samples <<'END'
# ========
# producer : prec 1
# format : pflame-samples 1
# ========
app 10/11 [001] 5.000000: 30000000 off-cpu:
	ffffffff81000010 futex_wait+0x10 ([kernel.kallsyms])
	1210 victim+0x10 (/bin/app)
	1105 main+0x5 (/bin/app)
	0 pool 7 ([waker])
	ffffffff81000110 wake_up+0x10 ([kernel.kallsyms])
	1320 unlock+0x20 (inlined)
	1320 hog+0x20 (/bin/app)
	1405 serve+0x5 (/bin/app)

app 10/11 [001] 5.010000: 10000000 off-cpu:
	1510 nap+0x10 (/bin/app)
	0 [truncated] ([unknown])
	0 [interrupt] ([waker])

# totals : samples = 2
END
}

stacks() {
    pcollapse --strict --bare "$@"
}

@test "a wait folds as blocked;--;waker, and the heading says so" {
    run -0 pcollapse --strict samples
    assert_equal "$output" '# pflame event="off-cpu" period="20000000" stacks="wakers" unit="ns"'"
app;[truncated];nap;--;[interrupt]_[w] 10000000
$WAIT;$WAKER 30000000"
}

@test "marks and ids are for the thread that waited" {
    assert_equal "$(stacks --all --inlined --tid samples | tail -n 1)" \
        "app-10/11;main;victim;futex_wait_[k];$WAKER 30000000"
}

@test "options reshape each half, from samples and from folded stacks alike" {
    local expected options
    sed -i 's/.* \(serve\|main\)+.*/&\n&/' samples
    pcollapse samples >folded
    while IFS='|' read -r options expected; do
        # shellcheck disable=SC2086 # several options
        assert_equal "$(stacks $options samples | grep victim)" "$expected 30000000"
        # shellcheck disable=SC2086
        assert_equal "$(stacks --from folded $options folded)" "$(stacks $options samples)"
    done <<END
--recursion|$WAIT;$WAKER
--recursion --merge-threads|$WAIT;${WAKER/pool_7/pool}
--recursion --no-comm|${WAIT#app;};${WAKER%;*}
--skip-after hog --skip-after victim|victim;futex_wait;${WAKER%;serve*}
END
    assert_contains "$(stacks --no-comm samples)" 'nap;--;[interrupt]_[w] '
}

@test "a waker's name may be anything" {
    sed -i 's/pool 7/a;b (c)+0x1f/; s/\[interrupt\]/[truncated]/' samples
    run -0 stacks --all samples
    assert_contains "$output" ';serve_[w];a:b_(c)+0x1f_[w] '
    assert_contains "$output" ';nap;--;[truncated]_[w] '
}

@test "lines, the timeline and several threads keep the waker" {
    sed -e 's/^# format.*/&\n# lines : paths/' -e 's|.* hog+.*|&\n  /src/hog.c:7|' samples >lines
    assert_contains "$(stacks lines)" ';hog:/src/hog.c:7_[w];serve_[w];pool_7_[w] '
    assert_equal "$(stacks --timeline samples | grep -v '^#')" "$(stacks samples)"
    awk '{ text = text $0 "\n" } END { for (i = 0; i < 20000; i++) printf "%s", text }' samples >many
    assert_equal "$(pcollapse -j 4 many)" "$(pcollapse -j 1 many)"
}

@test "pscript keeps the waker under --max-stack, --no-inline and -F" {
    assert_equal "$(pscript --max-stack 2 samples | stacks | grep victim)" \
        'app;[truncated];victim;futex_wait;--;wake_up_[w];unlock_[w];hog_[w];[truncated]_[w];pool_7_[w] 30000000'
    assert_equal "$(pscript --no-inline samples | stacks)" "$(stacks samples | sed 's/unlock_\[w\];//')"
    assert_equal "$(pscript -F comm,tid,time,period,event,sym samples | stacks)" "$(stacks samples)"
}

@test "pflame colours a waker's stack unasked, unless it is given colours" {
    needs_command xmllint
    pcollapse samples | draw
    assert_equal "$(hue victim) $(hue --) $(hue hog) $(hue pool_7)" 'blue grey aqua aqua'
    assert_equal "$(caption title)" 'Off-Wake Time Flame Graph'
    pcollapse samples | draw --colors hot
    assert_equal "$(hue hog)" purple
}

@test "preport gives a wait to the function that waited" {
    local input
    pcollapse --all samples >folded
    for input in samples folded; do
        run -0 --separate-stderr preport -t , -s sym "$input"
        assert_contains "$output" '75.00%,75.00%,[k] futex_wait'
        refute_contains "$output" hog
        # shellcheck disable=SC2154 # run sets it
        assert_contains "$stderr" 'pflame also draws who woke them'
        run -1 preport --annotate hog --children "$input"
    done
}

@test "pdiff gives a wait's own time to the function that waited" {
    printf '%s\n' 'a;lock;--;hog_[w];t_[w] 0.5' 'a;lock;spin 0.5' >old
    printf '%s\n' 'a;lock;--;hog_[w];t_[w] 0.9' 'a;lock;spin 0.1' >new
    run -3 pdiff -q --fail-over 5% -o out old new
    assert_equal "$(sed -E 's/.*\((total|self),.*: /\1 /' <<<"$output" | xargs)" 'total hog_[w] self lock total t_[w]'
}

@test "pprof has the waker as labels" {
    needs_command go
    local input
    pcollapse samples >folded
    for input in samples folded; do
        pexport --format pprof "$input" >out.pb.gz
        run -0 go tool pprof -traces -tagfocus waker_stack=hog out.pb.gz
        assert_matches "$output" 'waker: +pool.7.*waker_stack: +serve;hog;unlock;wake_up.* 30ms +futex_wait'
        refute_contains "$output" nap
    done
}

@test "SQLite has the waker in a table of its own" {
    needs_command sqlite3
    pexport -q --format sqlite -o out.db samples
    assert_equal "$(sqlite3 out.db 'SELECT s.symbol, own.symbol, comm, p.symbol, p.parent_symbol
        FROM wakers w JOIN samples_view s ON s.id = sample_id JOIN samples USING (id)
        JOIN call_paths_view own ON own.id = samples.call_path_id
        JOIN call_paths_view p ON p.id = w.call_path_id')" 'futex_wait|futex_wait|pool 7|wake_up|unlock
nap|nap|[interrupt]|unknown|unknown'
}

@test "time that was not sampled is neither the kernel's nor any code's" {
    needs_command xmllint
    printf 'app 1 5.000000: 7 wall-clock:\n\t0 [unsampled] ([unknown])\n\n' >samples
    assert_equal "$(stacks --all samples)" 'app;[unsampled] 7'
    stacks samples | draw
    assert_equal "$(hue '[unsampled]')" grey
}
