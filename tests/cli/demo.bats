#!/usr/bin/env bats
# What a newcomer runs first.

load common

@test "the demo profiles its program" {
    needs_sampling
    run -0 "$ROOT/samples/demo" "$BUILD" demo.svg
    refute_contains "$output" forbids
    grep -q '<title>knead (' demo.svg
}

@test "where sampling is forbidden, the demo says so and draws a recording" {
    run -0 "$PROGRAMS/without-perf-events" "$ROOT/samples/demo" "$BUILD" demo.svg
    assert_contains "$output" "forbids sampling"
    grep -q '<title>knead (' demo.svg
}

@test "a missing library is reported by its package name" {
    mkdir include
    echo '#error absent' >include/zstd.h
    run -2 make -s -C "$ROOT" BUILD="$PWD/build" CPPFLAGS="-I$PWD/include"
    assert_contains "$output" $'needs these packages: libzstd-dev\n'
}
