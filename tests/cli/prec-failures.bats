#!/usr/bin/env bats
# When prec or pstat fails, the command runs on. Only the user ends it.

load common
load recording
load faults
load tracing

# Leaves the file `survived` if what follows it runs to its end.
# shellcheck disable=SC2016 # for the inner shell
SURVIVOR=(sh -c '"$0" "$@" >/dev/null && touch survived')

@test "after a write error the command runs to its end, and prec then fails" {
    run -1 sh -c 'prec -- "$@" >/dev/full' - "${SURVIVOR[@]}" "$SAMPLES/split" 8
    assert_contains "$output" 'No space left on device'
    assert_contains "$output" 'sh runs on'
    [[ -e survived ]]
}

@test "so it does after pstat's" {
    run -1 sh -c 'pstat -I 20 -o - -- "$@" >/dev/full' - "${SURVIVOR[@]}" "$SAMPLES/split" 5
    assert_contains "$output" 'No space left on device'
    [[ -e survived ]]
}

@test "--duration and a signal still end a command that has outlasted a failure" {
    run -1 sh -c "prec --duration 1 -- '$SAMPLES/split' 10000 >/dev/full"
    assert_contains "$output" 'runs on'

    start prec -- sh -c "echo \$\$ >pid; exec '$SAMPLES/split' 10000" >/dev/full 2>messages
    wait_until grep -q 'runs on' messages
    wait_until test -s pid
    kill -TERM $!
    assert_exits 1 $!
    has_ended "$(<pid)"
}

@test "a disk that fills up leaves a recording that can be read" {
    needs_small_disk
    run -1 on_small_disk 64 prec -o disk/data -- "${SURVIVOR[@]}" "$SAMPLES/split" 20
    assert_contains "$output" 'disk/data: cannot write: No space left'
    [[ -e survived ]]
    assert_equal "$(ls left)" data
    pscript left/data 2>messages >samples
    assert_contains "$(<messages)" 'these are the samples it had written'
    fold_samples
    assert_between "$(weight folded ';main;')" 200 2000
}

@test "a limit on file size is a failure like a full disk" {
    run -1 prlimit --fsize=16000 prec -o data -- "${SURVIVOR[@]}" "$SAMPLES/split" 10
    assert_contains "$output" 'data: cannot write: File too large'
    [[ -e survived ]]
}

@test "out of memory, prec leaves the command running" {
    needs_plain_build
    # shellcheck disable=SC2016 # for the inner shell
    start prec -e page-faults -c 1 --call-graph dwarf,512 -- sh -c \
        'prlimit --pid $PPID --data=1; "$0" 300000; touch survived' "$PROGRAMS/faults" >/dev/null 2>messages
    assert_exits 1 $!
    assert_matches "$(<messages)" 'out of memory|cannot start a thread'
    wait_until test -e survived
}

# bats test_tags=alone
@test "a failure leaves no probe behind" {
    needs_probes
    cp "$SAMPLES/split" probed
    run -1 sh -c 'prec --functions knead -- ./probed 5 >/dev/full'
    assert_contains "$output" 'No space left'
    mkdir tracing
    run -0 unshare --mount sh -c 'mount -t tracefs none tracing && cat tracing/uprobe_events'
    refute_contains "$output" "$PWD/probed"
}

@test "with the reader stalled and no TMPDIR, the command runs on and every sample is kept" {
    TMPDIR=$PWD/absent prec -e page-faults -c 1 --call-graph dwarf,512 \
        -- "${SURVIVOR[@]}" "$PROGRAMS/faults" 300000 2>messages | {
        wait_until test -e survived
        tail -n 1 >samples
    }
    assert_between "$(($(total samples) + $(total lost)))" 300000 310000
    refute_contains "$(<messages)" 'not being read'
}
