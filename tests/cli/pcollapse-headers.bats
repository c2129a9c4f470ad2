#!/usr/bin/env bats
# Sample headers of many versions of perf, and the inputs that other folders get wrong.

load common
load folding

# header_folds HEADER [OPTION]... EXPECTED
header_folds() {
    { echo "$1" && frames knead main; } | assert_folds "${@:2}" || fail "with the header: $1"
}

@test "each fixture folds to its expected stacks" {
    for input in "$FIXTURES"/samples/*.txt; do
        pcollapse -q --strict "$input" | diff - "${input%.txt}.folded"
    done
}

@test "a small number is a thread id, unless perf's padding shows that it ends the name" {
    printf 'init 1 2.000000:     5 cycles:\n\t1 main (/init)\n' | assert_folds "init;main 5"
    printf 'pool 1     2.000000:     5 cycles:\n\t1 main (/init)\n' | assert_folds "pool_1;main 5"
}

@test "any thread name is a root" {
    for name in k 7 "12 34" "tray pool 1" "[fan]" "fan [001]" "kworker/u8:2" "a: b:" "cycles:" \
        "1.000000: x" cafe "dead beef" ":4201" "#4" "bröt" "12/34" "(sd-pam)" "x -1"; do
        sample "$name" 5 knead main | assert_folds "${name// /_};main;knead 5"
    done
}

@test "cpu, time, period and event may each be absent" {
    header_folds "ovend  4201 [001]   812.200100:       1000 cycles:u: " "ovend;main;knead 1000"
    header_folds "ovend  4201   812.200100:       1000 cycles:u: " "ovend;main;knead 1000"
    header_folds "ovend  4201 [001]   812.200100: cycles:u: " "ovend;main;knead 1"
    header_folds "ovend  4201 [001]       1000 cycles:u: " "ovend;main;knead 1000"
    header_folds "ovend  4201   812.200100:       1000 " "ovend;main;knead 1000"
    header_folds "ovend  4201 cycles: " "ovend;main;knead 1"
    header_folds "ovend  4201 " "ovend;main;knead 1"
    header_folds "ovend " "ovend;main;knead 1"
}

@test "wide and unknown ids, nanoseconds and large periods are read" {
    header_folds "ovend 4194303/4194304 [1023] 9999999.200100123: 18446744073709551615 cycles: " \
        --tid "ovend-4194303/4194304;main;knead 18446744073709551615"
    header_folds ":-1    -1 [001]   812.200100:       1000 cycles: " ":-1;main;knead 1000"
    header_folds "swapper     0 [-01]     0.000000:       1000 cycles: " "swapper;main;knead 1000"
}

@test "a tracepoint's arguments are neither period nor frame" {
    header_folds "ovend  4201 [001]   812.200100: sched:sched_switch: prev_comm=a 1 prev_pid=9 ==> next_prio=120" \
        "ovend;main;knead 1"
    header_folds "ovend  4201 [001]   812.200100:          3 block:block_rq_issue: 8,0 W 4096 () 12 + 8 [ovend]" \
        "ovend;main;knead 3"
    header_folds "ovend  4201 [001]   812.200100: probe:knead: (55aa00001120) turns=4" "ovend;main;knead 1"
}

@test "weights add up past 64 bits" {
    for _ in 1 2 3; do
        echo "ovend  4201   812.200100: 9000000000000000000 cycles: " && frames main
    done | assert_folds "ovend;main 27000000000000000000"
}

@test "a sample with an empty chain counts for its thread" {
    { sample ovend 5 && sample ovend 7 main; } | assert_folds $'ovend 5\novend;main 7'
}

@test "different events are never added, and the notice says how to pick the others" {
    pcollapse "$FIXTURES/samples/two-events.txt" 2>messages
    assert_matches "$(<messages)" 'branch-misses.*--event-filter|--event-filter.*branch-misses'
    { EVENT=cycles:u sample ovend 1 knead && EVENT=cycles:k sample ovend 2 fault; } |
        assert_folds "ovend;knead 1"
}

@test "different events are not added across files either" {
    sample ovend 1 knead >first
    EVENT=instructions sample ovend 2 knead >second
    assert_folds first second "ovend;knead 1"
}

@test "--event-filter picks an event, with or without its modifiers" {
    for name in branch-misses branch-misses:u; do
        assert_folds --event-filter "$name" "$FIXTURES/samples/two-events.txt" \
            $'ovend;main;knead 9\novend;main;sift 7'
    done
}

@test "--event-filter takes a hybrid CPU's event whole, or one core type of it" {
    assert_folds --event-filter cycles "$FIXTURES/samples/hybrid-pmu.txt" \
        $'ovend;main;knead 123000\novend;main;warm_up 100'
    assert_folds --event-filter cpu_core/cycles/Pu "$FIXTURES/samples/hybrid-pmu.txt" \
        'ovend;main;knead 120000'
}

@test "--event-filter with no match fails and lists the events" {
    run -1 pcollapse --event-filter faults "$FIXTURES/samples/two-events.txt"
    assert_contains "$output" cycles:u
    assert_contains "$output" branch-misses:u
}

@test "a time may have any number of decimals, where the rest of the line shows it to be one" {
    printf '%b\n\t1 knead (/app)\n\n' 'app 7 [001] 5.1: 1 cycles:' 'app 4201 5.125: 1 cycles:' \
        'app\t7 [001] 6.374:\t\t1 cycles:' 'app\t4201 6.8374:\t1 cycles:' 'v 1.2: 7 [001] 7.1234567: 1 cycles:' >samples
    assert_folds --strict samples $'app;knead 4\nv_1.2:;knead 1'
    assert_equal "$(pscript --ns -F time samples | grep -v '^#' | xargs)" \
        '5.100000000: 5.125000000: 6.000374000: 6.008374000: 7.123456700:'
    echo 'baked 12 1.5: 7 loaves:' >>samples
    run -1 pcollapse --strict samples
}
