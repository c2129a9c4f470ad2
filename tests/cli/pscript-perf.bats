#!/usr/bin/env bats
# What the installed perf records, against what its perf script prints.

load common
load scripting

CLOCK=(-e cpu-clock -F 499)

setup_file() {
    build "$BATS_FILE_TMPDIR/family" tests/programs/family.c
    export FAMILY=$BATS_FILE_TMPDIR/family
}

@test "frame-pointer chains, in plain and compressed files" {
    perf_record plain "${CLOCK[@]}" -g "$FAMILY"
    assert_same_as_perf plain --no-inline
    assert_contains "$(<ours)" " in_thread+0x"
    perf_record packed "${CLOCK[@]}" -g -z "$FAMILY"
    assert_same_as_perf packed --no-inline
    pscript -q --no-inline < <(cat packed) | diff - ours
}

@test "the pipe form, saved and as it comes" {
    perf_record - "${CLOCK[@]}" -g -z "$FAMILY" | tee saved | pscript -q --no-inline >live
    assert_same_as_perf saved --no-inline
    diff live ours
}

@test "the folder of --threads" {
    [[ $(perf record -h 2>&1) == *--threads* ]] || skip "this perf has no --threads"
    perf_record parts "${CLOCK[@]}" -g -z --threads "$FAMILY"
    pscript -q --no-inline parts/ | comparable | sort >ours
    perf script --no-inline -i parts | comparable | sort | diff - ours
    pscript -q -F time --ns parts | grep -v '^#' | sort -nc
    run -1 pscript parts/data
    assert_contains "$output" "give its folder"
}

@test "DWARF chains with their inlined calls and source lines" {
    perf_record data "${CLOCK[@]}" --call-graph dwarf "$PROGRAMS/family"
    # Only samples taken in the program's own loop: elsewhere perf's unwinder may stop early. And in
    # the C library, perf takes a function with a second name for an inlined call.
    in_loop() {
        awk -v RS= '/cpu-clock[:u]* *\n\t *[0-9a-f]+ (spin|in_[a-z]+)\+/' | comparable
    }
    own_lines() {
        in_loop | grep -E 'cpu-clock|^\s(spin|in_[a-z]+|main|_start)\+|^(spin.h|family.c):'
    }
    perf script -i data -F +srcline | own_lines >theirs
    grep -q 'spin.h:[0-9]* (inlined)' theirs
    pscript -q data -F +srcline | own_lines | diff theirs -
    diff <(perf script -i data --no-inline | in_loop) <(pscript -q data --no-inline | in_loop)
    fold_recording data
    assert_share_or_retry folded '^family;_start;.*;main;in_main;spin' 25 42
}

@test "groups, leader sampling and events that sample unlike fields" {
    for events in '{cpu-clock,page-faults}' '{cpu-clock,page-faults,task-clock}:S' \
        'cpu-clock/call-graph=fp/,page-faults/period=3/'; do
        perf_record data -e "$events" -F 499 "$FAMILY"
        assert_same_as_perf data --no-inline
        (($(count_samples data -e 'page-faults*') > 0))
    done
}

@test "tracepoints, with and without chains" {
    local events='sched:sched_process_e*,sched:sched_switch,kmem:kmalloc,timer:hrtimer_start'
    events+=,syscalls:sys_enter_openat,raw_syscalls:sys_enter,signal:signal_generate
    needs_tracepoints "$events"
    perf_record flat -e "$events" sh -c 'sleep 0.01; true'
    assert_same_as_perf flat
    assert_matches "$(<ours)" 'call_site=[a-z_]+.*gfp_flags=GFP_'
    perf_record - -e sched:sched_switch -g sleep 0.01 >chains
    assert_same_as_perf chains --no-inline -F comm,tid,time,event,trace,ip,sym,symoff,dso
    assert_contains "$(<ours)" "prev_comm=sleep"
}

# bats test_tags=alone
@test "the whole system, with kernel functions" {
    needs_system_sampling
    perf_record data "${CLOCK[@]}" -a dd if=/dev/zero of=/dev/null bs=1M count=1000 status=none
    assert_same_as_perf data -F comm,pid,tid,cpu,time,period,event,ip
    local fields=(--comms dd -F "ip,sym,symoff,dso")
    diff <(perf script -i data "${fields[@]}" | grep -F '[kernel.kallsyms]') \
        <(pscript -q data "${fields[@]}" | grep -F '[kernel.kallsyms]' | tee kernel)
    [[ -s kernel ]]
}

@test "a 32-bit program is unwound" {
    build_32_bit
    perf_record data "${CLOCK[@]}" --call-graph dwarf ./bare32
    fold_recording data
    assert_share folded '^bare32;_start;outer;inner' 80 100
}

@test "lost samples are counted once" {
    # While perf is stopped, its ring overflows.
    # shellcheck disable=SC2016 # for the inner shell
    perf_record data -e page-faults -c 1 -m 2 \
        sh -c 'kill -STOP $PPID; "$0" 5000; kill -CONT $PPID; sleep 0.1' "$PROGRAMS/faults"
    local lost
    lost=$(perf report -i data -D 2>/dev/null | awk '/PERF_RECORD_LOST:/ { sub(/.*lost:/, ""); n += $0 }
        /PERF_RECORD_LOST_SAMPLES/ { total += substr($NF, 2) } END { print (total > n ? total : n) }')
    ((lost > 4000))
    run -0 pscript data
    assert_contains "$output" "$lost samples were lost"
}

@test "heap use is flat at ten times the samples" {
    needs_plain_build
    needs_command time
    peak_kib() {
        perf_record - -e page-faults -c 1 -g -z "$PROGRAMS/faults" "$1" >data
        env time -f %M pscript -q -F comm < <(cat data) 2>&1 >text
        (($(wc -l <text) > $1 / 2))
    }
    local few many
    few=$(peak_kib 100000)
    many=$(peak_kib 1000000)
    # The queue between the threads fills or not, as they happen to be scheduled.
    assert_between "$many" 1 $((few + 24 * 1024))
}
