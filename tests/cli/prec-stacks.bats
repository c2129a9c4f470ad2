#!/usr/bin/env bats
# The stacks that prec finds in optimised programs with no frame pointers.

load common

@test "known shares come out within 4 points" {
    needs_sampling
    prec -- "$SAMPLES/split" | pcollapse >folded
    assert_share folded '^split;_start;.*;main;bake;knead' 56 64
    assert_share folded '^split;_start;.*;main;bake;proof' 26 34
    assert_share folded '^split;_start;.*;main;cool' 6 14
}
