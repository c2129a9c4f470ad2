#!/usr/bin/env bats
# prec -o: the perf.data that it writes, read by pscript and by perf.

load common
load scripting

@test "perf script, perf report and pscript read it, compressed or not" {
    prec -q -o plain -- "$PROGRAMS/family"
    prec -q -z -o packed -- "$PROGRAMS/family"
    for file in plain packed; do
        assert_same_as_perf "$file" --no-inline
        fold_recording "$file"
        assert_share_or_retry folded '^family;_start;.*;main;in_main;spin' 25 42
        perf report -i "$file" --stdio --no-children -g none --sort sym >table
        assert_percent_or_retry "$(awk '$NF == "in_child" { print $1 + 0 }' table)" 20 42
    done
    (($(wc -c <packed) * 2 < $(wc -c <plain)))
}

@test "it is private, and what was there is kept as .old" {
    echo earlier >data
    (umask 0 && prec -q -o data -- true)
    assert_equal "$(stat -c %a data)" 600
    assert_equal "$(<data.old)" earlier
}

@test "under sudo it belongs to the invoking user" {
    needs_root
    SUDO_UID=1234 SUDO_GID=567 prec -q -o data -- true
    assert_equal "$(stat -c %u:%g data)" 1234:567
}

@test "it holds nothing of the stack" {
    # The environment is at the top of the stack, where perf's copy reaches it. Address randomisation
    # may put an untouched page in between, at which the kernel stops copying.
    setarch -R true || skip "cannot turn address randomisation off"
    local program=(setarch -R env -i "SECRET=sourdough-starter" "$SAMPLES/split" 1)
    perf_record copied -e cpu-clock -F 99 --call-graph dwarf,32768 "${program[@]}"
    (($(grep -ao sourdough-starter copied | wc -l) > 3))
    SECRET=sourdough-starter setarch -R prec -q -o data -- "$SAMPLES/split" 1
    run -1 grep -ac sourdough-starter data
    assert_between "$(($(wc -c <data) / $(count_samples data)))" 40 400
}

@test "with no names, its build ids keep a rebuilt program from being misnamed" {
    build app samples/split.c -Wl,--build-id
    prec -q -z -o data -- ./app 1
    drop_stored_names data
    mv app first
    build app samples/split.c -Wl,--build-id -O0
    fold_recording data
    assert_contains "$(<messages)" "whose build id is $(readelf -n first | sed -n 's/.*Build ID: //p')"
    refute_contains "$(<folded)" knead
    cp first app
    fold_recording data
    assert_share_or_retry folded ';main;bake;knead' 50 70
}

@test "it opens after kill -9" {
    start prec -q -z -o data -- "$SAMPLES/split" 600 >/dev/null
    has_samples() {
        (($(count_samples data 2>/dev/null) >= 100))
    }
    wait_until has_samples
    end_started
    fold_recording data
    assert_contains "$(<messages)" "its writer was killed"
    assert_share folded '^split;_start;.*;main;' 90 100
}

@test "tracepoints chosen by a glob keep their fields" {
    needs_tracepoints syscalls:sys_enter_madvise
    prec -q -o data -e 'syscalls:sys_*_madvise,page-faults' -- "$PROGRAMS/faults" 25
    assert_same_as_perf data --no-inline
    assert_equal "$(grep -c 'sys_enter_madvise: .*behavior: 0x0*4' ours)" 25
    assert_equal "$(count_samples data -e syscalls:sys_exit_madvise)" 25
}

@test "waits keep their length" {
    needs_kernel_sampling
    for mode in --off-cpu --wall; do
        prec -q -o data "$mode" -- sleep 0.2
        assert_same_as_perf data --no-inline
        pscript -q data | pcollapse >folded
        assert_contains "$(head -n 1 folded)" 'unit="ns"'
        assert_between "$(weight folded nanosleep)" 190e6 20e9
    done
}

@test "no event of a recording has a period of 0, by which samply would divide" {
    needs_kernel_sampling
    local mode
    for mode in --off-cpu --wall; do
        prec -q -o data "$mode" -- sleep 0.2
        assert_matches "$(perf evlist -i data -F | sed -n 1p)" 'sample_period=1$'
        refute_contains "$(pscript --header-only data)" 'period ='
        if type -P samply >/dev/null; then
            samply import --save-only -o profile.json data
            assert_contains "$(<profile.json)" '"name":"sleep"'
        fi
    done
}

@test "losses are kept" {
    # While prec is stopped, its ring overflows.
    # shellcheck disable=SC2016 # for the inner shell
    run -0 prec -o data -e page-faults -c 1 -m 4 --call-graph none -- \
        sh -c 'kill -STOP $PPID; "$0" 5000; kill -CONT $PPID; sleep 0.3' "$PROGRAMS/faults"
    assert_matches "$output" 'samples, ([0-9]{4,}) lost'
    local lost=${BASH_REMATCH[1]}
    run -0 pscript data
    assert_contains "$output" "$lost samples were lost"
    assert_contains "$(perf script -i data --show-lost-events)" PERF_RECORD_LOST
}

@test "a 32-bit program is unwound before it is stored" {
    build_32_bit
    prec -q -o data -- ./bare32
    fold_recording data
    assert_share folded '^bare32;_start;outer;inner' 80 100
}

@test "a full disk is a failure" {
    run -1 prec -o /proc/self/fd/5 -- true 5>/dev/full
    assert_contains "$output" "No space left on device"
}
