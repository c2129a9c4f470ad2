#!/usr/bin/env bats
# Input at the limits of pflame(7) is taken, and input past them is refused with its place.
# shellcheck disable=SC2086 # a filter is a command with its arguments

load common

DEEPEST=100000
SAMPLE_FILTERS=(pcollapse pscript 'preport -g none' 'pexport -o out --format '{pprof,sqlite})
FOLDED_FILTERS=(pflame 'pflame --reverse' 'pflame --flamechart' 'pcollapse --from folded'
    'pdiff --fail-over 100% small' 'preport -g none' 'pexport -o out --format pprof')

setup() {
    common_setup
    needs_plain_build
    echo 'main 1' >small
}

# capped MIB COMMAND...: in that much data, 20 s of CPU time, and a stack too small to recurse on.
capped() {
    prlimit --data=$(($1 << 20)) --cpu=20 --stack=$((256 << 10)) "${@:2}" >printed
}

# deep_sample DEPTH
deep_sample() {
    echo 'ovend  4201   812.000001: 1 cycles:'
    seq -f $'\t24 tray%.0f (/opt/ovend)' "$1"
    echo
}

# deep_line DEPTH
deep_line() {
    echo "$(seq -s ';' -f 'tray%.0f' "$1") 1"
}

@test "the deepest stack goes through every filter" {
    local filter
    deep_sample "$DEEPEST" >samples
    for filter in "${SAMPLE_FILTERS[@]}"; do
        capped 256 $filter samples
    done
    pcollapse --no-comm samples >folded
    assert_equal "$(tr ';' '\n' <folded | wc -l)" "$DEEPEST"
    for filter in "${FOLDED_FILTERS[@]}"; do
        capped 256 $filter folded
    done
}

@test "one frame more is refused, with its line" {
    local filter refusal="the stack is deeper than the limit of $DEEPEST frames"
    { deep_sample 90000 && deep_sample 90000 && deep_sample $((DEEPEST + 1)); } >samples
    for filter in "${SAMPLE_FILTERS[@]}" pcalls 'pcollapse -j '{1,4}; do
        run -1 capped 256 $filter samples
        assert_equal "$output" "${filter%% *}: samples:180005: $refusal"
    done
    { cat small && deep_line $((DEEPEST + 1)); } >folded
    for filter in "${FOLDED_FILTERS[@]}"; do
        run -1 capped 256 $filter folded
        assert_equal "$output" "${filter%% *}: folded:2: $refusal"
    done
}

@test "so is a dump with one frame more" {
    fold_dump() {
        { echo "$2" && seq -f "$3" 0 "$DEEPEST"; } >dump
        capped 256 pcollapse --from "$1" dump
    }
    local refusal="dump:$((DEEPEST + 2)): the stack is deeper than the limit"
    run -1 fold_dump bpftrace '@[' '    knead+%.0f'
    assert_contains "$output" "$refusal"
    run -1 fold_dump dtrace '' '              ovend`knead+0x%.0f'
    assert_contains "$output" "$refusal"
    run -1 fold_dump gdb 'Thread 1 (LWP 4201):' '#%.0f  0x0000000000001189 in knead () at oven.c:3'
    assert_contains "$output" "$refusal"
    run -1 fold_dump jstack '"main" #1 prio=5 tid=0x1 nid=0x2 runnable' $'\tat Oven.heat(Oven.java:%.0f)'
    assert_contains "$output" "$refusal"
}

@test "a line that never ends is refused, from a pipe or a file" {
    local filter input
    head -c 80M /dev/zero | tr '\0' a >long
    for filter in pcollapse pscript preport pcalls pflame 'pdiff small' 'pcollapse --from gdb'; do
        for input in /dev/zero long; do
            run -1 capped 256 $filter "$input"
            assert_contains "$output" "$input: the line or sample at byte 0 is longer than the limit of 64 MiB"
        done
    done
}

@test "a sample that never ends is refused" {
    run -1 capped 256 sh -c "{ echo 'ovend  4201   812.000001: 1 cycles:'
                               yes '	24 knead (/opt/ovend)'; } 2>/dev/null | pcollapse"
    assert_contains "$output" 'longer than the limit of 64 MiB'
}

@test "a name of 60 MiB is taken" {
    { head -c 60M /dev/zero | tr '\0' a && echo ' 1'; } >long
    capped 512 pcollapse --from folded long
    cmp printed long
}

@test "calls that never return are refused" {
    run -1 capped 256 sh -c "yes 'ovend  4201 [000]   812.000001: probe_ovend:knead: (401000)' 2>/dev/null | pcalls"
    assert_contains "$output" "nested deeper than the limit of $DEEPEST"
}

@test "more distinct frames than a tree holds are refused" {
    local rest root
    rest=$(seq 2 "$DEEPEST" | sed 's/.*/;a/' | tr -d '\n')
    for root in {0..250}; do
        echo "$root$rest 1"
    done >folded
    run -1 capped 1536 pflame folded
    assert_equal "$output" 'pflame: the stacks have more distinct frames than the limit of 25000000'
}

@test "running out of memory is said, and leaves no part of the output" {
    seq -f 'main;tray%.0f 1' 1000000 >folded
    run -1 capped 32 pflame folded -o out.svg
    assert_equal "$output" 'pflame: out of memory'
    assert_equal "$(echo out*)" 'out*'
}
