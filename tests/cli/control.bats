#!/usr/bin/env bats
# -D -1 and --control, of prec and pstat.

load common
load recording
load unprivileged

CONTROLLED=(-D -1 --control 'fifo:ctl,ack')

setup() {
    common_setup
    needs_sampling
    mkfifo -m 666 ctl ack
    exec {CTL}<>ctl {ACK}<>ack
}

# tell COMMAND: and checks that the reply is what perf gives.
tell() {
    echo "$1" >&"$CTL"
    assert_equal "$(timeout 60 head -c 5 <&"$ACK" | od -An -c | xargs)" 'a c k n 0'
}

@test "only the measured phases are sampled, however many there are" {
    record "${CONTROLLED[@]}" -- "$PROGRAMS/phases" 10 40
    assert_equal "$(weight folded ';warm_up')" 0
    assert_between "$(weight folded ';main;measured')" 340 480
    refute_contains "$(<messages)" 'was sampled'
}

@test "so it is in a recording, and in a series of them" {
    prec -q -o data --switch-output=100ms "${CONTROLLED[@]}" -- "$PROGRAMS/phases" 4 100
    pscript -q data.* >samples
    fold_samples
    assert_equal "$(weight folded ';warm_up')" 0
    assert_between "$(weight folded ';main;measured')" 340 480
}

# bats test_tags=alone
@test "no waiting counts while sampling is disabled" {
    needs_kernel_sampling
    local mode enabled_ns
    for mode in --off-cpu --wall; do
        record "$mode" "${CONTROLLED[@]}" -- "$PROGRAMS/phases" 4 100
        pcollapse -q samples >folded
        assert_equal "$(weight folded ';warm_up')" 0
        assert_between "$(weight folded ';measured;.*sleep')" 399000000 600000000
        # A thread that was blocked throughout has waited for just the time that was enabled.
        enabled_ns=$(awk '/^# duration :/ { printf "%.0f", $4 * 1e9 }' samples)
        assert_between "$(weight folded ';stand_by')" $((enabled_ns * 95 / 100)) $((enabled_ns * 105 / 100))
    done
}

# bats test_tags=alone
@test "brief threads are sampled by CPU in each phase, and in no other" {
    needs_system_sampling
    record "${CONTROLLED[@]}" -- "$PROGRAMS/phases" 8 100 brief
    assert_between "$(($(total samples) + $(total lost)))" 560 1120
    assert_share folded '^phases;' 100 100
    assert_equal "$(weight folded ';warm_up')" 0
}

@test "the notice of unsampled time is of the measured phases" {
    publish "$PROGRAMS/phases"
    needs_user_space_only
    mkfifo -m 666 "$PUBLIC/ctl" "$PUBLIC/ack"
    local controlled=(-D -1 --control "fifo:$PUBLIC/ctl,$PUBLIC/ack")
    # It is the user's part of 0.9 s, of the 2.1 s that the whole program takes.
    unprivileged "$PUBLIC/prec" "${controlled[@]}" -- env -C "$PUBLIC" ./phases 3 300 brief \
        >samples 2>messages
    assert_matches "$(<messages)" "only 0\.[0-2]. s of the command's 0\.[1-8]. s of CPU time"
    unprivileged "$PUBLIC/prec" "${controlled[@]}" -- env -C "$PUBLIC" ./phases 3 200 kernel \
        >samples 2>messages
    refute_contains "$(<messages)" 'was sampled'
    assert_matches "$(<messages)" 'the (8.|9.|100)% of CPU time spent in the kernel'
}

@test "an attached process is driven from outside, and stop ends the run" {
    start "$SAMPLES/split" 10000
    local target=$!
    start_recording -D -1 --control "fd:$CTL,$ACK" -p "$target"
    tell ping
    tell disable
    assert_equal "$(count_lines '^split' samples)" 0
    tell enable
    tell enable
    wait_until has_sampled knead 20
    tell stop
    assert_exits 0 "$RECORDER"
    kill -0 "$target"
}

@test "stop ends a command as --duration does" {
    start_recording --control fifo:ctl,ack -- sleep 100
    tell stop
    assert_exits 0 "$RECORDER"
}

@test "a program that starts while sampling is disabled does not enable it" {
    prec --control fifo:ctl,ack -- sh -c \
        "echo disable >ctl; head -c 5 ack >/dev/null; '$SAMPLES/split' 2; exec '$SAMPLES/split' 2" \
        >samples 2>messages
    assert_equal "$(count_lines '^split' samples)" 0
    refute_contains "$(<messages)" 'was sampled'
}

@test "commands may come together, end as perf allows, and need no reply" {
    start_recording -D -1 --control fifo:ctl -- "$SAMPLES/split" 10000
    printf 'ping\ndisable\0\nenable' >&"$CTL"
    wait_until has_sampled knead 20
    echo stop >&"$CTL"
    assert_exits 0 "$RECORDER"
}

@test "other commands are reported, and acknowledged if perf would do that" {
    start_recording --control fifo:ctl,ack -- sleep 100
    echo bake >&"$CTL"
    tell 'disable cpu-clock'
    tell evlist
    tell stop
    assert_exits 0 "$RECORDER"
    assert_equal "$(count_lines ignoring messages)" 3
    run -1 read -r -t 0 -u "$ACK"
}

@test "a descriptor whose writer has gone is not read again" {
    local TIMEFORMAT=%U+%S
    { time prec -q --control fd:7 -- sleep 2 7< <(echo ping) >samples 2>messages; } 2>cpu
    assert_between "$(awk -F + '{ printf "%.0f", 1000 * ($1 + $2) }' cpu)" 0 1200
}

@test "a program is still answered after prec has failed, or has stopped measuring" {
    run -1 timeout 60 prlimit --fsize=8000 prec -o data "${CONTROLLED[@]}" -- \
        sh -c "'$PROGRAMS/phases' 8 50 && touch survived"
    assert_contains "$output" 'runs on'
    rm survived
    run -0 timeout 60 pstat --duration 0.3 "${CONTROLLED[@]}" -- \
        env --ignore-signal=TERM sh -c "'$PROGRAMS/phases' 4 50 && touch survived"
    [[ -e survived ]]
}

# bats test_tags=alone
@test "pstat counts only the measured phases, in each run" {
    "$PROGRAMS/clocked" all pstat -r 2 -x, -e task-clock -o counts "${CONTROLLED[@]}" -- \
        "$PROGRAMS/phases" 4 50
    # Each run also warms up for five times 50 ms.
    assert_between "$(awk -F , '/task-clock/ { printf "%.0f", $1 }' counts)" 195 $(($(<all) / 2 - 245))
}

@test "wrong uses are refused before the command starts" {
    touch plain
    for command in prec pstat; do
        run -2 "$command" -D -1 -- touch started
        run -2 "$command" -D -2 --control fifo:ctl -- touch started
        for spec in ctl fifo: fifo:,ack fd: fd:x fd:1,x fd:99999999999; do
            run -2 "$command" --control "$spec" -- touch started
        done
        for spec in fifo:absent fifo:plain fifo:ctl,plain; do
            run -1 "$command" --control "$spec" -- touch started
            assert_contains "$output" 'no such FIFO; mkfifo makes one'
        done
        run -1 "$command" --control fd:99 -- touch started
        assert_contains "$output" 'descriptor 99 is not open for reading'
    done
    [[ ! -e started ]]
}
