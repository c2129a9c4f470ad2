#!/usr/bin/env bats
# prec --off-cpu and --wall.

load common
load recording
load stacks

setup() {
    common_setup
    needs_kernel_sampling
}

# record_waits ARGUMENT...: as record, but `folded` is in nanoseconds.
record_waits() {
    record "$@"
    pcollapse -q samples >folded
}

# assert_ms REGEX LOW HIGH
assert_ms() {
    assert_between "$(($(weight folded "$1") / 1000000))" "$2" "$3" ||
        fail "as the milliseconds of $1 in:" "$(cut -c 1-400 folded)"
}

start_waiter() {
    start "$@" >said
    WAITER=$!
    wait_until grep -q ready said
    wait_until is_asleep "$WAITER"
}

@test "--off-cpu weighs each wait by its length, and leaves running out" {
    record_waits --off-cpu -- "$SAMPLES/sleepy"
    assert_ms "^sleepy;$START;main;nap;.*schedule" 995 2000
    assert_ms "^sleepy;$START;main;wait_reply;.*schedule" 398 1000
    assert_ms ';compute' 0 50
    assert_contains "$(grep -m 1 -v '^#' samples)" off-cpu
}

@test "--wall adds up to the time that passed, in one unit" {
    local began=${EPOCHREALTIME/./}
    record_waits --wall -- "$SAMPLES/sleepy"
    assert_ms . 1900 $(((${EPOCHREALTIME/./} - began) / 950))
    assert_ms ';main;compute' 540 100000
    assert_ms ';main;nap' 995 100000
    assert_contains "$(head -n 1 folded)" wall-clock
    assert_matches "$(pflame folded)" '<title>nap \([0-9.,]+ m?s,'
}

# bats test_tags=alone
@test "time spent waiting for a CPU is in --wall, and not in --off-cpu" {
    start taskset -c 0 sh -c 'while :; do :; done'
    record_waits --wall -- taskset -c 0 nice -n 3 "$PROGRAMS/frames" growing
    assert_ms ';bottom' 140 100000
    record_waits --off-cpu -- sh -c "sleep 0.01; taskset -c 0 nice -n 3 '$PROGRAMS/frames' growing"
    assert_ms ';bottom' 0 10
}

@test "a wait that is still in progress at the end counts" {
    record_waits --off-cpu --duration 1 -- "$PROGRAMS/waiter"
    assert_path await_order "$START;main;serve;await_order"
    assert_ms ';await_order;.*schedule' 500 2000
    assert_ms ';miller;await_flour;.*schedule' 500 2000
}

@test "threads that were blocked before the attach count for all of it, with whole stacks" {
    needs_x86_64
    for flags in -fomit-frame-pointer -fno-omit-frame-pointer -O0; do
        build waiter "$ROOT/tests/programs/waiter.c" $flags
        start_waiter ./waiter
        record_waits --wall -p "$WAITER" --duration 0.2
        assert_ms ';await_order' 150 1500
        assert_path await_flour "$THREAD;miller;await_flour"
        if [[ $flags == -fomit-frame-pointer ]]; then
            # Here serve's frame pointer is still in its register, and alloca hides its value.
            assert_path await_order '\[truncated\];serve;await_order'
            assert_contains "$(<messages)" "blocked before the attach"
        else
            assert_path await_order "$START;main;serve;await_order"
        fi
    done
}

@test "a blocked Go program has its callers too" {
    needs_x86_64
    needs_command go
    go build -o bakery "$RUNTIMES/bakery.go"
    mkfifo silence
    start sh -c 'exec ./bakery idle <>silence'
    wait_until grep -qs '^0 0x0 ' "/proc/$!"/task/$!/syscall
    record_waits --off-cpu -p $! --duration 0.2
    assert_path 'syscall\.read' 'runtime\.goexit[^;]*;runtime\.main;main\.main;.*syscall\.read'
}

@test "-t and -D narrow it to one thread, and to the time after the delay" {
    start_waiter "$PROGRAMS/waiter"
    record_waits --off-cpu -t "$WAITER" -D 1000 --duration 0.2
    assert_ms ';await_order' 1 990
    assert_ms ';await_flour' 0 0
}

@test "waits keep their weights in a recording" {
    prec -q --off-cpu --duration 0.6 -o recording -- "$PROGRAMS/waiter" >/dev/null
    pscript recording 2>messages | pcollapse >folded
    assert_path await_order "$START;main;serve;await_order"
    assert_ms ';await_order' 200 1500
    assert_contains "$(head -n 1 folded)" off-cpu
}
