#!/usr/bin/env bats
# Java's frames: interpreted, compiled, inlined, and all the stubs between them.
# shellcheck disable=SC2034 # play reads OPTIONS

load common
load recording
load stacks
load interpreters
load java

CALLS=('Whisk.use;whisk' 'Spoon.use;spoon;blade' 'Knife.use;knife;edge')

@test "with no flags, time goes to the method that spends it, although that is inlined" {
    record -- "$JAVA" -cp "$CLASSES" Cakes 100
    assert_bakery
    assert_share folded "$LAUNCHER;Cakes.main [(]Cakes.java[)];Cakes[$]Oven.bake [(]Cakes.java[)];" 50 95
    assert_mostly_whole
    refute_contains "$(<messages)" JIT
}

@test "a loop that comes first in its compiled method is given to the method inlined there" {
    record -- "$JAVA" "${COMPILE_AT_ONCE[@]}" -XX:-TieredCompilation -XX:-UseOnStackReplacement \
        -XX:CompileThreshold=2 -XX:+UseG1GC '-XX:CompileCommand=dontinline,Cakes*::'{knead,proof,cool} \
        -cp "$CLASSES" Cakes 60
    grep -E "$(frames knead)" folded >kneading
    assert_share kneading "$(frames knead stir)" 90 100
}

@test "a compiled method has its caller from its first instruction to its last" {
    OPTIONS=("${NO_INLINING[@]}")
    play calls 700
    assert_calls calls "${CALLS[@]}"
    assert_share folded "$(frames calls);dispatch_stub" 1 70
    assert_mostly_whole
}

@test "interpreted and compiled methods call each other, and the adapters are left out" {
    OPTIONS=("${NO_INLINING[@]}" '-XX:CompileCommand=exclude,*::'{spoon,edge,whisk})
    play calls 1000 -F 4000
    assert_calls calls "${CALLS[@]}"
    refute_contains "$(<folded)" 'I2C/C2I'
    assert_mostly_whole
}

@test "an exception passes through frames of both kinds" {
    OPTIONS=("${NO_INLINING[@]}" '-XX:CompileCommand=exclude,*::roast')
    play throwing 700 -F 4000
    assert_calls throwing 'grill;roast;burn'
    assert_mostly_whole
}

@test "a stub that does a method's work is named, and is under no neighbour of that method" {
    OPTIONS=("${NO_INLINING[@]}")
    play intrinsics 1500
    assert_only_in ';[a-z_]*_arraycopy' "$(frames intrinsics copy)" "$(frames copy);[a-z_]*_arraycopy"
    assert_equal "$(weight folded "$(frames trustedStripLeadingZeroInts);multiplyToLen")" 0
    assert_only_in ';updateBytesCRC32' "$(frames intrinsics)" "$(frames check)(;java.util.zip.[^;]*)*;updateBytesCRC32"
    assert_mostly_whole
}

@test "lambdas, proxies and method handles have names without an address or a counter" {
    play indirect 500
    local lambda=';org.example.Scenes[$][$]Lambda[.]'
    assert_only_in "$(frames viaLambda)" . "$(frames indirect)${lambda}applyAsInt;org.example.Scenes.lambda[$]indirect[$]1 "
    assert_only_in "$(frames viaProxy)" . "$(frames indirect);org.example.[$]Proxy.use${lambda}invoke;"
    assert_only_in "$(frames viaHandle)" . "$(frames indirect);java.lang.invoke.LambdaForm[$]MH.invoke"
    assert_only_in "$(frames viaReflection)" . "$(frames indirect);java.lang.reflect.Method.invoke "
    assert_equal "$(weight folded '[+/.]0x[0-9a-f]{8}|(Lambda[$]|Proxy|Accessor)[0-9]+[.][a-z]')" 0
}

@test "a library is under the native method that calls it" {
    play squeeze 400
    assert_only_in ';Java_java_util_zip_Deflater_deflateBytesBytes' . \
        "$LAUNCHER$(frames main play squeeze)($(frames deflate))+$(frames deflateBytesBytes);Java_"
}

@test "a frame that is deoptimised while it waits keeps what was inlined in it" {
    OPTIONS=("${COMPILE_AT_ONCE[@]}" '-XX:CompileCommand=dontinline,*::'{serve,linger})
    play deoptimised 0
    assert_only_in "$(frames stir)" . "$(frames main play deoptimised serve plate linger stir)"
}

@test "a class that is loaded and compiled where another was has its own names" {
    local option
    for option in -XX:+UsePerfData -XX:-UsePerfData; do
        OPTIONS=("${NO_INLINING[@]}" -XX:+UseSerialGC -Xmx16m "$option"
            -XX:Tier3BackEdgeThreshold=500 -XX:Tier0BackedgeNotifyFreqLog=7)
        play reload 2000
        assert_never_swapped
    done
}

assert_never_swapped() {
    grep -E "$(frames run '(red|tan)')" folded >running
    assert_share running "Red.run [^;]*$(frames red)" 25 75
    assert_share running "Tan.run [^;]*$(frames tan)" 25 75
    assert_equal "$(weight running "Red.run [^;]*$(frames tan)|Tan.run [^;]*$(frames red)")" 0
}

@test "a virtual thread has its own frames, and one unknown frame for those on the heap" {
    (($(java_release) >= 21)) || skip "this Java has no virtual threads"
    compile_java "$SOURCES/Virtual.java"
    record -F 2000 -- "$JAVA" -cp "$CLASSES" Virtual
    local carrier
    carrier=";JavaCalls::call_helper;.*$(frames runContinuation run)"
    assert_only_in "$(frames steady)" . "$carrier$(frames enterSpecial enter);.*$(frames steady)"
    assert_only_in "$(frames restless stir)" . \
        "$carrier(;\[unknown\]|$(frames enterSpecial enter);.*)($(frames descend))*$(frames restless)"
    assert_between "$(weight folded "$carrier;\[unknown\].*$(frames restless stir)")" 100 1e9
}

@test "--srcline gives the lines of interpreted and compiled methods" {
    local path=org/example/Scenes.java option
    for option in -Xint -XX:+DebugNonSafepoints; do
        OPTIONS=(-XX:+UnlockDiagnosticVMOptions "$option")
        play lines 400 --srcline
        grep -E ';org.example.Scenes.stir ' folded >stirring
        assert_share stirring "lines [^;]*:$path:$(line_of 'the calling line');[^;]*stir " 95 100
        assert_share stirring "stir [^;]*:$path:$(line_of 'the hot line')(;|\$)" 50 100
    done
}
