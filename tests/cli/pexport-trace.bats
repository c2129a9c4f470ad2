#!/usr/bin/env bats
# pexport --format trace, read back by jq and by the Firefox Profiler.

load common
load tracing

# sample TIME_MS PERIOD_MS EVENT FUNCTION...: leaf first, of the thread $TID.
sample() {
    printf 'app 10/%d 5.%03d000: %d %s:\n' "${TID:-10}" "$1" $(($2 * 1000000)) "$3"
    printf '\t1 %s (/app)\n' "${@:4}"
    echo
}

# slices [TID]: "depth name start end", in ms after 5 s, of trace.json. Fails unless they nest.
slices() {
    jq -r --argjson tid "${1:-10}" '
        reduce (.traceEvents[] | select(.tid == $tid and (.ph == "B" or .ph == "E"))) as $e (
            {open: [], done: [], last: 0};
            if $e.ts < .last then error("out of order") else .last = $e.ts end |
            if $e.ph == "B" then .open += [$e]
            elif .open[-1].name != $e.name then error("not nested")
            else .done += [[(.open | length), .open[-1].ts, $e.name, $e.ts]] | .open |= .[:-1] end) |
        if .open != [] then error("left open") else .done end | sort | .[] |
        "\(.[0]) \(.[2]) \(.[1] / 1000 - 5000) \(.[3] / 1000 - 5000)"' trace.json
}

track_names() {
    jq -r '.traceEvents[] | select(.name == "thread_name") | .args.name' trace.json
}

# markers_in_firefox: "name count milliseconds" for the first thread of trace.json.
markers_in_firefox() {
    local profiler=$ROOT/tests/node_modules/.bin/profiler-cli status=0
    PROFILER_CLI_SESSION_DIR=$(mktemp -d /tmp/pflame-test.XXXXXX) # a socket's path must be short
    export PROFILER_CLI_SESSION_DIR
    "$profiler" load "$PWD/trace.json" >/dev/null 3>&- && "$profiler" thread markers --json >shown || status=1
    "$profiler" stop --all >/dev/null
    rm -r "$PROFILER_CLI_SESSION_DIR"
    ((status == 0)) &&
        jq -r '.byType[] | "\(.markerName) \(.count) \(.count * .durationStats.avg | round)"' shown | sort
}

@test "samples in a row become slices, and a gap ends them" {
    {
        sample 1 1 cpu-clock knead main
        sample 2 1 cpu-clock knead main
        TID=11 sample 2 1 cpu-clock sift
        sample 3 1 cpu-clock proof main
        sample 9 1 cpu-clock proof main
    } | pexport --format trace >trace.json
    assert_equal "$(slices)" $'1 main 0 3\n1 main 8 9\n2 knead 0 2\n2 proof 2 3\n2 proof 8 9'
    assert_equal "$(slices 11)" '1 sift 1 2'
    assert_equal "$(markers_in_firefox)" $'knead 1 2\nmain 2 4\nproof 2 2'
}

@test "a wait covers its length, and slices never overlap" {
    {
        sample 50 50 wall-clock nap main
        sample 51 3 wall-clock knead main
        sample 90 30 wall-clock nap main
    } | pexport --format trace >trace.json
    assert_equal "$(slices)" $'1 main 0 90\n2 nap 0 50\n2 knead 50 51\n2 nap 60 90'
}

@test "a sample of cycles covers the usual gap" {
    for time in 10 12 14 16 40; do sample $time 7 cycles knead; done | pexport --format trace >trace.json
    assert_equal "$(slices)" $'1 knead 10 16\n1 knead 38 40'
}

@test "each event has its own tracks; tracepoints, the heap and losses are instants" {
    {
        sample 1 1 cpu-clock knead
        sample 2 1 off-cpu nap
        printf 'app 10/10 5.003000: sched:sched_waking: pid=7\n\t1 wake (/app)\n\t1 main (/app)\n\n'
        printf 'app 10/10 5.004000: 4096 heap:\n\t1 malloc (/app)\n\n'
        echo '# lost : count = 3, time = 5.005000, cpu = 0'
    } | pexport -q --format trace >trace.json
    assert_equal "$(track_names)" 'app 10 (cpu-clock)
app 10 (off-cpu)
app 10 (sched:sched_waking)
app 10 (heap)
(lost)'
    assert_equal "$(jq -r '.traceEvents[] | select(.ph == "i") | .args.detail' trace.json)" \
        $'pid=7 in main;wake\n4096 bytes in malloc\n3 samples'
}

@test "names stay text" {
    printf 'a"\\\033 1 5.001000: 1000000 cpu-clock:\n\t1 x\\"\377\001 (/app)\n\n' | pexport --format trace >trace.json
    assert_equal "$(track_names)" 'a"\\x1b'
    assert_matches "$(slices 1)" '^1 x\\.*\\xff\\x01 0 1$'
}

@test "what has no times is refused, and what is out of order is said to be" {
    run -1 pexport --format trace -o trace.json <<<'main;knead 3'
    assert_contains "$output" "these are folded stacks"
    run -1 pexport --format trace -o trace.json <<<$'app 4201 cycles:\n\t1 knead (/app)'
    assert_contains "$output" "have no times"
    [[ ! -e trace.json ]]
    { sample 9 1 cpu-clock a && sample 2 1 cpu-clock b; } >samples
    run -0 pexport --format trace -o trace.json samples
    assert_contains "$output" "1 sample came after a later one"
    assert_equal "$(slices)" $'1 a 8 9\n1 b 9 9'
}

@test "real calls are slices, with the times that pcalls gives" {
    needs_probes
    prec -q --functions main,knead,proof -- "$SAMPLES/split" 3 >samples
    pexport --format trace samples >trace.json
    pexport --format sqlite -o calls.db samples
    assert_equal "$(slices "$(jq '.traceEvents[0].tid' trace.json)" | cut -d ' ' -f 1,2 | xargs)" \
        '1 main 2 knead 2 proof 2 knead 2 proof 2 knead 2 proof'
    assert_equal "$(markers_in_firefox)" "$(sqlite3 -separator ' ' calls.db \
        'SELECT symbol, count(*), CAST(round(sum(elapsed_time) / 1e6) AS INT) FROM calls_view WHERE id GROUP BY 1')"
}

@test "a call that failed, or never returned, says so" {
    needs_tracing
    prec -q --syscalls -- sh -c 'cd absent; exit 0' | pexport -q --format trace >trace.json
    jq -r '.traceEvents[] | select(.args.detail) | "\(.name): \(.args.detail)"' trace.json >details
    assert_contains "$(<details)" 'chdir: it failed'
    assert_contains "$(<details)" 'exit_group: its exit was not seen'
}
