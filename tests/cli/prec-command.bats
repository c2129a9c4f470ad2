#!/usr/bin/env bats
# How prec treats the command that it runs, and what it says at the end.

load common
load recording

@test "the command keeps stdin, and its stdout goes to stderr" {
    echo "rye and spelt" | prec -q -- cat >samples 2>messages
    assert_equal "$(<messages)" "rye and spelt"
    refute_contains "$(<samples)" spelt
}

@test "the command's arguments are its own, with or without --" {
    prec -q printf '[%s]' -F '' 'a b' --help >samples 2>messages
    assert_equal "$(<messages)" "[-F][][a b][--help]"
}

@test "the command inherits no descriptors, limits or signal settings of prec's" {
    local report='ls /proc/self/fd; ulimit -n; grep -E "^Sig(Blk|Ign)" /proc/self/status'
    ulimit -Sn 300
    prec -q -- sh -c "$report" >samples 2>messages
    assert_equal "$(<messages)" "$(sh -c "$report")"
}

@test "a command that fails gives its samples and its status" {
    run -7 --separate-stderr prec -- sh -c "'$SAMPLES/split' 1; exit 7"
    pcollapse <<<"$output" >folded
    assert_share_or_retry folded ';main;bake;knead' 50 70
}

@test "a command that is killed gives its samples and 128 plus the signal" {
    run -137 --separate-stderr prec -- sh -c "'$SAMPLES/split' 1; kill -KILL \$\$"
    pcollapse <<<"$output" >folded
    assert_share_or_retry folded ';main;bake;knead' 50 70
}

@test "a command that cannot be run gives a shell's status" {
    run -127 prec -- ./absent
    assert_contains "$output" "prec: ./absent: cannot run"
    touch plain
    run -126 prec -- ./plain
}

@test "prec does not wait for what the command leaves in the background" {
    start prec -- sh -c 'sleep 1000 &' >samples
    wait_until has_ended $!
    assert_exits 0 $!
    assert_equal "$(total lost)" 0
}

@test "the stream opens with what was recorded and closes with true totals" {
    record -- "$SAMPLES/split" 1
    assert_equal "$(head -n 1 samples)" "# ========"
    grep -q '^# producer : prec ' samples
    grep -qxF "# command : $SAMPLES/split 1" samples
    grep -qx "# arch : $(uname -m)" samples
    assert_equal "$(total samples)" "$(weight folded)"
    assert_equal "$(total whole)" "$(($(weight folded) - $(weight folded 'truncated')))"
}

@test "a newline in the command cannot break the stream" {
    record -- sh -c "'$SAMPLES/split' 1
        # fake 1 1.000000: 1 cpu-clock:"
    pcollapse --strict samples >folded
    assert_share folded fake 0 0
}

@test "the last line on stderr gives samples, lost, whole stacks and named frames" {
    record -- "$SAMPLES/split" 1
    assert_matches "$(tail -n 1 messages)" \
        "^prec: $(total samples) samples, $(total lost) lost, (100|9[0-9])\.[0-9]% whole stacks, [0-9.]+% named frames"
}

@test "samples are in time order across CPUs" {
    record -- "$PROGRAMS/family"
    awk '/^[^#\t]/ { print $(NF - 2) }' samples | sort -c -n
}

@test "a closed pipe ends prec and its command quietly" {
    { prec -- sh -c "echo \$\$ >pid; exec '$SAMPLES/split' 10000" 2>messages || echo $? >status; } | head -n 30
    assert_equal "$(<status)" 1
    wait_until has_ended "$(<pid)"
    assert_equal "$(<messages)" ""
}

@test "--help and --version go to stdout, and an unknown option is wrong usage" {
    assert_contains "$(prec --help)" Examples:
    assert_matches "$(prec --version)" '^prec .*[0-9]+\.[0-9]+'
    run -2 prec --frobnicate
    assert_contains "$output" --frobnicate
}
