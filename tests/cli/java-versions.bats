#!/usr/bin/env bats
# Java's frames under the options that change a JVM's code, and in a JVM that is not known.
# shellcheck disable=SC2034 # play reads OPTIONS

load common
load recording
load stacks
load interpreters
load java

CALLS=('Whisk.use;whisk' 'Spoon.use;spoon;blade' 'Knife.use;knife;edge')

# assert_calls_with OPTION...
assert_calls_with() {
    OPTIONS=("${NO_INLINING[@]}" "$@")
    play calls 500 -F 4000
    assert_calls calls "${CALLS[@]}"
    assert_mostly_whole
}

@test "with the interpreter alone, and no archive of classes" {
    assert_calls_with -Xint -Xshare:off
}

@test "with the quick compiler alone, and pointers of full size" {
    assert_calls_with -XX:TieredStopAtLevel=1 -XX:-UseCompressedOops
}

@test "with frame pointers, and a code cache in one piece" {
    assert_calls_with -XX:+PreserveFramePointer -XX:-TieredCompilation
}

@test "each collector and the compilers are in the same graph as the program" {
    local collector
    for collector in G1:G1ParScanThreadState Parallel:PSPromotionManager Serial:DefNewGeneration 'Z:[XZ]Mark'; do
        OPTIONS=(-XX:+UnlockExperimentalVMOptions "-XX:+Use${collector%:*}GC" -Xmx128m)
        play litter 300
        assert_between "$(weight folded "$LAUNCHER$(frames main play litter)")" 200 1e9
        assert_between "$(weight folded ";thread_native_entry;.*;${collector#*:}::")" 3 1e9
        assert_between "$(weight folded ';CompileBroker::compiler_thread_loop;')" 3 1e9
        assert_mostly_whole
    done
}

@test "a JVM that writes a perf map keeps those names, and needs no frame pointers" {
    (($(java_release) >= 17)) || skip "this Java writes no map"
    record -- "$JAVA" -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit -cp "$CLASSES" Cakes 50
    rm -f "/tmp/perf-$(awk '$1 == "java" { print $2 + 0; exit }' samples).map"
    assert_share folded "$LAUNCHER;.*Cakes[^;]*(knead|stir)" 20 100
    refute_contains "$(<folded)" Cakes.java
}

@test "a JVM of an unknown version gets a notice, and no names" {
    mkdir other
    sed "s/ JRE ($(java_release)/ JRE (99/" "$JDK/lib/server/libjvm.so" >libjvm.so
    cp -rs "$JDK"/{lib,conf} other
    mkdir other/bin
    cp "$JDK/bin/java" other/bin
    mv libjvm.so other/lib/server
    record -- other/bin/java -cp "$CLASSES" Cakes 20
    assert_contains "$(<messages)" 'this HotSpot 99 is none of the versions 11, 17, 21 and 25'
    assert_share folded ';\[perf-[0-9]*.map\]' 30 100
    refute_contains "$(<folded)" Cakes.java
}
