#!/usr/bin/env bats
# The scripts in samples/ for CI jobs, fleets and the flight recorder.

load common

@test "the CI job keeps its graphs, passes on a like profile and fails on a regression" {
    needs_sampling
    RUNS=3 "$ROOT/samples/ci-gate.sh" base first "$SAMPLES/split" 2
    assert_contains "$(cat first/profile.svg)" '<title>knead ('
    cp -r first/runs base
    RUNS=3 "$ROOT/samples/ci-gate.sh" base same "$SAMPLES/split" 2
    assert_contains "$(cat same/summary.md)" 'Means of 3 old and 3 new runs.'
    run -2 "$ROOT/samples/ci-gate.sh" first/runs first "$SAMPLES/split" 2
    diff -r base first/runs

    grep -v ';proof' first/profile.folded >base.folded
    RUNS=1 run -3 "$ROOT/samples/ci-gate.sh" base.folded same "$SAMPLES/split" 2
    assert_matches "$output" 'grew from [^:]*: [^:]*proof'
    assert_contains "$(cat same/change.svg)" '<title>proof ('
    assert_matches "$(cat same/summary.md)" ': failed.*One run a side'
}

@test "each event of a recording gets a graph of its own" {
    needs_sampling
    prec -q -e cpu-clock,page-faults -o two.data -- "$SAMPLES/mix" 300
    "$ROOT/samples/graph-each-event.sh" two.data
    assert_matches "$(grep '<title>all' two.data.cpu-clock*.svg)" ' m?s, 100%'
    assert_contains "$(grep '<title>all' two.data.page-faults*.svg)" ' page-faults, 100%'
}

@test "200 shards merge to exactly the result of one run" {
    needs_sampling
    needs_command parallel
    prec -q -F 4999 -- "$SAMPLES/mix" 600 >whole.txt
    sed '/^#$/q' whole.txt >opening
    grep -v '^#' whole.txt |
        awk -v RS= -v ORS='\n\n' '{ print >sprintf("shard %03d.part", NR % 200) }'
    for part in *.part; do
        cat opening "$part" >"${part%.part}.txt"
    done
    shards=(shard*.txt)
    assert_equal "${#shards[@]}" 200

    "$ROOT/samples/fold-fleet.sh" "${shards[@]}" >fleet.folded
    pcollapse whole.txt | cmp - fleet.folded
}

@test "systemd accepts the flight recorder's unit" {
    needs_command systemd-analyze
    sed "s|^ExecStart=|&$BUILD/bin/|" "$ROOT/samples/flight-recorder.service" >recorder.service
    run -0 systemd-analyze verify --man=no "$PWD/recorder.service"
    refute_contains "$output" recorder.service
}

@test "the last minutes are drawn from the flight recorder's files, while it runs and after" {
    needs_sampling
    run -1 "$ROOT/samples/last-minutes.sh" 5 .
    # The unit's own command, but for one program and with a file each second.
    local words
    read -ra words < <(sed -n -e 's/ -a / /; s/=1m/=1s/; s/[$]{STATE_DIRECTORY}/./' \
        -e 's/^ExecStart=//p' "$ROOT/samples/flight-recorder.service")
    cp "$SAMPLES/split" early
    cp "$SAMPLES/split" late
    start "${words[@]}" -- sh -c './early 10; ./late 25; touch ready; ./late 1000' 2>messages
    local recorder=$!
    wait_until test -e ready

    "$ROOT/samples/last-minutes.sh" 5 . >all.svg
    assert_contains "$(<all.svg)" '<title>early ('
    assert_contains "$(<all.svg)" '<title>late ('
    kill -TERM $recorder
    assert_exits 143 $recorder # as its command does
    "$ROOT/samples/last-minutes.sh" 0.02 . >last.svg
    refute_contains "$(<last.svg)" '<title>early ('
    assert_contains "$(<last.svg)" '<title>knead ('
}
