#!/usr/bin/env bats
# Unwinding and naming on aarch64. An emulated CPU cannot keep up with the default rate.

load ../cli/common
load ../cli/recording

record_slowly() {
    record -F 199 "$@"
}

# assert_leaf_path VARIANT [OPTION]...
assert_leaf_path() {
    record_slowly "${@:2}" -- "$BUILD/tests/vm/leaf.$1" call
    assert_share folded ';main;outer;middle;leaf(;|$)' 80 100
    assert_share folded ';(main|outer);leaf(;|$)' 0 0
    assert_share folded 'truncated.*;leaf(;|$)' 0 0
}

@test "known shares come out within 4 points" {
    record_slowly -- "$SAMPLES/split" 30
    assert_share folded '^split;_start;.*;main;bake;knead' 56 64
    assert_share folded '^split;_start;.*;main;bake;proof' 26 34
    assert_share folded '^split;_start;.*;main;cool' 6 14
}

@test "a leaf's caller comes from the link register" {
    assert_leaf_path plain
    assert_leaf_path static
}

@test "signed return addresses are followed, with either key and either table" {
    grep -qw paca /proc/cpuinfo
    assert_leaf_path signed
    assert_leaf_path b-key
    assert_leaf_path debug-frame
}

@test "--call-graph fp does not skip the caller of a leaf" {
    assert_leaf_path fp --call-graph fp
}

@test "code with no unwind tables is not given false callers" {
    for variant in no-tables fp-no-tables; do
        record_slowly -- "$BUILD/tests/vm/leaf.$variant" call
        assert_share folded ';(\[truncated\]|middle);leaf(;|$)' 80 100
    done
}

@test "the walk passes from a signal handler to the leaf that it interrupted" {
    for variant in plain signed; do
        record_slowly -- "$BUILD/tests/vm/leaf.$variant" signal
        assert_share folded ';_start;.*;main;outer;middle;leaf;__kernel_rt_sigreturn;on_alarm' 50 100
        assert_share folded 'truncated.*on_alarm' 0 0
    done
}

@test "the walk passes through libc and the vdso, under the kernel's chain" {
    record_slowly -- "$PROGRAMS/places" callback
    assert_share folded '^places;_start;.*;main;sort_numbers;.*;compare' 70 100
    record_slowly -- "$PROGRAMS/places" vdso
    assert_share folded '^places;_start;.*;main;read_clock;.*__kernel_clock_gettime' 50 100
    record_slowly -- "$PROGRAMS/places" kernel
    assert_share folded '^places;_start;.*;main;read_zeros;.*;read_zero(;|$)' 50 100
}

@test "24 KiB of stack comes out whole" {
    record_slowly -- "$SAMPLES/deep" 24
    assert_share folded "^deep;_start;.*;main$(printf ';descend%.0s' {1..24});bottom" 80 100
}

@test "a recording goes through pscript to a graph" {
    prec -q -F 199 -z -o perf.data -- "$SAMPLES/split" 3
    pscript perf.data | pcollapse | pflame >out.svg
    grep -q '<title>knead (' out.svg
}
