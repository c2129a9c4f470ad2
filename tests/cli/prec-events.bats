#!/usr/bin/env bats
# The events that prec samples, and their rates.

load common
load recording

events_and_periods() {
    awk '/^[^#\t]/ { print $5, $6 }' samples | sed 's/:u:$/:/' | sort -u
}

@test "the default is cpu-clock at 997 Hz, and weights add up to the CPU time" {
    record -- "$SAMPLES/split" 3
    assert_equal "$(events_and_periods)" "1003009 cpu-clock:"
    pcollapse samples >folded
    assert_between "$(weight folded)" 240000000 375000000
    assert_matches "$(head -n 1 folded)" '^# pflame command=".*split 3" event="cpu-clock.* unit="ns"$'
}

@test "-F sets the frequency" {
    record -F 200 -- "$SAMPLES/split" 3
    assert_equal "$(events_and_periods)" "5000000 cpu-clock:"
    assert_between "$(total samples)" 48 75
}

@test "-F above the kernel's limit is lowered with a notice" {
    prec -F 2000000000 --call-graph none -- true >samples 2>messages
    assert_contains "$(<messages)" kernel.perf_event_max_sample_rate
}

@test "-c 1 takes every event" {
    record -e page-faults -c 1 --call-graph none -- "$PROGRAMS/faults" 1000
    assert_equal "$(weight folded ';touch$')" 1000
}

@test "-c N takes every Nth event, and weighs it N" {
    record -e page-faults -c 50 --call-graph none -- "$PROGRAMS/faults" 10000
    assert_equal "$(events_and_periods)" "50 page-faults:"
    assert_between "$(weight folded ';touch$')" 190 205
}

@test "-e takes a list, and may be repeated" {
    record -e task-clock,minor-faults -e cpu-clock -- "$SAMPLES/split" 1
    assert_equal "$(events_and_periods | cut -d' ' -f2 | sort -u | xargs)" \
        "cpu-clock: minor-faults: task-clock:"
}

@test "an event given twice does not count twice" {
    record -e cpu-clock,cpu-clock -- "$SAMPLES/split" 2
    assert_between "$(weight folded)" 160 260
}

@test "perf's software event names are all known" {
    needs_kernel_sampling
    for event in cpu-clock task-clock page-faults faults minor-faults major-faults cs \
        context-switches cpu-migrations migrations alignment-faults emulation-faults; do
        run -0 prec -e "$event" -- true
    done
}

@test "with no PMU, hardware events and raw codes are refused as beyond this machine" {
    ! "$PROGRAMS/may-sample" cycles || skip "this machine has a PMU"
    for event in instructions branch-misses cache-misses:u L1-dcache-load-misses r003c; do
        run -1 prec -e "$event" -- true
        assert_matches "$output" "^prec: $event.*cannot sample"
    done
}

@test "with a PMU, hardware events are sampled" {
    "$PROGRAMS/may-sample" cycles || skip "this machine has no PMU"
    for event in instructions branch-misses; do
        record -e "$event" -- "$SAMPLES/split" 1
        assert_contains "$(<samples)" "name = $event"
        assert_share folded '^split;' 90 100
    done
}

@test ":u leaves out the kernel" {
    record -e cpu-clock:u -- sh -c "'$PROGRAMS/places' kernel; '$SAMPLES/split' 1"
    refute_contains "$(<samples)" kernel.kallsyms
    assert_share folded '^split;' 80 100
}

@test ":k takes only samples in the kernel" {
    needs_kernel_sampling
    record -e cpu-clock:k -- sh -c "'$PROGRAMS/places' kernel; '$SAMPLES/split' 1"
    pcollapse --kernel samples >folded
    assert_share folded '_\[k\]$' 100 100
    assert_share folded ';main;read_zeros;' 80 100
}

@test "cycles is sampled where there is a PMU, and falls back with a notice elsewhere" {
    record -e cycles -- "$SAMPLES/split" 2
    assert_share_or_retry folded ';knead' 45 75
    if "$PROGRAMS/may-sample" cycles; then
        assert_contains "$(head -n 1 folded)" cycles
    else
        assert_matches "$(<messages)" 'cannot sample cycles.*using cpu-clock'
        assert_contains "$(head -n 1 folded)" cpu-clock
    fi
}

@test "the fallback from cycles:u keeps the modifier" {
    ! "$PROGRAMS/may-sample" cycles || skip "this machine has a PMU"
    record -e cycles:u -- "$SAMPLES/split" 1
    assert_contains "$(head -n 1 folded)" 'event="cpu-clock:u"'
}

@test "an unknown event or modifier is named, and the command is not run" {
    run -1 prec -e cpu-clock,nonsense -- touch ran
    assert_contains "$output" "unknown event 'nonsense'"
    run -1 prec -e cpu-clock:x -- touch ran
    assert_contains "$output" "unknown modifier 'x'"
    [[ ! -e ran ]]
}

@test "-m takes pages or a size" {
    for size in 100 512K; do
        record -m "$size" -- "$SAMPLES/split" 1
        assert_share folded '^split;_start;' 85 100
    done
}

@test "malformed rates and ring sizes are wrong usage" {
    for option in -F{0,fast,-1,1.5} -c{0,x} -m{0,1,2T,99999999999G}; do
        run -2 prec "$option" -- true
    done
    run -2 prec -F 99 -c 1000 -- true
}
