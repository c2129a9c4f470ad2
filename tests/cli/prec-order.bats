#!/usr/bin/env bats
# Samples leave in time order, also those that wait for a JIT to name its code.

load common
load recording
load stacks

teardown() {
    [[ ! -s pid ]] || rm -f "/tmp/perf-$(<pid).map"
    common_teardown
}

assert_in_time_order() {
    awk '/^[^#\t]/ { print $(NF - 2) }' samples | sort -c -n
}

@test "samples in code with no name keep their place in the stream" {
    record -- "$PROGRAMS/generated"
    assert_between "$(weight folded 'perf-[0-9]+\.map')" 50 200
    assert_in_time_order
    assert_matches "$(pcollapse --ordered samples | grep -oE 'perf-|;after' | uniq | xargs)" '^perf- ;after$'
}

@test "so do those that get their name from a map written at exit" {
    needs_x86_64
    build jit "$STACKS/jit.c"
    # shellcheck disable=SC2016 # for the inner shell
    record -- sh -c '"$0" 5 >/dev/null & ./jit late & echo $! >pid; wait' "$SAMPLES/split"
    assert_path runtime_call "$START;main;enter;first;runtime_call"
    assert_in_time_order
}

@test "and so do system calls that are made from such code, which pcalls pairs by their order" {
    needs_root
    needs_x86_64
    build jit "$STACKS/jit.c"
    prec -q -g --syscalls -- sh -c './jit none; ./jit none' >samples
    assert_between "$(count_lines 'perf-[0-9]*\.map' samples)" 10 1e9
    awk '/^[^#\t]/ { print $4 }' samples | sort -c -n
}

@test "the stream goes on as soon as the process that it waited for has ended" {
    # shellcheck disable=SC2016 # for the inner shell
    start_recording -- sh -c '"$0"; exec sleep 600' "$PROGRAMS/generated"
    local began=$SECONDS
    wait_until has_sampled after 5
    assert_between $((SECONDS - began)) 0 20
}

@test "a JIT that says nothing holds the stream up once, for half a minute" {
    start_recording -F 200 -- "$PROGRAMS/generated" 600000
    has_unnamed() {
        (($(grep -c 'perf-[0-9]*\.map' samples) >= $1))
    }
    sleep 2
    assert_equal "$(count_lines 'perf-[0-9]*\.map' samples)" 0
    # It need not use a CPU for all of that time.
    local jit
    jit=$(pgrep -P "$RECORDER")
    kill -STOP "$jit"
    sleep 20
    kill -CONT "$jit"
    wait_until has_unnamed 1000
    sleep 0.5
    local before=$SECONDS
    wait_until has_unnamed $(($(count_lines 'perf-[0-9]*\.map' samples) + 50))
    assert_between $((SECONDS - before)) 0 20
    kill -INT "$RECORDER"
    assert_exits 130 "$RECORDER"
    assert_contains "$(<messages)" 'comes only at exit, record with -o FILE'
}

@test "--no-hold prints unnamed samples at once" {
    start_recording --no-hold -- "$PROGRAMS/generated" 600000
    local began=$SECONDS
    wait_until grep -q 'perf-[0-9]*\.map' samples
    assert_between $((SECONDS - began)) 0 20
}

@test "under -o nothing is held or spilled, and a map written at exit is counted and read" {
    needs_x86_64
    build jit "$STACKS/jit.c"
    # shellcheck disable=SC2016 # for the inner shell
    TMPDIR=$PWD/absent prec -e cpu-clock:u -o recording -- sh -c 'echo $$ >pid; exec ./jit late' 2>messages
    refute_contains "$(<messages)" 'JIT code'
    pscript -q recording >samples
    fold_samples
    assert_path runtime_call "$START;main;enter;first;runtime_call"
}

@test "an attached JVM is waited for when its options are in a file" {
    needs_command java javac
    javac -d . "$RUNTIMES/Bakery.java"
    echo -XX:+PreserveFramePointer -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit >options
    start java @options Bakery 100000
    echo $! >pid
    wait_until grep -qas DumpPerfMapAtExit "/tmp/hsperfdata_$(id -un)/$(<pid)"
    start_recording -p "$(<pid)"
    sleep 2
    kill -TERM "$(<pid)"
    assert_exits 0 "$RECORDER"
    fold_samples
    assert_share folded ';JavaMain;.*;[^;]*Bakery\.(simmer|stock)' 10 100
}

# behind_a_hold COMMAND: runs it while a JIT that names nothing holds the stream.
behind_a_hold() {
    # shellcheck disable=SC2016 # for the inner shell
    prlimit --nofile=$((64 + 4 * $(getconf _NPROCESSORS_ONLN))) prec -- \
        sh -c '"$0" 600000 & sleep 0.2; eval "$1"; kill $!' "$PROGRAMS/generated" "$1" >samples 2>messages
    fold_samples
}

# bats test_tags=alone
# shellcheck disable=SC2016
@test "a map that is deleted or reused while the stream is held still names its own process" {
    needs_namespaces
    behind_a_hold 'for name in first second; do
        unshare --pid --fork --mount-proc sh -c "echo \$\$ >pid; echo 10000000 1000 $name >/tmp/perf-1.map; exec $0 200"
        sleep 1.5; rm /tmp/perf-1.map; sleep 0.5
    done'
    assert_between "$(weight folded ';first$')" 150 300
    assert_between "$(weight folded ';second$')" 150 300
    assert_matches "$(<messages)" 'holding samples back until process [0-9]+ .*--no-hold'
}

# bats test_tags=alone
# shellcheck disable=SC2016
@test "the jitdumps of processes that end while it is held take no descriptors" {
    needs_x86_64
    sed 's/spin(100)/spin(3)/' "$STACKS/jit.c" >brief.c
    build jit brief.c
    behind_a_hold 'for i in $(seq 150); do ./jit dump; done'
    assert_between "$(weight folded ';enter;second;runtime_call')" 300 1e9
    assert_equal "$(weight folded ';enter;\[perf-')" 0
}
