#!/usr/bin/env bats
# Stacks that are larger than the kernel's copy.

load common
load recording
load unprivileged

# at_depth LEVELS [LEAF]: the weight of whole stacks with exactly that many frames of descend.
at_depth() {
    awk -F ';' -v levels="$1" -v leaf="${2:-bottom}" '
        /^#/ || $2 == "[truncated]" { next }
        { n = 0; for (i = 1; i <= NF; i++) n += $i == "descend" }
        n == levels && index($0, ";descend;" leaf) { sum += substr($0, match($0, /[0-9]+$/)) }
        END { print sum + 0 }' folded
}

# assert_whole PERCENT LEVELS [LEAF]: at least that share of the stacks at the bottom, and the rest
# are marked.
assert_whole() {
    local whole marked
    whole=$(at_depth "${@:2}")
    marked=$(weight folded '^[^;]*;\[truncated\].*;bottom')
    assert_equal "$((whole + marked))" "$(weight folded ';bottom')"
    assert_between "$((100 * whole / (whole + marked)))" "$1" 100 || fail "$(<messages)"
}

assert_mostly_whole() {
    assert_whole 50 "$@"
}

@test "half a megabyte of stack is whole" {
    record -- "$SAMPLES/deep" 500
    assert_mostly_whole 500
}

# bats test_tags=alone
@test "it is whole in a recording, and without privilege" {
    prec -q -o deep.data -- "$SAMPLES/deep" 200
    pscript -q deep.data >samples
    fold_samples
    assert_mostly_whole 200
    publish "$SAMPLES/deep"
    needs_user_space_only
    record_unprivileged -- "$PUBLIC/deep" 200
    # With no real-time priority, the share depends on what else the CPUs are doing.
    assert_whole 5 200
}

@test "a stack is read past pages that were never touched" {
    record -- "$PROGRAMS/depths" hollow 3
    assert_mostly_whole 3 hollow
}

@test "a coroutine's stack on the heap is read as far as it goes" {
    record -- "$PROGRAMS/depths" heap 3000
    assert_share folded ';on_heap;descend' 50 100
}

@test "a deep thread that waits is whole" {
    needs_kernel_sampling
    record --off-cpu -- "$PROGRAMS/depths" naps 3000
    assert_mostly_whole 3000
}

@test "so is one that was blocked before the attach" {
    needs_kernel_sampling
    start "$PROGRAMS/depths" block 3000 >ready
    wait_until test -s ready
    wait_until grep -q '^State:.S' "/proc/$!/status"
    record --off-cpu -p $! --duration 0.1
    assert_equal "$(at_depth 3000)" 1
}

@test "a size limits the stack to the copy, and the advice to leave it out works" {
    record --call-graph dwarf,32768 -- "$SAMPLES/deep" 45
    assert_share folded '^deep;\[truncated\](;descend)+;bottom' 95 100
    assert_contains "$(<messages)" "unless --call-graph has a size"
    assert_between "$(total whole)" 0 25
    record --call-graph dwarf -- "$SAMPLES/deep" 45
    assert_mostly_whole 45
}

@test "memory that may not be read is reported, and root reads it" {
    needs_root
    publish "$PROGRAMS/depths"
    needs_user_space_only
    record_unprivileged -- "$PUBLIC/depths" private 3000
    assert_share folded '^depths;\[truncated\];descend' 95 100
    assert_contains "$(<messages)" "this user may not read the rest; run with sudo"
    record -- "$PUBLIC/depths" private 3000
    assert_mostly_whole 3000
}

@test "a stack with more frames than the filters take is cut and marked" {
    record -F 20 -- "$PROGRAMS/depths" spin 120000
    assert_share folded '^depths;\[truncated\];descend' 90 100
    assert_contains "$(<messages)" "more frames than a sample can hold"
    pflame -q folded >graph.svg
}

@test "one that a recording cannot hold is not counted as whole" {
    prec -F 100 -o deep.data -- "$PROGRAMS/depths" spin 9000 >/dev/null 2>messages
    assert_contains "$(<messages)" "more frames than a sample can hold"
    assert_matches "$(tail -n 1 messages)" ', [0-9]\.[0-9]% whole'
}
