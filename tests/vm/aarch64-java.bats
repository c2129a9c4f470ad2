#!/usr/bin/env bats
# Debian's Java on aarch64. The guest has no compiler, so the classes are made beforehand.
# shellcheck disable=SC2034 # OPTIONS is for play

load ../cli/common
load ../cli/recording
load ../cli/stacks
load ../cli/interpreters
load ../cli/java

setup() {
    common_setup
    JAVA=/usr/lib/jvm/default-java/bin/java
    CLASSES=$BUILD/tests/vm/classes
    CALLS=('Whisk.use;whisk' 'Spoon.use;spoon;blade' 'Knife.use;knife;edge')
}

@test "inlined methods have their own frames" {
    record -- "$JAVA" -cp "$CLASSES" Cakes 30
    assert_share folded "$LAUNCHER$(frames main bake knead stir)" 20 70
    assert_mostly_whole
}

@test "a compiled method has its caller from its first instruction to its last" {
    OPTIONS=("${NO_INLINING[@]}")
    play calls 3000
    assert_calls calls "${CALLS[@]}"
    assert_mostly_whole
}

@test "interpreted and compiled methods call each other" {
    OPTIONS=("${NO_INLINING[@]}" '-XX:CompileCommand=exclude,*::'{spoon,edge,whisk})
    play calls 3000
    assert_calls calls "${CALLS[@]}"
    assert_mostly_whole
}

# Some of these stacks are truncated, as pflame(7) says.
@test "an exception that passes through frames of both kinds makes up no caller" {
    OPTIONS=("${NO_INLINING[@]}" '-XX:CompileCommand=exclude,*::roast')
    play throwing 3000
    assert_calls throwing 'grill;roast;burn'
}
