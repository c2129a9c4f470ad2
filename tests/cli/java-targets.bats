#!/usr/bin/env bats
# Java's frames with each kind of target, event and output.

load common
load recording
load stacks
load interpreters
load java

# start_java ARGUMENT...: and waits until it says that it is ready. $PROGRAM is its id.
start_java() {
    start "$JAVA" -cp "$CLASSES" "$@" >ready
    PROGRAM=$!
    wait_until grep -q ready ready
}

has_stirred() {
    (($(count_lines Cakes.stir samples) >= 1000))
}

@test "-p attaches to a JVM that was started with no flags" {
    start_java Cakes 100000
    start_recording -p "$PROGRAM"
    wait_until has_stirred
    stop_recording
    assert_bakery
    assert_mostly_whole
}

@test "--tree follows a JVM that starts later" {
    mkfifo go
    # shellcheck disable=SC2016 # it is for the other shell
    start sh -c 'read -r _ <go; "$@"; :' sh "$JAVA" -cp "$CLASSES" Cakes 150 >ready
    start_recording --tree -p $!
    wait_until grep -q '^#' samples
    echo >go
    wait "$RECORDER"
    fold_samples
    assert_share folded "$(frames main bake knead stir)" 30 80
}

@test "in a container" {
    needs_namespaces
    record -- unshare --pid --fork --mount-proc "$JAVA" -XX:-UsePerfData -cp "$CLASSES" Cakes 50
    assert_share folded "$(frames main bake knead stir)" 30 80
}

@test "-o keeps names and lines" {
    prec -q -o recording -- "$JAVA" -cp "$CLASSES" org.example.Scenes lines 500
    pscript --srcline recording 2>messages | pcollapse -q >folded
    assert_share folded "lines [^;]*:org/example/Scenes.java:$(line_of 'the calling line');[^;]*stir " 40 100
    refute_contains "$(<messages)" JIT
}

@test "--wall gives a wait to the method that waits" {
    play waits 0 --wall
    pcollapse -q samples >folded
    assert_between "$(weight folded "$LAUNCHER$(frames main play waits nap 'sleep')")" 290e6 1e10
}

@test "a thread that was asleep before the attach has its frames, compiled or interpreted" {
    start_java "${NO_INLINING[@]}" org.example.Scenes asleep 0
    wait_until is_asleep "$PROGRAM"
    record --wall -p "$PROGRAM" --duration 0.2
    assert_between "$(weight folded "$LAUNCHER$(frames main play asleep nap sleep)")" 1 1e18
    assert_between "$(weight folded "$(frames 'Finalizer[$]FinalizerThread.run').*;JVM_MonitorWait")" 1 1e18
}

@test "a thread that was blocked in a library before the attach has its frames" {
    mkfifo input
    start sh -c 'exec "$@" <>input' sh "$JAVA" -cp "$CLASSES" org.example.Scenes reading 0 >ready
    PROGRAM=$!
    wait_until grep -q ready ready
    wait_until is_asleep "$PROGRAM"
    record --wall -p "$PROGRAM" --duration 0.2
    assert_between "$(weight folded "$LAUNCHER$(frames main play reading);.*$(frames readBytes);")" 1 1e18
}

@test "a JVM that ends at once has its names" {
    record -F 4000 -- "$JAVA" -cp "$CLASSES" Cakes 5
    assert_between "$(weight folded "$LAUNCHER$(frames main bake knead)")" 20 1e9
}
