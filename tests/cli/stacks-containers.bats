#!/usr/bin/env bats
# Programs whose files are not where their names say: deleted, or in another namespace.

load common
load recording
load stacks

teardown() {
    end_started
    [[ -z ${CGROUP:-} ]] || wait_until rmdir "$CGROUP/inner" "$CGROUP"
    common_teardown
}

# Makes the folder `image`, with the program stripped and its debug file, as a container has them.
make_image() {
    mkdir -p image/bin jail
    build image/bin/app "$@" -static
    move_debug_info image/bin/app "image/$(debug_path image/bin/app)"
}

is_running() {
    [[ $(<"/proc/$1/comm") == "$2" ]]
}

@test "a running program whose file was deleted keeps its names" {
    cp "$SAMPLES/split" gone
    start ./gone 1000
    wait_until is_running $! gone
    rm gone
    record_user -p $! --duration 0.3
    assert_path knead "$START;main;bake;knead"
}

@test "so does a library that was replaced" {
    needs_root
    build plugin.so "$STACKS/plugin.c" -shared -fPIC -DNAME=rye -DFRAME=8
    build other.so "$STACKS/plugin.c" -shared -fPIC -DNAME=oat -DFRAME=8
    echo 'void run(void); int main(void) { for (;;) run(); }' >host.c
    build host host.c "$PWD/plugin.so"
    start ./host
    wait_until grep -q plugin.so "/proc/$!/maps"
    mv other.so plugin.so
    record_user -p $! --duration 0.3
    assert_path '(rye|oat)' "$START;main;run;rye"
}

@test "a program rebuilt between two runs has the right names in each" {
    build app "$ROOT/tests/programs/lives.c"
    record_user -- sh -c "./app spin; sleep 0.5; rm app; cp '$PROGRAMS/frames' app; ./app growing"
    assert_path work "$START;main;work"
    assert_path bottom "$START;main;growing;realigned;bottom"
}

@test "a container's program and debug file are found inside it" {
    needs_namespaces
    make_image "$ROOT/samples/split.c"
    record_user -- unshare --mount --pid --fork sh -c \
        'mount -t tmpfs none jail && cp -r image/* jail && exec chroot jail /bin/app 4'
    assert_path knead "$START;main;bake;knead"
    assert_share_or_retry folded ';knead;spin' 50 70
}

@test "and those of a plain chroot" {
    needs_root
    make_image "$ROOT/samples/split.c"
    record_user -- chroot image /bin/app 4
    assert_path knead "$START;main;bake;knead"
}

@test "a container's brief processes are named, though each has gone before its samples are read" {
    needs_namespaces
    mkdir jail
    sed 's/spin(40)/spin(2)/' "$STACKS/paths.c" >brief.c
    build brief brief.c
    record_user -- unshare --mount sh -c \
        'mount -t tmpfs none jail && cp brief jail && for i in 1 2 3 4 5 6; do jail/brief; done; sleep 1'
    assert_path oven "$START;main;.*;closing_time;.*;shape;oven"
    refute_contains "$(<folded)" '[brief]'
}

@test "a file that one brief container took away is found in the next" {
    needs_namespaces
    mkdir jail
    sed 's/spin(40)/spin(getenv("LONG") ? 600 : 1)/' "$STACKS/paths.c" >app.c
    build app app.c
    echo 'mount -t tmpfs none jail && cp app jail && exec jail/app' >contained
    record_user -- sh -c 'unshare --mount sh contained; sleep 0.5; LONG=1 unshare --mount sh contained'
    assert_between "$(weight folded ';shape;oven')" 500 1e9
}

@test "a JIT in a container has its map in that /tmp, under the pid that it has there" {
    needs_namespaces
    needs_x86_64
    mkdir -p image/tmp
    build image/jit "$STACKS/jit.c" -static
    record_user -- unshare --mount --pid --fork chroot image /jit late
    [[ -e image/tmp/perf-1.map ]]
    assert_path runtime_call "$START;main;enter;first;runtime_call"
}

# Makes the empty cgroup $CGROUP/inner.
make_cgroup() {
    local top
    needs_root
    needs_system_sampling
    top=$(awk '$3 == "cgroup" && $4 ~ /perf_event/ { old = $2 } $3 == "cgroup2" { unified = $2 }
                END { print old ? old : unified }' /proc/mounts)
    [[ $top ]] || skip "no cgroup file system has the perf_event controller"
    mkdir -p "$top/pflame-test-$$/inner" 2>/dev/null || skip "cannot make a cgroup"
    CGROUP=$top/pflame-test-$$
}

# bats test_tags=alone
@test "-G samples one cgroup, with those inside it, and nothing else" {
    make_cgroup
    start "$SAMPLES/mix" 100000
    start "$SAMPLES/split" 1000
    echo $! >"$CGROUP/inner/cgroup.procs"
    wait_until is_running $! split
    for name in "/${CGROUP##*/}" "$CGROUP/inner"; do
        record -G "$name" --duration 0.4
        assert_path knead "$START;main;bake;knead"
        assert_share folded '^split;' 100 100
    done
    run -1 prec -G no-such-cgroup --duration 0.1
    assert_contains "$output" "there is no cgroup 'no-such-cgroup'"
}

# bats test_tags=alone
@test "-G with --off-cpu counts the cgroup's sleepers and its waits" {
    make_cgroup
    start "$PROGRAMS/waiter" >said
    echo $! >"$CGROUP/inner/cgroup.procs"
    wait_until grep -q ready said
    wait_until is_asleep $!
    start "$SAMPLES/sleepy"
    echo $! >"$CGROUP/inner/cgroup.procs"
    wait_until is_running $! sleepy
    record --off-cpu -G "$CGROUP" --duration 1
    pcollapse -q samples >folded
    assert_between "$(weight folded ';await_flour')" 0.9e9 3e9
    assert_between "$(weight folded ';main;nap')" 0.1e9 0.7e9
    assert_share folded '^(waiter|sleepy);' 100 100
}
