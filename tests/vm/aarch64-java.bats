#!/usr/bin/env bats
# Debian's Java on aarch64. The guest has no compiler, so the classes are made beforehand.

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
    OPTIONS=("${NO_INLINING[@]}")
}

@test "inlined methods have their own frames" {
    record -- "$JAVA" -cp "$CLASSES" Cakes 30
    assert_share folded "$LAUNCHER$(frames main bake knead stir)" 20 70
    assert_mostly_whole
}

@test "a compiled method has its caller from its first instruction to its last" {
    play calls 3000
    assert_calls calls "${CALLS[@]}"
    assert_mostly_whole
}

@test "interpreted and compiled methods call each other" {
    OPTIONS+=('-XX:CompileCommand=exclude,*::'{spoon,edge,whisk})
    play calls 3000
    assert_calls calls "${CALLS[@]}"
    assert_mostly_whole
}

@test "an exception passes through frames of both kinds" {
    OPTIONS+=('-XX:CompileCommand=exclude,*::roast')
    play throwing 3000
    assert_calls throwing 'grill;roast;burn'
    assert_mostly_whole
}
