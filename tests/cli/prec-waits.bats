#!/usr/bin/env bats
# The sums of --wall and --off-cpu: with frequent switches, many threads, and no privilege.

# How often threads switch, and for how long they wait, depends on what else runs.
# bats file_tags=alone

load common
load recording
load stacks
load unprivileged

setup() {
    common_setup
    needs_sampling
    publish "$PROGRAMS/switches" "$SAMPLES/sleepy"
}

# play SCENE_WORDS OPTION...: `folded` is in nanoseconds. ${AS[@]} is what runs prec.
play() {
    # shellcheck disable=SC2086 # the scene is words
    "${AS[@]}" "$PUBLIC/prec" "${@:2}" -- "$PUBLIC/switches" $1 >samples 2>messages ||
        fail "prec failed:" "$(<messages)"
    pcollapse -q samples >folded
}

needs_real_cpu() {
    [[ ! ${EMULATED:-} ]] || skip "one emulated CPU is too slow for this load"
}

without_privilege() {
    needs_user_space_only
    AS=("${UNPRIVILEGED[@]}")
}

# timed NAME: the nanoseconds that the program said.
timed() {
    echo $((1000 * $(sed -n "s/^$1 //p" messages)))
}

duration() {
    awk '/^# duration :/ { printf "%.0f\n", ($4 + 0.001) * 1e9 }' samples
}

# Each thread has at least the life that it timed, and at most the length of the recording.
assert_lives_add_up() {
    local name tid
    pcollapse -q --tid samples >by-thread
    for name in client server; do
        tid=$(sed -n "s|^$name-[0-9]*\(/[0-9]*;\).*|\1|p" by-thread | sort -u)
        assert_between "$(weight by-thread "^[^;]*$tid")" "$(timed $name)" "$(duration)"
    done
}

# assert_client_share FUNCTION POINTS: as the client timed it, to within that.
assert_client_share() {
    local expected=$((100 * $(timed "$1") / $(timed client)))
    grep '^client;' folded >client
    assert_share_or_retry client ";$1" $((expected > $2 ? expected - $2 : 1)) $((expected + $2))
}

assert_in_time_order() {
    pscript -q -F time "$1" | grep -v '^#' | sort -c -g
}

@test "threads that switch all the time add up to their lives" {
    needs_kernel_sampling
    play "converse 300" --wall
    assert_lives_add_up
    assert_in_time_order samples
}

@test "and so they do without privilege" {
    without_privilege
    play "converse 300" --wall
    assert_lives_add_up
    assert_in_time_order samples
}

@test "only some of many waits are sampled, and the shares stay true" {
    needs_real_cpu
    needs_kernel_sampling
    play "converse 2000" --wall -F 400
    assert_contains "$(<messages)" "of the time are estimates, as not every wait was sampled"
    assert_equal "$(total lost)" 0
    assert_lives_add_up
    assert_client_share ask_slow 12
    assert_client_share ask_quick 12
}

@test "a higher -F samples every wait, and the closing line says that it was costly" {
    needs_real_cpu
    needs_kernel_sampling
    play "converse 300" --off-cpu -F max --call-graph dwarf,512 -m 32M
    refute_contains "$(<messages)" estimates
    assert_matches "$(tail -n 1 messages)" 'the cost was high, as threads switched [0-9]+ times'
    play "contend 2" --off-cpu
    refute_contains "$(<messages)" "the cost"
}

@test "threads that wake together lose nothing, though their samples overflow the rings" {
    needs_real_cpu
    needs_kernel_sampling
    play "pool 300 5" --wall -m 1M
    assert_equal "$(total lost)" 0
    grep '^worker;' folded >workers
    assert_share workers "^worker;$THREAD;work_in_pool;await_whistle" 95 100
}

@test "a recording has the same sums, and time with no stack" {
    needs_kernel_sampling
    prec --wall -F 100 -o recording -- "$PUBLIC/switches" converse 300 >messages 2>&1
    pscript -q recording >samples
    pcollapse -q samples >folded
    assert_between "$(weight folded '^client;')" $(($(timed client) * 9 / 10)) 1e10
    assert_between "$(weight folded '^[a-z]+;\[unsampled\]$')" 1 1e9
    assert_in_time_order recording
}

