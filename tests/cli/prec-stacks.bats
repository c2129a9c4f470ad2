#!/usr/bin/env bats
# The stacks that prec finds in optimised programs with no frame pointers.

load common
load recording

@test "known shares come out within 4 points" {
    record -- "$SAMPLES/split"
    assert_share_or_retry folded '^split;_start;.*;main;bake;knead' 56 64
    assert_share_or_retry folded '^split;_start;.*;main;bake;proof' 26 34
    assert_share_or_retry folded '^split;_start;.*;main;cool' 6 14
}

@test "99% of the stacks of a C++ program reach their root" {
    record -- "$SAMPLES/mix" 1000
    assert_share folded '^mix;(_start|(__GI)?_*clone3?|thread_start|\[libc[^;]*);' 99 100
    assert_share_or_retry folded ';main;.*::work' 35 65
}

@test "24 KiB of stack comes out whole" {
    record -- "$SAMPLES/deep" 24
    assert_share folded "^deep;_start;.*;main$(printf ';descend%.0s' {1..24});bottom" 95 100
}

@test "--call-graph dwarf,SIZE sets how deep a whole stack can be" {
    record --call-graph dwarf,65528 -- "$SAMPLES/deep" 45
    assert_share folded '^deep;_start;.*;bottom' 95 100
    record --call-graph dwarf,4096 -- "$SAMPLES/deep" 8
    assert_share folded '^deep;\[truncated\];descend' 95 100
}

@test "-g asks for the default unwinder" {
    record -g -- "$SAMPLES/split" 2
    assert_share_or_retry folded '^split;_start;.*;main;bake;knead' 50 70
}

@test "--call-graph fp follows frame pointers past the size of any copy" {
    compile_with_frame_pointers deep
    record --call-graph fp -- ./deep 100
    assert_share folded ";main$(printf ';descend%.0s' {1..100});bottom" 90 100
}

@test "--call-graph fp marks the stacks of code with no frame pointers truncated" {
    record --call-graph fp -- "$SAMPLES/split" 2
    assert_share folded '^split;\[truncated\];' 90 100
}

@test "--call-graph none gives the sampled function alone" {
    record --call-graph none -- "$SAMPLES/split" 2
    assert_share_or_retry folded '^split;knead$' 50 70
    assert_equal "$(count_lines $'^\t' samples)" 0
}

@test "--call-graph refuses unknown methods and sizes that the kernel would" {
    for method in guess fp,4096 dwarf,0 dwarf,70000 dwarf,big; do
        run -2 prec --call-graph "$method" -- true
        assert_contains "$output" --call-graph
    done
}

@test "the walk passes through a signal handler's frame" {
    record -- "$PROGRAMS/places" signal
    assert_share folded '^places;_start;.*;main;send_signal;.*;on_signal' 90 100
}

@test "the walk passes through libc and back" {
    record -- "$PROGRAMS/places" callback
    assert_share folded '^places;_start;.*;main;sort_numbers;.*;compare' 90 100
}

@test "the kernel's chain sits on top of the user's" {
    needs_kernel_sampling
    record -- "$PROGRAMS/places" kernel
    pcollapse --kernel samples >folded
    assert_share folded '^places;_start;.*;main;read_zeros;.*;read_zero_\[k\]' 70 100
    assert_share folded '_\[k\];[^;]*[^]](;|$)' 0 0
}

@test "stacks are whole however the program was linked" {
    for flags in -static -no-pie -O0 "-fno-asynchronous-unwind-tables -g"; do
        # shellcheck disable=SC2086 # several flags
        compile split split $flags
        record -- ./split 1
        assert_share_or_retry folded '^split;_start;.*;main;bake;knead' 50 70
    done
}

@test "stacks are whole with clang and lld" {
    needs_command clang ld.lld
    COMPILER=clang compile split split -g -fuse-ld=lld
    record -- ./split 2
    assert_share_or_retry folded '^split;_start;.*;main;bake;knead;spin' 50 70
}

@test "code with no unwind tables is truncated, not given false callers" {
    # It never returns and has no symbol, so its instructions do not say where its frame is.
    echo 'int main(void) { for (volatile char turns[500];;) turns[0]++; }' >endless.c
    cc -O2 -s -fomit-frame-pointer -fno-asynchronous-unwind-tables -fno-unwind-tables endless.c -o endless
    record --duration 0.3 -- ./endless
    assert_share folded '^endless;\[truncated\];\[endless\]' 90 100
    assert_contains "$(<messages)" -fasynchronous-unwind-tables
}
