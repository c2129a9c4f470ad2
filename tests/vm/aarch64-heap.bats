#!/usr/bin/env bats
# --heap and --leaks on aarch64, where the library takes other registers.

load ../cli/common
load ../cli/recording
load ../cli/heap

@test "each function of the malloc family has its caller, and its frees are seen" {
    record --leaks "${EVERY[@]}" -- "$ALLOCATIONS" family
    assert_family_leaks
    assert_bytes '^allocations;_start;.*;main;family;kept_malloc;[^;]*malloc$' 20000
    assert_share folded truncated 0 0
}

@test "deep stacks and those of coroutines are read" {
    record --heap "${EVERY[@]}" -- "$ALLOCATIONS" deep
    assert_bytes '^allocations;_start;.*;kept_malloc;' 1000
    record --heap "${EVERY[@]}" -- "$ALLOCATIONS" other-stacks
    assert_bytes ';coroutine;(descend;)+kept_malloc;' 2000
}
