#!/usr/bin/env bats
# What prec samples, and for how long.

load common
load recording

start_shifts() {
    start "$PROGRAMS/shifts" >long-shift-tid
    SHIFTS=$!
    wait_until test -s long-shift-tid
}

first_cpu() {
    sed -n 's/^Cpus_allowed_list:\t\([0-9]*\).*/\1/p' /proc/self/status
}

@test "a command is sampled with its threads and children" {
    record -- "$PROGRAMS/family"
    assert_share_or_retry folded '^family;_start;.*;main;in_main' 28 38
    assert_share_or_retry folded '^family;_start;.*;main;in_child' 28 38
    assert_share_or_retry folded '^tray_pool_1;.*;in_thread' 28 38
}

@test "a child is followed through exec" {
    record -- sh -c "'$SAMPLES/split' 1; '$PROGRAMS/oven'"
    assert_share_or_retry folded '^split;_start;.*;main;' 42 56
    assert_share_or_retry folded '^oven;_start;.*;main;' 42 56
}

@test "-p samples threads that were there and threads started later" {
    start_shifts
    start_recording -p "$SHIFTS"
    wait_until has_sampled short_shift 100
    stop_recording
    assert_share folded ';long_shift' 20 80
    assert_share folded truncated 0 2
    assert_between "$(pcollapse --tid samples | grep short_shift | cut -d';' -f1 | sort -u | wc -l)" 4 1000
    kill -0 "$SHIFTS"
}

@test "-p takes several processes, and samples no others" {
    start "$SAMPLES/split" 1000
    local first=$!
    start "$SAMPLES/split" 1000
    start_shifts
    start_recording -p "$first,$SHIFTS"
    wait_until has_sampled knead 10
    wait_until has_sampled long_shift 10
    stop_recording
    assert_equal "$(pcollapse --bare --pid samples | cut -d';' -f1 | sort -u | xargs)" \
        "shifts-$SHIFTS split-$first"
}

@test "a process named twice is sampled once" {
    mkfifo go
    start sh -c "read -r _ <go; exec '$SAMPLES/split' 3"
    start_recording -p "$!,$!"
    wait_until test -s samples
    echo >go
    wait "$RECORDER"
    assert_between "$(total samples)" 200 400
}

@test "-t samples one thread" {
    start_shifts
    start_recording -t "$(<long-shift-tid)"
    wait_until has_sampled long_shift 50
    stop_recording
    assert_share folded '^shifts;.*;long_shift' 98 100
}

@test "-p ends by itself when the process does" {
    start "$SAMPLES/split" 1000
    local pid=$!
    start_recording -p "$pid"
    wait_until has_sampled knead 5
    kill "$pid"
    wait "$RECORDER"
    assert_between "$(total samples)" 5 100000
}

# bats test_tags=alone
@test "-a sees a process that it was not told of" {
    needs_system_sampling
    start_shifts
    start_recording -a -F 199
    wait_until has_sampled long_shift 5
    stop_recording
    assert_share folded '^shifts;.*;long_shift' 1 100
}

# bats test_tags=alone
@test "-C samples those CPUs alone" {
    needs_system_sampling
    local cpu
    cpu=$(first_cpu)
    record -C "$cpu" -F 199 -- taskset -c "$cpu" "$SAMPLES/split" 2
    assert_equal "$(grep -oE ' \[[0-9]{3,}\] ' samples | sort -u)" "$(printf ' [%03d] ' "$cpu")"
    assert_between "$(weight folded '^split;.*;main;')" 20 200
}

# bats test_tags=alone
@test "with no target it samples the system until Ctrl-C, without idle CPUs" {
    needs_system_sampling
    start_shifts
    start_recording -F 199
    wait_until has_sampled long_shift 10
    stop_recording
    assert_equal "$(weight folded '^swapper.*;(do_idle|cpu_startup_entry);.*(default_idle|cpuidle_enter)[^;]*$')" 0
    assert_share folded '^shifts;' 1 100
}

@test "--duration ends an attached recording and leaves the process running" {
    start_shifts
    record -p "$SHIFTS" --duration 0.5
    assert_between "$(sed -n 's/^# duration : \(.*\) s$/\1/p' samples)" 0.5 30
    kill -0 "$SHIFTS"
}

@test "--duration ends a command, which is no failure" {
    record --duration 0.5 -- sh -c "echo \$\$ >pid; exec '$SAMPLES/split' 10000"
    has_ended "$(<pid)"
    assert_share folded ';knead' 40 100
}

@test "-D leaves out the start, and still names what was mapped then" {
    record -D 1500 -- sh -c "'$PROGRAMS/oven' & exec '$SAMPLES/split' 18"
    assert_equal "$(weight folded '^oven')" 0
    assert_share folded '^split;_start;.*;main;' 95 100
}

@test "a target that is not there is named" {
    run -1 prec -p 2147483646
    assert_contains "$output" "process 2147483646"
    run -1 prec -t 2147483646
    assert_contains "$output" 2147483646
    run -1 prec -C 4000 --duration 0.1
    assert_contains "$output" "CPU 4000"
}

@test "malformed targets and times are wrong usage" {
    for option in -p{x,0,1x,-3,99999999999} -C{x,3-1} --duration={soon,-1} -Dx; do
        run -2 prec "$option" -- true
    done
    run -2 prec -a -p $$
    run -2 prec -p '' -- true
}