@test "a recording lasts from the start of its first wait" {
    prec -q --off-cpu -o recording -- sleep 0.3
    pscript -q recording >samples
    assert_between "$(duration)" 290e6 1e10
    pscript -q <recording >samples
    assert_between "$(duration)" 290e6 1e10
}

@test "time in which records of switches were lost is put down to that" {
    # While prec is stopped, the ring overflows.
    record --wall -m 128K -- \
        sh -c "kill -STOP \$PPID; '$PUBLIC/switches' converse 600 >&2; kill -CONT \$PPID"
    pcollapse -q samples >folded
    assert_between "$(total lost)" 1 1e9
    assert_matches "$(<messages)" '([3-9][0-9]|100)\.[0-9]% of the time is \[unsampled\]: records of switches'
    assert_in_time_order samples
}

@test "with -C, it says that time on other CPUs counts as waiting" {
    start taskset -c 0 sh -c 'while :; do sleep 0.01; done'
    record --wall -p $! -C 0 --duration 0.3
    assert_contains "$(<messages)" "moves to another CPU counts as waiting"
}

@test "threads that wait for a CPU from before the attach count" {
    needs_kernel_sampling
    start taskset -c 0 sh -c 'while :; do :; done'
    start taskset -c 0 nice -n 19 sh -c 'while :; do :; done'
    record --wall -p $! --duration 0.3
    pcollapse -q samples >folded
    assert_between "$(weight folded)" 300e6 "$(($(duration) * 2))"
}

@test "without privilege, waits have whole stacks and no kernel frames" {
    without_privilege
    for mode in --off-cpu --wall; do
        record_unprivileged $mode -- "$PUBLIC/sleepy"
        pcollapse -q --kernel samples >folded
        assert_between "$(weight folded "^sleepy;$START;main;nap;")" 950e6 1e10
        assert_between "$(weight folded "^sleepy;$START;main;wait_reply;")" 380e6 1e10
        refute_contains "$(<folded)" '_[k]'
        assert_matches "$(tail -n 1 messages)" '; user space only$'
    done
    assert_between "$(weight folded ';main;compute')" 500e6 1e10
}

@test "without privilege, a parent that waits in vfork has its callers" {
    needs_x86_64
    without_privilege
    play "spawn 100" --off-cpu
    assert_between "$(weight folded "^switches;$START;main;spawn;[^;]*vfork$")" 90e6 1e10
}

@test "without privilege, a thread that was blocked before the attach is read" {
    without_privilege
    start "${AS[@]}" "$PUBLIC/switches" pool 2 1000
    wait_until has_thread $! worker
    record_unprivileged --off-cpu -p $! --duration 0.5
    pcollapse -q samples >folded
    assert_between "$(weight folded "^worker;$THREAD;work_in_pool;await_whistle")" 800e6 1e10
}

@test "without privilege, time in the kernel goes to no stack, and sudo gives it one" {
    local copy=(dd if=/dev/zero of=/dev/null bs=1M count=8000 status=none)
    without_privilege
    record_unprivileged --wall -- "${copy[@]}"
    pcollapse -q samples >folded
    assert_share folded '^dd;\[unsampled\]$' 70 100
    assert_matches "$(<messages)" 'is \[unsampled\]: threads ran in the kernel.*use sudo'
    needs_kernel_sampling
    record --wall -- "${copy[@]}"
    pcollapse -q samples >folded
    assert_share folded '\[unsampled\]' 0 30
}

@test "a program that may not be read is said to be, and sudo samples it" {
    without_privilege
    play "hide 3" --off-cpu
    assert_share folded '^switches;\[unsampled\]$' 50 100
    assert_matches "$(<messages)" 'may not read the stacks of blocked threads.*use sudo'
    needs_kernel_sampling
    AS=()
    play "hide 3" --off-cpu
    assert_share folded ';rest;' 50 100
}

@test "threads briefer than a period are in --wall, and a higher -F gives them stacks" {
    needs_kernel_sampling
    record --wall -F 2 -- "$SAMPLES/split" 1
    assert_matches "$(<messages)" 'is \[unsampled\]: threads ran for less than a period; use a higher -F'
    record --wall -F 5000 -- "$SAMPLES/split" 1
    refute_contains "$(<messages)" unsampled
}
