#!/usr/bin/env bats
# node's frames with each kind of target, event and output.

load common
load recording
load stacks
load interpreters
load node

# start_node ARGUMENT...: and waits until it says that it is ready. $PROGRAM is its id.
start_node() {
    start "$NODE" "$@" >ready
    PROGRAM=$!
    wait_until grep -q ready ready
}

has_stirred() {
    (($(count_lines ' stir (' samples) >= 1000))
}

@test "-p attaches to a running program" {
    start_node "$SCRIPTS/bakery.js" 100000
    start_recording -p "$PROGRAM"
    wait_until has_stirred
    stop_recording
    assert_shares_of_bakery
}

@test "--tree follows a program that starts later" {
    mkfifo go
    # shellcheck disable=SC2016 # it is for the other shell
    start sh -c 'read -r _ <go; "$@"; :' sh "$NODE" "$SCRIPTS/bakery.js" 500 >ready
    start_recording --tree -p $!
    wait_until grep -q '^#' samples
    echo >go
    wait "$RECORDER"
    fold_samples
    assert_share folded "$(frames work bake knead stir)" 20 70
}

@test "-o keeps names and lines" {
    prec -q -o recording -- "$NODE" "$SCRIPTS/bakery.js" 300
    pscript --srcline recording 2>messages | pcollapse -q --count >folded
    assert_always ';knead .*;stir ' ";knead [^;]*:$SCRIPTS/bakery.js:$(line_of '// kneads' bakery.js);stir " 50
    refute_contains "$(<messages)" JIT
}

@test "worker threads have their own frames" {
    play workers
    assert_always "$(frames stir)" ";node::worker::Worker::Run.*$(frames helps stir)" 100
}

@test "--wall gives a wait to the function that waits" {
    play waits --wall
    pcollapse -q samples >folded
    assert_between "$(weight folded "$(frames waits nap);")" 290e6 1e10
}

@test "a program that was asleep before the attach has its frames" {
    start_node "$SCRIPTS/scenes.js" asleep
    wait_until is_asleep "$PROGRAM"
    record --wall -p "$PROGRAM" --duration 0.2
    assert_between "$(weight folded ";<module> [^;]*$(frames asleep nap);")" 1 1e18
}

@test "in a container" {
    needs_namespaces
    record -- unshare --pid --fork --mount-proc "$NODE" "$SCRIPTS/bakery.js" 300
    assert_always "$(frames knead stir)" "$(frames work bake knead stir)" 50
}

@test "programs that exit at once have their names" {
    # shellcheck disable=SC2016 # for the shell that is run
    record -- sh -c 'for i in 1 2 3 4 5; do "$0" "$1" 30; done' "$NODE" "$SCRIPTS/bakery.js"
    assert_always "$(frames knead stir)" "$(frames work bake knead stir)" 20
}

@test "a program that writes a perf map has the names in that" {
    record -- "$NODE" --perf-basic-prof "$SCRIPTS/bakery.js" 300
    assert_between "$(weight folded ';(JS|LazyCompile):[^;]*(stir|knead) ')" 50 1e18
    assert_share folded "$(frames stir)" 0 0
}
