#!/usr/bin/env bats
# Hardware that is not here, on a mock of sysfs and perf_event_open: see programs/mock-pmu.c.

load common
load recording

setup() {
    common_setup
    needs_root
    needs_sampling
    unshare -m true || skip "cannot make a mount namespace"
    taskset -c 0 taskset -c 1 true || skip "needs CPUs 0 and 1"
    # A tenth of a second on the large core, and twice that on the small one.
    WORK=(sh -c "taskset -c 0 '$SAMPLES/split' 1; taskset -c 1 '$SAMPLES/split' 2")
}

add_pmu() {
    mkdir -p "pmus/$1"
    echo "$2" >"pmus/$1/type"
    echo "$3" >"pmus/$1/cpus"
}

# on MACHINE COMMAND...
on() {
    rm -rf pmus
    mkdir -p pmus/software
    if [[ $1 == intel ]]; then
        add_pmu cpu_core 4 0 && add_pmu cpu_atom 10 1-4095
    else
        add_pmu armv8_cortex_a76 8 0 && add_pmu armv8_cortex_a55 10 1-4095
    fi
    # shellcheck disable=SC2016 # the inner shell expands it
    unshare -m sh -c 'mount --bind pmus /sys/bus/event_source/devices && exec "$@"' - \
        taskset -c 0,1 env MOCK_PMU="$1" LD_PRELOAD="$PROGRAMS/mock-pmu" "${@:2}"
}

# percent_of_time EVENT: its count in the file counts, as a percentage of task-clock.
percent_of_time() {
    awk -F, -v event="$1" '$3 == "task-clock" { all = $1 * 1e6 } $3 == event { part = $1 }
                           END { printf "%.0f\n", 100 * part / all }' counts
}

# running EVENT: the percentage of the time that it had a counter.
running() {
    awk -F, -v event="$1" '$3 == event { printf "%.0f\n", $5 }' counts
}

@test "generic and raw events are counted on every type of core, and not scaled up from one" {
    for machine in intel arm old-arm apple; do
        on $machine pstat -x, -o counts -e task-clock,cycles,r3c,'{instructions,branches}' -- "${WORK[@]}"
        for event in cycles r3c instructions branches; do
            assert_equal "$machine $event $(running $event)" "$machine $event 100"
            assert_between "$(percent_of_time $event)" 97 103
        done
    done
}

@test "what a type of core refuses is counted on the others, with a notice and no ratio" {
    on intel pstat -d -e task-clock,rd1 -x, -o counts -- "${WORK[@]}" 2>messages
    for event in L1-dcache-load-misses rd1; do
        assert_contains "$(<messages)" "$event: the cores of cpu_atom do not have it"
        assert_between "$(percent_of_time $event)" 1 70
    done
    assert_between "$(percent_of_time L1-dcache-loads)" 97 103
    refute_contains "$(<counts)" 'of all L1-dcache accesses'
    assert_contains "$(<counts)" 'of all LL-cache accesses'
}

@test "prec samples on every type of core" {
    for machine in intel arm old-arm apple; do
        on $machine prec -e cycles:pp -o recording -- "${WORK[@]}" 2>messages
        refute_contains "$(<messages)" cpu-clock
        assert_equal "$machine $(pscript -q -F cpu recording | grep -v '^#' | sort -u | xargs)" \
            "$machine [000] [001]"
    done
}

@test "or on those that have the event, and says so" {
    on intel prec -e L1-dcache-load-misses -o recording -- "${WORK[@]}" 2>messages
    assert_contains "$(<messages)" "the cores of cpu_atom do not have it"
    assert_equal "$(pscript -q -F cpu recording | grep -v '^#' | sort -u | xargs)" '[000]'
}

@test "an event that must exclude guests is listed as supported" {
    assert_matches "$(on apple prec --list cycles)" 'cycles.* yes'
}

# in_container CAPABILITIES COMMAND...: as root with only those, at Debian's paranoid level.
in_container() {
    echo 3 >level
    # shellcheck disable=SC2016 # the inner shell expands it
    unshare -m sh -c 'mount --bind level /proc/sys/kernel/perf_event_paranoid && exec "$@"' - \
        setpriv --bounding-set "-all,+dac_override,$1" env MOCK_PMU=paranoid \
        LD_PRELOAD="$PROGRAMS/mock-pmu" "${@:2}"
}

@test "at paranoid 3, root in a container is told the capability that works" {
    run -1 in_container +perfmon prec -- true
    assert_contains "$output" '--cap-add SYS_ADMIN'
    refute_contains "$output" 'run with sudo'
    # Without the mock, which would answer before the filter does.
    run -1 in_container +perfmon env -u LD_PRELOAD "$PROGRAMS/without-perf-events" prec -- true
    assert_matches "$output" 'seccomp.*--cap-add SYS_ADMIN'
    in_container +sys_admin prec -- "$SAMPLES/split" 1 >samples
    assert_contains "$(<samples)" knead
}

@test "at paranoid 2, it is told a lesser one" {
    (($(</proc/sys/kernel/perf_event_paranoid) == 2)) || skip "the paranoid level is not 2"
    run -1 setpriv --bounding-set -all,+dac_override prec -e cpu-clock:k -- true
    assert_contains "$output" '--cap-add PERFMON'
    setpriv --bounding-set -all,+dac_override,+perfmon prec -q -e cpu-clock:k -- true >samples
}
