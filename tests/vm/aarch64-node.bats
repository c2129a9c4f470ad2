#!/usr/bin/env bats
# Debian's node on aarch64.
# shellcheck disable=SC2034 # FLAGS is for bake

load ../cli/common
load ../cli/recording
load ../cli/stacks
load ../cli/interpreters
load ../cli/node

# An emulated CPU is slow, so that starting takes a good part of the run.
assert_bakes() {
    bake 4000
    assert_always "$(frames knead stir)" ";node::Start;.*$(frames repeat work bake knead stir)" 100
    assert_always "$(frames proof stir)" ";node::Start;.*$(frames repeat work bake proof stir)" 50
    assert_share folded "$UNKNOWN|;\[truncated\]" 0 5
}

@test "optimised functions have their inlined calls" {
    assert_bakes
}

@test "interpreted functions are named" {
    FLAGS=("${INTERPRETED[@]}")
    assert_bakes
}

@test "and so are those of the baseline compiler" {
    FLAGS=("${BASELINE[@]}")
    assert_bakes
}
