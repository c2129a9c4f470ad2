#!/usr/bin/env bats
# An inlined C++ function has the name that it would have if it were called.

load common
load recording
load stacks

export COMPILER=g++

# callers PROGRAM [PREC_OPTION]...: the distinct paths from main to work, which all functions call.
callers() {
    record_user "${@:2}" -- "./$1"
    # clang numbers its $_1 and $_2 in the order of code generation, which the flags change.
    sed -n 's/.*;main;\(.*\);work[;( ].*/\1/p' folded | sed 's/ \[clone [^]]*\]//g' | sort -u |
        sed 's/\([$]_\)[0-9]*/\1N/g' | sort
}

# build_both FLAG...: as the programs `called` and `inlined`.
build_both() {
    build called "$STACKS/scopes.cc" -O0 -DHOW=noinline
    build inlined "$STACKS/scopes.cc" "$@"
    assert_equal "$(nm inlined | count_lines Oven)" 0
}

# assert_same_callers [PREC_OPTION]...: with the symbols of `called` as the measure.
assert_same_callers() {
    callers called --no-inline "$@" >expected
    callers inlined "$@" >actual
    assert_equal "$(wc -l <expected)" 19
    diff expected actual
}

@test "namespaces, classes, templates and lambdas are named as in their symbols" {
    build_both
    assert_same_callers
    grep -qxF 'bakery::(anonymous namespace)::Mixer::run' actual
    grep -qxF 'main::{lambda()#2}::operator()' actual
    assert_same_callers --signatures
}

@test "so they are in DWARF 4, with LTO, and with split DWARF" {
    local flag
    build called "$STACKS/scopes.cc" -O0 -DHOW=noinline
    for flag in -gdwarf-4 -flto -gsplit-dwarf; do
        build inlined "$STACKS/scopes.cc" $flag
        assert_same_callers
    done
}

@test "with type units, split or not" {
    build_both -fdebug-types-section
    assert_same_callers
    assert_same_callers --signatures
    build inlined "$STACKS/scopes.cc" -fdebug-types-section -gsplit-dwarf
    assert_same_callers
}

@test "after dwz has moved the declarations to another file" {
    needs_command dwz
    build_both
    cp inlined twin
    dwz -m shared -M shared inlined twin
    assert_same_callers
}

@test "and from clang" {
    needs_command clang++
    COMPILER=clang++ build_both
    assert_same_callers
}

@test "a function whose symbol was discarded has its scope too" {
    build called "$STACKS/scopes.cc" -O0 -DHOW=noinline
    callers called >expected
    build called "$STACKS/scopes.cc" -O0 -DHOW=noinline -Wl,--discard-all
    assert_equal "$(nm called | count_lines Oven)" 0
    callers called | diff expected -
}

@test "debug info that has no scopes gives plain names, and no made-up signature" {
    build inlined "$STACKS/scopes.cc" -g1
    callers inlined --signatures >actual
    grep -qx weigh actual
}
