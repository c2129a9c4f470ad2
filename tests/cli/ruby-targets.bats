#!/usr/bin/env bats
# Ruby's frames with each kind of target, event and output, and under its JITs.

load common
load recording
load stacks
load interpreters
load ruby

@test "-p attaches to a running program" {
    start_ruby "$SCRIPTS/bakery.rb" 1000
    record -p "$PROGRAM" --duration 1.5
    assert_mostly_read
    assert_bakery
}

@test "-o keeps the names" {
    prec -q -o recording -- "$RUBY" "$SCRIPTS/bakery.rb" 20
    pscript recording >samples 2>messages
    fold_samples
    assert_bakery
}

@test "--wall gives sleep, and the wait for the GVL, to the method that waits" {
    play waiting --wall
    pcollapse -q samples >folded
    assert_between "$(weight folded "$(frames nap);Kernel#sleep;")" 200e6 1e10
    assert_between "$(weight folded "$(frames contend stir);.*pthread_cond_(timed)?wait")" 200e6 1e11
}

@test "threads that were asleep before the attach have their frames" {
    start_ruby "$SCRIPTS/scenes.rb" asleep
    wait_until is_asleep "$PROGRAM"
    record --wall -p "$PROGRAM" --duration 0.2
    assert_share folded "$(frames '<main>' asleep take);Thread::Queue#pop;" 20 60
    assert_share folded "$(frames 'block in asleep' doze);Kernel#sleep;" 20 60
}

@test "in a container, where threads have other numbers" {
    needs_namespaces
    record -- unshare --pid --fork --mount-proc "$RUBY" "$SCRIPTS/scenes.rb" threads
    assert_only_under "$(frames first)" "$(frames 'block in threads' first)"
    assert_only_under "$(frames threads stir)" "^[^;]*;$START"
}

# assert_jit OPTION MARK: with that JIT stacks are whole and right, and nothing waits for its names.
assert_jit() {
    [[ $("$RUBY" "$1" -v 2>&1) == *"$2"* ]] || skip "this Ruby has no $1"
    record -- "$RUBY" "$1" "$SCRIPTS/bakery.rb" 20
    assert_mostly_read
    assert_only_under "$(frames stir)" ";$START$NATIVE$(frames '<main>');Integer#times;block "
    assert_share folded 'perf-[0-9]*[.]map' 0 0
    refute_contains "$(<messages)" 'JIT code'
    assert_bakery

    start_ruby "$1" "$SCRIPTS/bakery.rb" 1000
    start_recording -p "$PROGRAM"
    wait_until has_stirred
    stop_recording
    refute_contains "$(<messages)" 'holding samples back'
}

has_stirred() {
    (($(count_lines ' block in stir ' samples) >= 100))
}

@test "YJIT's code has the frames that it was compiled from" {
    # This turns it on. Ruby 3.1 starts by filling all that memory, and by default there is much.
    assert_jit --yjit-exec-mem-size=16 +YJIT
}

@test "ZJIT's code has the frames that it was compiled from" {
    assert_jit --zjit +ZJIT
}
