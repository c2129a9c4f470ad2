#!/usr/bin/env bats
# Unwinding and naming on aarch64.

load ../cli/common
load ../cli/recording

# assert_leaf_path VARIANT [OPTION]...
assert_leaf_path() {
    record "${@:2}" -- "$BUILD/tests/vm/leaf.$1" call
    assert_share folded ';main;outer;middle;leaf(;|$)' 90 100
    assert_share folded ';(main|outer);leaf(;|$)' 0 0
    assert_share folded 'truncated.*;leaf(;|$)' 0 0
}

@test "known shares come out within 4 points" {
    record -- "$SAMPLES/split"
    assert_share_or_retry folded '^split;_start;.*;main;bake;knead' 56 64
    assert_share_or_retry folded '^split;_start;.*;main;bake;proof' 26 34
    assert_share_or_retry folded '^split;_start;.*;main;cool' 6 14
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

@test "code with no unwind tables is followed by its instructions" {
    assert_leaf_path no-tables
    assert_leaf_path fp-no-tables
}

@test "the walk passes from a signal handler to the leaf that it interrupted" {
    for variant in plain signed; do
        record -- "$BUILD/tests/vm/leaf.$variant" signal
        assert_share folded ';_start;.*;main;outer;middle;leaf;__kernel_rt_sigreturn;on_alarm' 50 100
        assert_share folded 'truncated.*on_alarm' 0 0
    done
}

@test "the walk passes through libc and the vdso, under the kernel's chain" {
    record -- "$PROGRAMS/places" callback
    assert_share folded '^places;_start;.*;main;sort_numbers;.*;compare' 70 100
    record -- "$PROGRAMS/places" vdso
    assert_share folded '^places;_start;.*;main;read_clock;.*__kernel_clock_gettime' 50 100
    assert_share folded 'truncated.*__kernel_clock_gettime' 0 0
    record -- "$PROGRAMS/places" kernel
    # The kernel's chain skips read_zero while in its callee, a leaf that has no frame.
    assert_share folded '^places;_start;.*;main;read_zeros;read;.*;vfs_read;(read_zero|__arch_clear_user)(;|$)' 50 100
}

@test "24 KiB of stack comes out whole" {
    record -- "$SAMPLES/deep" 24
    assert_share folded "^deep;_start;.*;main$(printf ';descend%.0s' {1..24});bottom" 90 100
}

@test "a thread already asleep in a leaf is truncated, as its link register cannot be read" {
    start "$BUILD/tests/vm/leaf.plain" sleep
    wait_until grep -q poll "/proc/$!/wchan"
    record --off-cpu --duration 0.1 -p $!
    assert_share folded '^leaf.plain;\[truncated\];syscall' 100 100
}

@test "a recording goes through pscript to a graph" {
    prec -q -z -o perf.data -- "$SAMPLES/split" 3
    pscript perf.data | pcollapse | pflame >out.svg
    grep -q '<title>knead (' out.svg
}
