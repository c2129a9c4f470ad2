#!/usr/bin/env bats
# Frames whose size depends on the length of SVE's vectors. Only a hardware event can sample that.

load ../cli/common
load ../cli/recording

VECTORS=$BUILD/tests/vm/vectors

assert_whole() {
    assert_share folded '^[^;]*;_start;.*;main;outer;middle;leaf(;|$)' 70 100
    assert_share folded 'truncated.*;leaf(;|$)' 0 0
    assert_none_skipped
}

assert_none_skipped() {
    assert_share folded ';(main|outer);leaf(;|$)|;main;middle(;|$)' 0 0
}

@test "with a hardware event the length is sampled, and no frame pointer is needed" {
    for length in 16 64; do
        record -e cycles -- "$VECTORS.no-fp" $length
        refute_contains "$(<messages)" cpu-clock
        assert_whole
    done
}

@test "so it is in a recording of perf's" {
    perf record -q -N -F 499 -e cycles:u --call-graph dwarf -- "$VECTORS.no-fp" 32
    pscript perf.data >samples
    fold_samples
    assert_whole
}

@test "with the clock, the caller's frame record shows the length" {
    for length in 16 64 256; do
        record -- "$VECTORS.gcc" $length
        assert_whole
    done
    record -- "$VECTORS.clang" 32
    assert_whole
}

@test "with neither, the stack is truncated and not guessed" {
    record -- "$VECTORS.no-fp" 32
    assert_share folded '^[^;]*;\[truncated\];middle;leaf(;|$)' 70 100
    assert_none_skipped
}

@test "--call-graph fp does not skip the caller of such a leaf" {
    record --call-graph fp -- "$VECTORS.gcc" 32
    assert_share folded ';main;outer;middle;leaf(;|$)' 70 100
    assert_none_skipped
}
