#!/usr/bin/env bats
# The output of the installed perf script. One recording must fold alike whichever fields are shown.

load common
load folding

setup_file() {
    perf version >/dev/null 2>&1 && "$PROGRAMS/may-sample" user || return 0
    cd "$BATS_FILE_TMPDIR" || return
    cc -O2 -g -pthread -fno-omit-frame-pointer -D_GNU_SOURCE -I"$ROOT/samples" \
        "$ROOT/tests/programs/family.c" -o family
    local record=(perf record -q --no-buildid-cache -e cpu-clock -c 4000000 --sample-cpu)
    "$PROGRAMS/may-sample" kernel || record+=(--user-callchains)
    "${record[@]}" -g -o chains.data ./family
    "${record[@]}" -o flat.data ./family
    "${record[@]}" --call-graph dwarf -o dwarf.data ./family
}

setup() {
    common_setup
    needs_perf
}

script() {
    perf script -i "$BATS_FILE_TMPDIR/$1.data" "${@:2}" 2>/dev/null
}

# Prints every choice of header fields.
field_choices() {
    printf '%s\n' {comm,}\ {tid,pid\ tid,}\ {cpu,}\ {time,}\ {period\ event,event,} | tr -s ' ' , |
        sed 's/^,//; s/,$//'
}

# folds_alike RECORDING 0|1: tries the even or the odd choices.
folds_alike() {
    local fields wrong=()
    script "$1" | pcollapse --count >with-comm
    script "$1" | pcollapse --count --no-comm >without-comm
    while read -r fields; do
        local expected=without-comm
        [[ $fields != comm* ]] || expected=with-comm
        script "$1" -F "${fields:+$fields,}ip,sym,dso" | pcollapse --strict --count |
            cmp -s - "$expected" || wrong+=("-F $fields")
    done < <(field_choices | awk 'NR % 2 == parity' parity="$2")
    ((${#wrong[@]} == 0)) || fail "${wrong[@]}"
}

@test "the default fields give the known shares, weighed by period" {
    # Its own recording, with a period that is out of step with the scheduler's ticks.
    perf record -q --no-buildid-cache -e cpu-clock:u -c 1003009 -g "$BATS_FILE_TMPDIR/family"
    perf script 2>/dev/null | pcollapse --strict >folded
    assert_share_or_retry folded '^family;.*in_main' 25 42
    assert_share_or_retry folded '^tray_pool_1;.*in_thread' 25 42
    assert_equal "$(weight folded)" "$(($(perf script -F period | wc -l) * 1003009))"
}

@test "call chains fold alike under many choices of header fields" {
    folds_alike chains 0
}

@test "one-line samples fold alike under many choices of header fields" {
    folds_alike flat 1
}

@test "extra fields and records change nothing" {
    for recording in chains flat; do
        script "$recording" | pcollapse >expected
        for options in --header --ns --show-{task,mmap}-events -F{+pid,+misc,-symoff}; do
            script "$recording" "$options" | pcollapse --strict | diff - expected ||
                fail "with $options on $recording"
        done
        # With these perf no longer sorts by time, and names some samples differently.
        script "$recording" --show-round-events >rounds
        grep -v PERF_RECORD_FINISHED_ROUND rounds | pcollapse >expected
        pcollapse --strict rounds | diff - expected
    done
}

@test "source lines and inlined calls are read" {
    script dwarf -F +srcline >input
    pcollapse --strict --count --inlined input >folded
    local spinning
    spinning=$(script dwarf | grep -A 1 ' spin+.*(inlined)$' | count_lines ' in_main+')
    assert_between "$spinning" 10 1e9
    assert_equal "$(weight folded ';main;in_main(_\[i\])?;spin_\[i\]')" "$spinning"
    pcollapse --strict --srcline input >folded
    assert_share folded ';spin:spin.h:[0-9]+' 85 100
}

@test "tracepoints count once each, with or without stacks" {
    perf record -q --no-buildid-cache -e syscalls:sys_enter_madvise -o flat.data "$PROGRAMS/faults" 25 ||
        skip "system calls cannot be traced here"
    perf record -q --no-buildid-cache -e syscalls:sys_enter_madvise -g -o chains.data "$PROGRAMS/faults" 25
    perf script -i flat.data | assert_folds "faults 25"
    perf script -i flat.data -F +period | assert_folds "faults 25"
    perf script -i chains.data | pcollapse --strict >folded
    assert_equal "$(weight folded '^faults;.*madvise')" 25
}
