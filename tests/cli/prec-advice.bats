#!/usr/bin/env bats
# Notices are summed by cause, and their advice fits the run and works.

load common
load recording
load stacks

setup() {
    common_setup
    needs_sampling
    PUBLIC=$(mktemp -d /tmp/pflame-test.XXXXXX)
    chmod 755 "$PUBLIC"
    cp "$BUILD/bin/prec" "$SAMPLES/split" "$PROGRAMS/may-sample" "$PUBLIC"
    # So that every sample has its full size, and a small ring holds few.
    export PADDING
    printf -v PADDING %32768s ''
}

teardown() {
    rm -r "$PUBLIC"
    common_teardown
}

# A command during 60 ms of which prec is stopped.
# shellcheck disable=SC2016 # for the inner shell
STALL=(sh -c '"$0" 3 >/dev/null & sleep 0.1; kill -STOP $PPID; sleep 0.06; kill -CONT $PPID; wait')

@test "a cause that is spread over many objects is reported once, with their sum" {
    build stripped "$ROOT/tests/programs/generated.c" -s -Wl,--build-id=none
    local i
    for i in {1..150}; do
        cp stripped "copy-$i"
    done
    # shellcheck disable=SC2016 # for the inner shell
    record_user --no-hold -- sh -c 'for program in ./copy-*; do $program 4; done'
    assert_equal "$(count_lines 'it is stripped' messages)" 1
    assert_matches "$(<messages)" $'[1-9][0-9]\\.[0-9]% of frames have no name in [^\n]*/copy-[0-9]+ and others: it is stripped'
    assert_matches "$(<messages)" $'% of frames have no name in /tmp/perf-[^\n]* and others: JIT code that no map'
}

@test "notices about single files stop at ten" {
    local i
    for i in {1..14}; do
        cp "$PROGRAMS/generated" "copy-$i"
    done
    # shellcheck disable=SC2016 # for the inner shell
    prec -q -o recording -- sh -c 'for program in ./copy-*; do $program 1; done'
    drop_stored_names recording
    for i in {1..14}; do
        cp "$SAMPLES/split" "copy-$i"
    done
    HOME=$PWD pscript recording >samples 2>messages
    assert_equal "$(count_lines 'copy-[0-9]*: the file here is not the one that ran, whose' messages)" 10
    assert_contains "$(<messages)" 'left out 4 more notices about single files'
}

@test "a larger -m is advised for rings that overflow, and ends the loss" {
    record -m 128K -- "${STALL[@]}" "$SAMPLES/split"
    assert_matches "$(<messages)" 'came faster than they could be taken from the rings; use a larger -m, or a lower -F'
    record -m 32M -- "${STALL[@]}" "$SAMPLES/split"
    refute_contains "$(<messages)" 'came faster'
}

# bats test_tags=alone
@test "but not to a user who can lock no more" {
    needs_root
    local nobody=(setpriv --reuid=65534 --regid=65534 --clear-groups)
    "${nobody[@]}" "$PUBLIC/may-sample" user || skip "ordinary users may not sample"
    (($(</proc/sys/kernel/perf_event_paranoid) >= 0)) || skip "ordinary users may lock any amount"
    prlimit --memlock=0 "${nobody[@]}" "$PUBLIC/prec" -- "${STALL[@]}" "$PUBLIC/split" >samples 2>messages
    assert_matches "$(<messages)" 'use a lower -F, or a smaller copy .*, or sudo, as this user may lock no larger rings'
    refute_contains "$(<messages)" 'larger -m'
    prlimit --memlock=0 "${nobody[@]}" "$PUBLIC/prec" --call-graph dwarf,512 -- "${STALL[@]}" "$PUBLIC/split" >samples 2>messages
    refute_contains "$(<messages)" 'came faster'
}

@test "nor -F to a run that has no frequency" {
    record -m 128K -c 1000000 -- "${STALL[@]}" "$SAMPLES/split"
    assert_contains "$(<messages)" 'a larger -c'
    refute_contains "$(<messages)" ' -F'
}

@test "periods that the timer missed are counted apart, with no advice about rings" {
    record -F 50000 -m 32M --call-graph none -- "$SAMPLES/split" 3
    refute_contains "$(<messages)" 'larger -m'
    local missed
    missed=$(sed -n 's/^prec: the kernel missed \([0-9]*\) sample.*/\1/p' messages)
    assert_equal "${missed:-0}" "$(total lost)"
}

@test "root without CAP_SYSLOG is told of that, and not of kptr_restrict" {
    needs_root
    needs_kernel_sampling
    [[ $(cat /proc/sys/kernel/{kptr_restrict,perf_event_paranoid} | xargs) == '0 '[2-9] ]] ||
        skip "needs kptr_restrict 0 and perf_event_paranoid 2 or more"
    HOME=$PWD setpriv --bounding-set=-syslog prec -- "$PROGRAMS/places" kernel >samples 2>messages
    assert_contains "$(<messages)" 'without CAP_SYSLOG; start the container with --cap-add SYSLOG, or: sudo sysctl kernel.perf_event_paranoid=1'
    refute_contains "$(<messages)" kptr_restrict
    record -- "$PROGRAMS/places" kernel
    assert_contains "$(<samples)" ' vfs_read+0x'
}
