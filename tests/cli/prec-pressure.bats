#!/usr/bin/env bats
# prec when it cannot keep up, or its reader cannot.

load common
load recording

@test "a reader that stalls holds up neither the command nor the sampling" {
    compile_with_frame_pointers deep
    prec -F 4000 --call-graph fp -- sh -c './deep 100 && touch finished' | {
        wait_until test -e finished
        cat >samples
    }
    assert_between "$(stat -c %s samples)" 8000000 1000000000
    assert_equal "$(total lost)" 0
    fold_samples
    assert_between "$(weight folded ';bottom')" 1600 2600
}

# Without address randomisation, the kernel copies no more stack than there is. A large environment
# makes every sample its full size, so that a small ring holds only a few.
deepen_stacks() {
    export PADDING
    printf -v PADDING %32768s ''
}

@test "losses are marked where they happened, counted, and passed on by pcollapse" {
    deepen_stacks
    # While prec is stopped, the ring overflows.
    record -m 256K -- sh -c "kill -STOP \$PPID; '$SAMPLES/split' 2; kill -CONT \$PPID; '$SAMPLES/split' 2"
    local lost
    lost=$(total lost)
    assert_between "$lost" 150 500
    assert_between "$((lost + $(total samples)))" 330 500
    assert_equal "$(awk -F '[ ,]' '/^# lost : count = .*, time = .*, cpu = / { n += $6 } END { print n }' samples)" "$lost"
    assert_contains "$(<messages)" "larger -m"
    assert_contains "$(tail -n 1 messages)" ", $lost lost"
    assert_contains "$(pcollapse samples 2>&1 >folded)" "$lost samples were lost"
}

@test "a loss is marked in its place though the command never comes back to that CPU" {
    (($(nproc) > 1)) || skip "needs two CPUs"
    deepen_stacks
    record -m 256K -- taskset -c 0 sh -c "kill -STOP \$PPID; '$SAMPLES/split' 2
        exec taskset -c 1 sh -c 'kill -CONT \$PPID; sleep 0.5; exec \"$SAMPLES/deep\" 10'"
    assert_between "$(sed '/ bottom+0x/q' samples | awk -F '[ ,]' '/^# lost : .*, cpu = 0$/ { n += $6 }
        END { print n }')" 150 "$(total lost)"
}

@test "a loss just before the command ends is counted too" {
    deepen_stacks
    start_recording -m 256K -- sh -c "echo \$\$ >pid; kill -STOP \$PPID; exec '$SAMPLES/split' 2"
    wait_until test -s pid
    wait_until has_ended "$(<pid)"
    kill -CONT "$RECORDER"
    wait "$RECORDER"
    assert_between "$(total lost)" 140 260
    assert_between "$(($(total lost) + $(total samples)))" 160 260
}

# peak_kib SAMPLES: prec's peak memory while it takes that many.
peak_kib() {
    command time -f %M -o peak prec -q -e page-faults -c 1 --call-graph dwarf,512 \
        -- "$PROGRAMS/faults" "$1" | tail -n 1 >samples
    assert_between "$(total samples)" "$(($1 / 2))" "$(($1 * 2))" && cat peak
}

@test "memory does not grow with the length of a run" {
    needs_command time
    needs_plain_build
    local short long
    short=$(peak_kib 150000)
    long=$(peak_kib 1200000)
    assert_between "$long" 1 "$((short + 16 * 1024))"
}
