#!/usr/bin/env bats
# pstat --kernel-functions on a kernel that has the function profiler.

load ../cli/common

TRACING=/sys/kernel/tracing

settings() {
    (cd $TRACING && grep '' function_profile_enabled current_tracer tracing_on trace_options \
        set_ftrace_{filter,notrace,pid} set_graph_{function,notrace})
}

setup() {
    common_setup
    echo 'vfs_read vfs_write' >$TRACING/set_ftrace_filter
    settings >before
}

teardown() {
    end_started
    echo 0 >$TRACING/function_profile_enabled
    echo nop >$TRACING/current_tracer
    for setting in set_ftrace_{filter,notrace,pid}; do
        echo >"$TRACING/$setting"
    done
    common_teardown
}

# cell FUNCTION COLUMN: from the file table.
cell() {
    awk -v name="$1" -v column="$2" '$1 == name { print $column }' table
}

start_profiling() {
    rm -f running
    start pstat -o table --kernel-functions '__arm64_sys_*' -- sh -c "$1; touch running; exec sleep 100"
    PSTAT=$!
    wait_until test -e running
}

@test "counts are exact, and each run starts from nothing" {
    for _ in first second; do
        pstat -o table --kernel-functions '*sys_getppid, *sys_exit_group' -- "$BUILD/tests/vm/exits"
        assert_matches "$(head -n 1 table)" 'Function +Hit +Time +Avg +s\^2'
        assert_equal "$(cell __arm64_sys_getppid 2)" 100
        refute_contains "$(<table)" vfs_
        settings | diff before -
    done
}

@test "times include sleep, and the command's status is passed on" {
    run -3 pstat -o table --kernel-functions do_nanosleep -- sh -c 'sleep 0.3; exit 3'
    assert_between "$(cell do_nanosleep 3)" 290000 5000000
}

@test "an empty filter is put back empty" {
    echo >$TRACING/set_ftrace_filter
    settings >before
    pstat -o table --kernel-functions 'vfs_*' --duration 0.1
    settings | diff before -
}

@test "a signal ends the run with a table, and the settings go back" {
    for signal in INT TERM HUP; do
        start_profiling :
        kill -"$signal" -- -"$PSTAT"
        assert_exits $((128 + $(kill -l "$signal"))) "$PSTAT"
        assert_between "$(cell __arm64_sys_execve 2)" 2 1000
        settings | diff before -
    done
}

@test "the settings go back after a second signal too" {
    start_profiling 'trap "" TERM'
    while kill -TERM "$PSTAT" 2>/dev/null; do
        sleep 0.1
    done
    settings | diff before -
}

@test "a glob that matches nothing, a filter command or a missing program changes nothing" {
    for globs in 'vfs_open,no_such_function*' vfs_open:traceoff '!vfs_open' 1 ''; do
        run -1 pstat --kernel-functions "$globs" -- touch ran
        assert_contains "$output" 'no kernel function matches'
        [[ ! -e ran ]]
        settings | diff before -
    done
    run -127 pstat --kernel-functions 'vfs_*' -- ./absent
    settings | diff before -
}

@test "a profiler that is in use is left running" {
    echo 1 >$TRACING/function_profile_enabled
    settings >before
    run -1 pstat --kernel-functions 'vfs_*' -- true
    assert_contains "$output" 'profiler is in use'
    settings | diff before -
}

@test "a tracer that is in use keeps its filter" {
    echo function >$TRACING/current_tracer
    settings >before
    run -1 pstat --kernel-functions 'vfs_*' -- true
    assert_contains "$output" 'a tracer is in use'
    settings | diff before -
}

@test "settings that would hide calls are refused" {
    echo '*sys_getppid' >$TRACING/set_ftrace_notrace
    run -1 pstat --kernel-functions '*sys_getppid' -- true
    assert_contains "$output" set_ftrace_notrace
    echo >$TRACING/set_ftrace_notrace
    echo 1 >$TRACING/set_ftrace_pid
    run -1 pstat --kernel-functions '*sys_getppid' -- true
    assert_contains "$output" set_ftrace_pid
}
