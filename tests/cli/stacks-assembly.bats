#!/usr/bin/env bats
# Hand-written assembly, as in ciphers and codecs, that keeps its frame's base in odd places.

load common
load recording
load stacks

record_frame_bases() {
    needs_x86_64
    build frame_bases "$STACKS/frame_bases.c" "$STACKS/frame_bases.s"
    record_user -- ./frame_bases
}

@test "a frame's base may be in a scratch register that its callees leave alone" {
    record_frame_bases
    assert_path leaves_r11 "$START;main;repeat;base_in_r11;passes_on;leaves_r11"
}

@test "where a callee has changed that register, no caller is made up" {
    record_frame_bases
    assert_path borrows_r11 "(\[truncated\]|$START;main;repeat);base_in_r11;borrows_r11"
    assert_share folded '\[truncated\];base_in_r11;borrows_r11' 1 100
}

@test "a frame's base may be below the stack pointer, where the copy does not reach" {
    record_frame_bases
    assert_path base_in_red_zone "$START;main;repeat;base_in_red_zone"
}
