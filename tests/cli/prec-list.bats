#!/usr/bin/env bats
# prec --list, and the names that -e takes.

# Other tests add and remove probes, which are among the events.
# bats file_tags=alone

load common
load tracing

setup() {
    common_setup
    needs_sampling
}

# listed STATUS_REGEX: the events other than tracepoints, with commas between.
listed() {
    prec -q --list | awk -v status="^($1)\$" '
        !/^#/ && $2 != "tracepoint" { name = $1; sub(/^[^ ]+ +[^ ]+ +/, ""); if ($0 ~ status) print name }' |
        paste -s -d ,
}

@test "each listed event does what the list says" {
    local events
    events=$(listed 'yes|user space only')
    assert_contains "$events" cpu-clock
    prec -q -e "$events" -- true >samples
    pstat -q -x, -o counts -e "$(listed 'yes|user space only|by pstat')" true
    refute_contains "$(<counts)" '<not supported>'
    events=$(listed 'by pstat -a')
    [[ -z $events ]] || refute_contains "$(pstat -a -e "$events" true 2>&1)" '<not supported>'
    events=$(listed 'not supported')
    [[ -z $events ]] || assert_equal "$(pstat -q -x, -o - -e "$events" true | cut -d , -f 1 | uniq)" '<not supported>'
}

@test "every tracepoint is listed, and a spread of them opens" {
    needs_tracing
    prec --list tracepoint | awk '$2 == "tracepoint" && $1 !~ /^pflame_/ { print $1 }' | sort >ours
    in_tracefs cat available_events | grep -v ^pflame_ | sort >theirs
    assert_equal "$(comm -13 ours theirs)" ''
    pstat -x, -o counts -e "$(awk 'NR % 200 == 1' ours | paste -s -d ,)" true
    assert_equal "$(cut -d , -f 3 counts)" "$(awk 'NR % 200 == 1' ours)"
}

@test "the software and PMU events of perf list are there" {
    needs_perf
    local name count=0
    for name in $(perf list sw pmu 2>/dev/null | awk '/Software event|Kernel PMU event/ && $1 !~ /^(dummy|bpf-output)$/ { print $1 }'); do
        prec -q --list "$name" >/dev/null
        count=$((count + 1))
    done
    ((count >= 9))
}

@test "a glob, a part of a name or a kind selects" {
    assert_equal "$(prec -q --list '*or-faults' | awk '!/^#/ { print $1, $2 }' | xargs)" 'minor-faults software major-faults software'
    assert_contains "$(prec -q --list dtlb)" dTLB-load-misses
    assert_contains "$(prec -q --list hardware)" instructions
    run -1 prec --list no-such-thing
    assert_contains "$output" "no event matches 'no-such-thing'"
}

@test "without privilege, what happens only in the kernel is not offered" {
    needs_root
    local nobody=(setpriv --reuid=65534 --regid=65534 --clear-groups /proc/self/fd/7)
    "${nobody[@]}" user 7<"$PROGRAMS/may-sample" && ! "${nobody[@]}" kernel 7<"$PROGRAMS/may-sample" ||
        skip "ordinary users are not limited to user space"
    run -0 "${nobody[@]}" --list software 7<"$BUILD/bin/prec"
    assert_matches "$output" 'page-faults +software +user space only.context-switches +software +needs root'
}

@test "a PMU's terms make an event" {
    pstat -q -x, -o counts -e faults,software/config=0x2/ true
    assert_equal "$(cut -d , -f 1 counts | uniq | wc -l)" 1
    run -1 pstat -e software/colour=2/ true
    assert_contains "$output" "no event or term 'colour'"
}

@test "a misspelt event gets a suggestion" {
    run -1 prec -e cycels:u true
    assert_contains "$output" 'did you mean cycles?'
    run -1 pstat -e page_faults true
    assert_contains "$output" 'did you mean page-faults?'
    needs_tracing
    run -1 prec -e sched_switch true
    assert_contains "$output" 'did you mean sched:sched_switch?'
}
