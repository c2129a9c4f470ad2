#!/usr/bin/env bats
# -j of prec and pscript, with the stacks of VMs, JITs and interpreters.

load common
load recording
load stacks
load interpreters
load workers

THROUGH_JIT="$START;main;enter"
export PYTHONDONTWRITEBYTECODE=1

# Runtimes leave their maps in /tmp.
teardown() {
    [[ ! -e maps ]] || sort -u maps | xargs -r rm -f
    common_teardown
}

note_maps() {
    sed -n 's|.*(\(/tmp/perf-[0-9]*\.map\))$|\1|p' "$1" >>maps
}

has_stirred() {
    (($(count_lines 'stir (' samples) >= 1000))
}

# attach_with_workers RATE COMMAND...: every sample is of the runtime, so only those can start workers.
attach_with_workers() {
    start "${@:2}" >ready
    local program=$!
    wait_until grep -q ready ready
    start_recording -j 4 -F "$1" -p $program
    wait_until has_workers "$RECORDER" prec
    wait_until has_stirred
    kill -INT "$RECORDER"
    assert_exits 0 "$RECORDER"
    kill $program
    fold_samples
    assert_equal "$(weight folded)" "$(total samples)"
    pscript -F time samples | grep -v '^#' | sort -c -n
}

# bats test_tags=alone
@test "workers walk a JVM's threads side by side, and give none the methods of another" {
    needs_command java javac
    javac -J-XX:TieredStopAtLevel=1 -d . "$FIXTURES/java/Brigade.java"
    attach_with_workers 10000 java Brigade
    grep -E '^(rye|oat|spelt);' folded >cooks
    assert_share cooks ';JavaCalls::call_helper;.*Brigade[.]bake[A-Za-z]* [^;]*;Brigade[.][a-z]* [^;]*;Brigade[.]stir ' 90 100
    local grain
    for grain in rye oat spelt; do
        assert_between "$(weight cooks "^$grain;.*Brigade[.]$grain ")" 100 1e9
        assert_equal "$(weight cooks "Brigade[.]$grain ")" "$(weight cooks "^$grain;.*Brigade[.]$grain ")"
    done
}

@test "they walk node's frames" {
    needs_command node
    attach_with_workers 10000 node "$FIXTURES/node/bakery.js" 100000
    grep -E "$(frames stir)" folded >stirring
    assert_share stirring ";node::Start;.*$(frames work)($(frames bake '(knead|proof)')|$(frames cool))$(frames stir)" 90 100
}

@test "they weave Python's" {
    needs_command "$PYTHON"
    attach_with_workers 3000 "$PYTHON" "$FIXTURES/python/bakery.py" 100000
    assert_only_under "$(frames knead)" "^[^;]*;$START;.*$(frames '<module>' bake knead)" 100
}

@test "a recording of JIT code prints the same with any number: named or not, forked, or replaced" {
    needs_perf
    needs_x86_64
    build jit "$STACKS/jit.c"
    local mode
    for mode in none map fork dump; do
        perf record -q -N -k mono -e cpu-clock:u -F 10000 --call-graph dwarf,8192 -o perf.data -- ./jit $mode
        same_for_any_number perf.data
        note_maps shared
    done
    pcollapse -q --count shared >folded
    assert_between "$(weight folded "$THROUGH_JIT;first;runtime_call")" 100 1e9
    assert_between "$(weight folded "$THROUGH_JIT;second;runtime_call")" 100 1e9
}

@test "so does one of node with its jitdump, and one that carries its names" {
    needs_command node
    prec -q -j 4 -F 5000 -o prec.data -- node --perf-prof --interpreted-frames-native-stack "$RUNTIMES/bakery.js" 400
    same_for_any_number --srcline prec.data
    rm jit-*.dump
    same_for_any_number prec.data
    pcollapse -q --count shared >folded
    assert_share folded ';node::Start;.*bakery\.js[^;]*;[^;]*simmer [^;]*bakery\.js' 5 100
}

@test "while recording, samples still wait for a map that comes at exit, and a jitdump's times hold" {
    needs_x86_64
    build jit "$STACKS/jit.c"
    record -j 4 -e cpu-clock:u -F 10000 -- ./jit late
    note_maps samples
    assert_path runtime_call "$THROUGH_JIT;first;runtime_call"
    record -j 4 -e cpu-clock:u -F 10000 -- ./jit dump
    assert_path runtime_call "$THROUGH_JIT;(first|second);runtime_call"
    assert_equal "$(grep -oE ' (first|second)\+' samples | uniq | xargs)" 'first+ second+'
}
