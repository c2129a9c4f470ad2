#!/usr/bin/env bats
# The threads that read a stack while they hold its thread still.

load common
load recording
load unprivileged

assert_true_turns() {
    assert_equal "$(weight folded ';from_red;.*;in_blue|;from_blue;.*;in_red')" 0
    local levels
    levels=$(printf ';descend%.0s' {1..25})
    assert_share folded ";from_red$levels;in_red|;from_blue$levels;in_blue" "$1" 100
}

@test "a chain that changes every few microseconds gets no false frame" {
    record -- "$PROGRAMS/deep-turns" 1000
    assert_true_turns 50
    record -- "$PROGRAMS/deep-turns" 1000 thread
    assert_true_turns 50
}

# bats test_tags=alone
@test "nor does it without privilege, on CPUs that are overloaded" {
    publish "$PROGRAMS/deep-turns"
    needs_user_space_only
    for _ in $(seq "$((2 * $(nproc)))"); do
        start sh -c 'while :; do :; done'
    done
    record_unprivileged -- "$PUBLIC/deep-turns" 1000 thread
    assert_true_turns 1
}

@test "readers are started for a deep program, and not for a shallow one" {
    local count_readers="grep -l 'held reader' /proc/\$PPID/task/*/comm | wc -l >readers"
    record -e cpu-clock:u -- sh -c "'$SAMPLES/split' 2; '$PROGRAMS/family'; $count_readers"
    assert_equal "$(<readers)" 0
    record -e cpu-clock:u -- sh -c "'$SAMPLES/deep' 100; $count_readers"
    assert_between "$(<readers)" 1 "$(nproc --all)"
}
