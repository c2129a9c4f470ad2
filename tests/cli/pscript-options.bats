#!/usr/bin/env bats
# Fields, selection and dumps, on a recording and on its text.

load common
load scripting

setup_file() {
    perf version >/dev/null 2>&1 && "$PROGRAMS/may-sample" user || return 0
    cd "$BATS_FILE_TMPDIR" || return
    use_own_home "$PWD"
    build family tests/programs/family.c
    perf_record chains -e 'cpu-clock/period=4000000/,page-faults' --sample-cpu -g ./family
    perf_record flat -e cpu-clock -F 499 ./family
    pscript -q -F +pid --ns chains >text
    export CHAINS=$PWD/chains FLAT=$PWD/flat TEXT=$PWD/text
}

# field NAME: its value in the last sample of the second thread.
field() {
    pscript -q -c 'tray pool 1' -F "$1" "$CHAINS" | grep -v '^#' | tail -n 1 | tr -d ' []:'
}

# assert_selects OPTION...: as perf does, and alike from text.
assert_selects() {
    assert_same_as_perf "$CHAINS" --no-inline -F comm,pid,tid,ip,sym,dso "$@"
    pscript -q "$TEXT" --no-inline -F comm,pid,tid,ip,sym,dso "$@" | diff - ours
}

@test "each field is printed as perf prints it" {
    for fields in comm pid tid pid,tid cpu time period event comm,ip,sym,dso \
        tid,ip,sym,symoff,dso +pid -period,-comm -symoff -ip; do
        assert_same_as_perf "$CHAINS" --no-inline -F "$fields"
    done
    assert_same_as_perf "$CHAINS" --ns -F time
    assert_same_as_perf "$FLAT" -F comm,ip,sym,symoff,dso
}

@test "a one-line sample has the source line of its innermost inlined call" {
    pscript -q "$FLAT" -F ip,sym,srcline | grep -A 1 ' in_main$' >lines
    assert_between "$((100 * $(grep -c '^  spin.h:' lines) / $(grep -c in_main lines)))" 90 100
}

@test "a field that was not recorded is reported, and an unknown one refused" {
    run -0 --separate-stderr pscript -F +cpu "$FLAT"
    assert_contains "${stderr-}" "do not have: cpu"
    run -2 pscript -F comm,colour "$FLAT"
    assert_contains "$output" "unknown field 'colour'"
}

@test "--max-stack keeps the leaf and marks the cut" {
    assert_same_as_perf "$CHAINS" --no-inline --max-stack 1
    fold_recording "$CHAINS" -e cpu-clock
    local spinning
    spinning=$(weight folded '^family;.*;in_main;spin$')
    assert_between "$spinning" 10 1e9
    for input in "$CHAINS" "$TEXT"; do
        fold_recording "$input" -e cpu-clock --max-stack 1
        assert_equal "$(weight folded '^family;\[truncated\];in_main;spin$')" "$spinning"
    done
}

@test "selection by process, thread, name and CPU" {
    assert_selects --pid "$(field pid)"
    assert_selects --tid "$(field tid)"
    assert_selects --comms 'tray pool 1,absent'
    refute_contains "$(<ours)" in_main
    assert_selects -C "$(field cpu)"
}

@test "selection by time" {
    assert_selects --time "$(field time),"
    assert_selects --time ",$(field time)"
    run -2 pscript --time 5,4 "$CHAINS"
}

@test "selection by event" {
    local faults
    faults=$(perf script -i "$CHAINS" -F event | grep -c page-faults)
    for input in "$CHAINS" "$TEXT"; do
        assert_equal "$(count_samples "$input" -e page-faults)" "$faults"
        assert_equal "$(count_samples "$input" -e 'page-*,absent')" "$faults"
    done
    run -0 pscript -e absent "$CHAINS"
    assert_matches "$output" "none of the [0-9]+ samples is selected"
}

@test "selection by what the samples lack is a failure" {
    run -1 pscript -C 0 "$FLAT"
    assert_contains "$output" "--sample-cpu"
}

@test "text passes through unchanged" {
    pscript -q -e cpu-clock -F +pid,+srcline "$CHAINS" >saved
    pscript saved | diff - saved
    perf script -i "$FLAT" >saved
    pscript <saved | comparable | diff - <(comparable <saved)
}

@test "--header-only prints the opening block" {
    for input in "$CHAINS" "$TEXT"; do
        pscript --header-only "$input" | diff - <(sed '/^#$/q' "$TEXT")
    done
    assert_contains "$(<"$TEXT")" "# hostname : $(uname -n)"
}

@test "--per-event-dump writes what perf does" {
    perf_record data -e cpu-clock,page-faults "$PROGRAMS/family"
    perf script -i data --per-event-dump
    mkdir perf
    mv ./*.dump perf
    pscript -i data --per-event-dump
    assert_equal "$(ls -- *.dump)" "$(ls perf)"
    for dump in *.dump; do
        diff <(comparable <"$dump") <(comparable <"perf/$dump")
    done
}

@test "--per-event-dump copes with slashes, stdin and text" {
    pscript --per-event-dump < <(cat "$CHAINS")
    pscript -q -e cpu-clock "$CHAINS" | diff - stdin.cpu-clock_period=4000000_*.dump
    pscript --per-event-dump -o again "$TEXT"
    assert_equal "$(count_samples again.page-faults*.dump)" "$(count_samples "$CHAINS" -e page-faults)"
    run -2 pscript --per-event-dump --header-only "$CHAINS"
}

@test "at a terminal it reads perf.data" {
    needs_command script
    cp "$FLAT" perf.data
    script -qec 'pscript -q -o printed' /dev/null </dev/null
    pscript -q "$FLAT" | diff - printed
}
