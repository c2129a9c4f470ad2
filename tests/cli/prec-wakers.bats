#!/usr/bin/env bats
# prec --wakers.

# It looks at the wakings of the whole machine.
# bats file_tags=alone

load common
load recording
load stacks
load tracing
load unprivileged

setup() {
    common_setup
    needs_tracing
}

fold_unmarked() {
    pcollapse -q samples | sed 's/_\[w\]//g' >folded
}

assert_wakers_of_contend() {
    grep -E '^sufferer;.*;victim;' folded >victim
    assert_share victim ';--;try_to_wake_up;.*;hog;contend;main;.*;_start;switches$' 95 100
    grep ';hog;usleep;' folded >napper
    assert_share napper ';--;.*;hrtimer_wakeup;.*;\[interrupt\]$' 80 100
    refute_contains "$(sed 's/.*;--;//' napper)" idle
    grep -E ';contend;[^;]*wait4' folded >parent
    assert_share parent ';--;.*;do_exit;.*;child$' 95 100
}

@test "a lock's victim points at its holder, a sleep at its timer, and a parent at its child" {
    record --off-cpu --wakers -- "$PROGRAMS/switches" contend 3
    fold_unmarked
    assert_wakers_of_contend
    assert_between "$(weight victim)" 100e6 1e10
    assert_equal "$(count_lines '^# event' samples)" 1
}

@test "a recording has the wakers, and perf reads it" {
    prec -q --off-cpu --wakers -z -o recording -- "$PROGRAMS/switches" contend 3
    pscript -q recording >samples
    fold_unmarked
    assert_wakers_of_contend
    refute_contains "$(<samples)" sched_waking
    needs_perf
    assert_matches "$(perf script -i recording)" 'sched:sched_waking: comm=sufferer'
}

@test "with --wall, only the waits have wakers" {
    record --wall --wakers -- "$SAMPLES/sleepy"
    fold_unmarked
    assert_between "$(weight folded ';nap;.*;--;')" 800e6 1e10
    assert_between "$(weight folded ';compute;')" 540e6 1e10
    assert_equal "$(weight folded ';compute;.*;--;')" 0
}

@test "in a pid namespace, where tracepoints have other ids" {
    needs_namespaces
    unshare --mount --pid --fork --mount-proc \
        prec -q --off-cpu --wakers -- "$PROGRAMS/switches" contend 3 >samples
    fold_unmarked
    grep -E '^sufferer;.*;victim;' folded >victim
    assert_share victim ';--;.*;hog;contend;' 95 100
}

@test "a waker outside the target has its name and its kernel frames, also in a recording" {
    mkfifo pipe silence
    cp "$(type -P bash)" outsider
    start ./outsider -c 'exec >pipe; sleep 0.3; echo; read -r <>silence'
    prec -q --off-cpu --wakers -o recording -- head -n 1 pipe >/dev/null
    pscript -q recording >samples
    fold_unmarked
    assert_between "$(weight folded '^head;.*;--;try_to_wake_up;.*write;.*(SYSCALL|el0)[^;]*;outsider$')" 1e6 1e10
}

@test "-t sees a waker in another thread of the process" {
    start "$PROGRAMS/switches" pool 1 1000
    wait_until has_thread $! worker
    local tid
    tid=$(grep -l worker "/proc/$!"/task/*/comm | cut -d / -f 5)
    record --off-cpu --wakers -t "$tid" --duration 0.5
    fold_unmarked
    assert_share folded '^worker;' 100 100
    assert_between "$(weight folded ';--;.*;pool;main;')" 200e6 1e10
}

@test "wakers that did not fit are counted, and larger rings with a smaller copy bring them" {
    record --off-cpu --wakers -m 64K -- "$PROGRAMS/switches" pool 100 3
    assert_matches "$(<messages)" 'of the time waited has no waker.*larger -m.*dwarf,SIZE'
    record --off-cpu --wakers -m 16M --call-graph dwarf,8192 -- "$PROGRAMS/switches" pool 100 3
    refute_contains "$(<messages)" "no waker"
}

@test "it needs waits, stacks and privilege" {
    run -2 prec --wakers -- true
    assert_contains "$output" "needs --off-cpu or --wall"
    run -2 prec --off-cpu --wakers --call-graph none -- true
    assert_contains "$output" "joins two stacks"
    publish
    needs_user_space_only
    run -1 unprivileged "$PUBLIC/prec" --off-cpu --wakers -- echo the command ran
    assert_contains "$output" sudo
    refute_contains "$output" "the command ran"
}
