#!/usr/bin/env bats
# Call trees from Intel PT, with pcalls and pexport.

load common
load itrace

FOO_TWICE='main (no entry)
main;foo
main;foo;bar
main;foo
main;foo;bar'

# The calls that perf's export-to-sqlite.py would list.
perf_calls() {
    needs_perf_script
    perf version --build-options | grep 'libpython: \[ on' >/dev/null || skip "perf has no Python"
    PYTHONDONTWRITEBYTECODE=1 perf script -i perf.data --itrace=b -s "$TRACED/perf_calls.py" |
        sed 's/^unknown|/[not traced]|/' | sort >expected
}

# our_calls OPTION...
our_calls() {
    pscript -q "$@" perf.data | pcalls -q --tree -x '|' | tail -n +2 |
        while IFS='|' read -r _ _ _ _ path _ start duration _ _ branches; do
            echo "${path##*;}|$start|$((start + duration))|$branches"
        done | sort
}

@test "main calls foo twice through a pointer, and foo calls bar: that tree, with perf's counts" {
    trace pointer
    assert_equal "$(tree cr)" "$FOO_TWICE"
    assert_equal "$(tree b)" "$FOO_TWICE"
    perf_calls
    our_calls --itrace=cr | diff expected -
    our_calls --itrace=b | diff expected -
}

@test "the database has perf's calls, with their times and branch counts" {
    needs_command sqlite3
    # perf forgets the calls of a thread that moves to another CPU.
    trace repeat -1 -i 97
    perf_calls
    pscript -q --itrace=cr perf.data | pexport -q --format sqlite -o calls.db
    sqlite3 calls.db 'SELECT symbol, call_time, return_time, branch_count FROM calls_view WHERE id' |
        sort | diff expected -
    assert_between "$(wc -l <expected)" 284 400
}

@test "--graph sums the branches of a path, and the default table counts calls" {
    trace repeat
    pscript -q --itrace=cr perf.data >text
    local each
    each=$(pcalls -q --tree -x , text | awk -F , '$5 == "main;repeat;foo" && !seen++ { print $11 }')
    assert_matches "$(pcalls -q --graph -x , text | grep '^scenes;main;repeat;foo;bar,')" ',100,'
    # The one interrupt that may fall in them adds an end and a start of the trace.
    assert_between "$(pcalls -q --graph -x , text | awk -F , '$1 == "scenes;main;repeat;foo" { print $7 }')" \
        $((100 * each)) $((100 * each + 4))
    assert_matches "$(pcalls -q --graph text)" 'Parent +Branches +Object'
    assert_matches "$(pcalls -q -x , text)" $'\nbar,101,'
    run -1 pcalls --summary text
    assert_contains "$output" 'leave it out for a summary of each function'
}

@test "retpolines and return thunks are no calls" {
    local compiler letters
    for compiler in 'gcc -fcf-protection=none -mindirect-branch=thunk -mfunction-return=thunk' \
        'gcc -fcf-protection=none -mindirect-branch=thunk-inline -mfunction-return=thunk-inline' \
        'clang -mretpoline'; do
        needs_command "${compiler%% *}"
        $compiler -O2 "$TRACED/scenes.c" -o app
        for letters in cr b; do
            "$PROGRAMS/stepper" -i 11 perf.data ./app pointer
            assert_equal "$(tree $letters)" "$FOO_TWICE"
        done
        "$PROGRAMS/stepper" perf.data ./app jumps
        assert_equal "$(tree cr | sed -n 2,4p)" $'main;tail\nmain;tail;foo\nmain;tail;foo;bar'
        pscript -q --itrace=i1ig perf.data | pcollapse -q >stacks
        assert_contains "$(<stacks)" '[truncated];main;foo;bar '
    done
}

@test "a tail call is below its caller, and longjmp ends the calls that it leaves" {
    trace jumps
    assert_equal "$(tree b)" 'main (no entry)
main;tail
main;tail;foo
main;tail;foo;bar
main;_setjmp@plt
main;jumper (no exit)
main;jumper;longjmp@plt (no exit)
main;bar'
    assert_equal "$(tree cr | tail -n 3)" "$(tree b | tail -n 3)"
}

@test "an exception ends the calls that it passes, in a trace that starts deep in a stack" {
    g++ -O2 "$TRACED/throws.cc" -o app
    "$PROGRAMS/stepper" perf.data ./app
    local letters
    for letters in cr b; do
        tree $letters | sed 's/;catcher.cold//' >calls
        assert_contains "$(<calls)" $'raise (no entry)\nmain (no entry)\nmain;catcher\nmain;catcher;middle (no exit)'
        assert_contains "$(<calls)" $'\nmain;catcher;after\n'
    done
}

@test "a signal's handler is a call, wherever interrupts fall" {
    local every
    for every in 0 1 2; do
        trace signal -i $every
        assert_equal "$(tree cr)" $'main (no entry)\nmain;handler\nmain;handler;bar\nmain;foo\nmain;foo;bar'
    done
}

@test "each thread has its own tree, and an exec starts a new one" {
    trace threads
    assert_equal "$(tree cr | count_lines ';repeat;foo;bar$')" 200
    assert_equal "$(tree cr | count_lines '^main;repeat;foo;bar$')" 100
    trace_fork
    assert_contains "$(tree cr)" $'main;execl@plt (no exit)\n_start (no entry)\n_start;anew'
}

@test "no call goes on past a gap, with e or without" {
    trace repeat -o 300
    assert_equal "$(tree cr)" "$(tree cre)"
    assert_contains "$(tree cr)" $'main (no entry; cut by a gap)\nmain;repeat (cut by a gap)'
    assert_contains "$(tree cr)" $'\nrepeat (no entry)\n'
    pscript -q --itrace=cr perf.data >text
    run -0 pcalls text
    assert_contains "$output" 'the trace has 1 gap'
    run -0 pexport --format sqlite -o calls.db text
    assert_contains "$output" 'the trace has 1 gap'
}

@test "a trace with no times still gives the calls" {
    trace pointer -t
    assert_equal "$(tree cr)" "$FOO_TWICE"
    pscript -q --itrace=cr perf.data >text
    run -0 pcalls --tree text
    assert_contains "$output" 'the branches have no times'
}

@test "perf's own text needs flags, and jumps for the counts, and the advice works" {
    needs_perf_script
    trace repeat
    perf script -i perf.data --itrace=cr >text
    run -1 pcalls --graph text
    assert_contains "$output" 'print them with -F +flags,+addr'
    perf script -i perf.data --itrace=cr --ns -F +flags,+addr >text
    run -0 pcalls --graph text
    assert_contains "$output" 'print it with --itrace=b'
    perf script -i perf.data --itrace=b --ns -F +flags,+addr >text
    run -0 pcalls --graph -x , text
    refute_contains "$output" --itrace
    assert_equal "$(grep '^scenes;repeat,' <<<"$output" | cut -d , -f 3,4,7)" \
        "$(pscript -q --itrace=cr perf.data | pcalls -q --graph -x , | grep ';main;repeat,' | cut -d , -f 3,4,7)"
}
