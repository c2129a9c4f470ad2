#!/usr/bin/env bats
# The filters when their output cannot be written, or their input is taken away.

load common
load faults

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    many_samples 60000 >samples
    many_calls 30000 >calls
    pcollapse samples >folded
}

# Each prints more than any pipe holds.
FILTERS=('pscript samples' 'pcollapse samples' 'pflame --minwidth 0 folded' 'pdiff folded folded'
    'preport samples' 'pcalls calls')

setup() {
    common_setup
    ln -s "$BATS_FILE_TMPDIR"/{samples,calls,folded} .
}

# shellcheck disable=SC2086 # a filter is a command with its arguments
@test "a full disk fails every filter, and leaves no part of the file" {
    needs_small_disk
    local filter
    for filter in "${FILTERS[@]}" 'pexport --format '{pprof,sqlite}' samples' 'pscript --per-event-dump samples'; do
        run -1 on_small_disk 64 $filter -o disk/out
        assert_matches "$output" "^${filter%% *}: disk/out.*(No space left|disk is full)"
        assert_nothing_left
    done
}

@test "a full disk leaves the file that was there as it was" {
    needs_small_disk
    run -1 on_small_disk 64 sh -c 'echo earlier >disk/out; pflame folded -o disk/out'
    assert_equal "$(ls left)" out
    assert_equal "$(<left/out)" earlier
}

@test "a full disk behind stdout, or a limit on file size, fails every filter" {
    local filter
    for filter in "${FILTERS[@]}"; do
        run -1 bash -c "$filter >/dev/full"
        assert_contains "$output" 'standard output: cannot write: No space left'
        run -1 bash -c "ulimit -f 16; $filter -o out"
        assert_contains "$output" 'out: cannot write: File too large'
        assert_equal "$(echo out*)" 'out*'
    done
}

@test "a full TMPDIR is named when pflame must hold lines back" {
    needs_small_disk
    run -1 on_small_disk 64 sh -c "yes 'main;knead 1 2' | head -n 4000000 | pflame"
    assert_matches "$output" 'TMPDIR.*No space left'
    assert_nothing_left
}

@test "a closed pipe ends every filter quietly, whether or not SIGPIPE is ignored" {
    local filter
    # shellcheck disable=SC2016 # for the inner shell
    local closed=' | head -c 1 >/dev/null; exit $PIPESTATUS'
    for filter in "${FILTERS[@]}"; do
        run -141 bash -c "env --default-signal=PIPE $filter $closed"
        assert_equal "$output" ''
        run -1 bash -c "env --ignore-signal=PIPE $filter $closed"
        assert_equal "$output" ''
    done
}

# shellcheck disable=SC2086
@test "a reader that stalls gets all of the output, even through a pipe that does not block" {
    local filter
    for filter in 'pscript samples' 'pflame folded'; do
        { dd oflag=nonblock count=0 status=none && $filter; } | { sleep 0.5 && cat; } >slowly
        $filter | cmp - slowly
    done
}

@test "a writer that stalls is waited for, even through a pipe that does not block" {
    { sleep 0.5 && cat samples; } | { dd iflag=nonblock count=0 status=none && pcollapse; } | cmp - folded
}

# cut_while_read FILE COMMAND...: once the command has begun to print, FILE loses most of its bytes.
cut_while_read() {
    "${@:2}" "$1" | { head -c 1 && truncate -s 100000 "$1" && cat; } >printed
}

@test "a text file that is cut short while it is read is a failure, not a crash" {
    many_samples 300000 >text
    run -1 cut_while_read text pscript
    assert_contains "$output" 'cut short'
}

@test "a recording that is cut short while it is read gives its first samples and the offset" {
    needs_sampling
    prec -q -e page-faults -c 1 --call-graph dwarf,512 -o data -- "$PROGRAMS/faults" 300000
    run -1 cut_while_read data pscript -F +srcline
    assert_contains "$output" 'data: damaged at byte offset 100000: it was cut short there'
    pcollapse -q --count --strict printed >stacks
    assert_between "$(weight stacks)" 500 300100
}
