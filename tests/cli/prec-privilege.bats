#!/usr/bin/env bats
# prec without root, and where the kernel refuses.

load common
load recording
load unprivileged

setup() {
    common_setup
    publish "$SAMPLES/split"
    PARANOID=$(</proc/sys/kernel/perf_event_paranoid)
}

@test "without privilege it samples user space, and says so" {
    needs_user_space_only
    unprivileged "$PUBLIC/prec" -- "$PUBLIC/split" 3 >samples 2>messages
    fold_samples
    assert_share_or_retry folded '^split;_start;.*;main;bake;knead' 52 68
    assert_contains "$(tail -n 1 messages)" "user space only"
}

# bats test_tags=alone
@test "the rings fit a small locked-memory limit" {
    needs_user_space_only
    for kib in 64 0; do
        ulimit -l "$kib"
        unprivileged "$PUBLIC/prec" -- "$PUBLIC/split" 2 >samples
        fold_samples
        assert_share folded '^split;_start;.*;main;' 90 100
    done
}

# bats test_tags=alone
@test "--argv works with no more locked memory than every user has" {
    needs_user_space_only
    ulimit -l 0
    unprivileged "$PUBLIC/prec" --argv -- env "$PUBLIC/split" 2 >samples
    fold_samples
    assert_share folded '^split[{]2[}];' 90 100
}

@test "a ring that was asked for and cannot be locked names the limit" {
    needs_user_space_only
    ulimit -l 64
    run -1 unprivileged "$PUBLIC/prec" -m 512M -- true
    assert_contains "$output" "ulimit -l"
}

@test "a refusal by the paranoid level gives the level and the command that lowers it" {
    needs_user_space_only
    run -1 unprivileged "$PUBLIC/prec" -a --duration 0.1
    assert_contains "$output" "kernel.perf_event_paranoid is $PARANOID"
    assert_contains "$output" "sysctl kernel.perf_event_paranoid=0"
    run -1 unprivileged "$PUBLIC/prec" -e cpu-clock:k -- true
    assert_contains "$output" "sysctl kernel.perf_event_paranoid=1"
}

@test "another user's process is refused, with the remedy" {
    needs_root
    needs_user_space_only
    start sleep 1000
    run -1 unprivileged "$PUBLIC/prec" -p $! --duration 0.1
    assert_matches "$output" "another user's.*sudo"
}

@test "a refusal by seccomp gives the container option, and the command is not run" {
    run -1 "$PROGRAMS/without-perf-events" prec -- touch ran
    assert_matches "$output" 'seccomp.*--cap-add PERFMON'
    [[ ! -e ran ]]
}

@test "without privilege it gives the share of CPU time that it could not see" {
    needs_user_space_only
    unprivileged "$PUBLIC/prec" -- dd if=/dev/zero of=/dev/null bs=1M count=8000 >samples 2>messages
    assert_matches "$(tail -n 1 messages)" ' (8.|9.|100)% of CPU time spent in the kernel is unseen'
}

@test "an event that happens only in the kernel is refused without privilege, and the command is not run" {
    needs_user_space_only
    run -1 unprivileged "$PUBLIC/prec" -e context-switches -- echo the command ran
    assert_matches "$output" "happens in the kernel.*perf_event_paranoid=1"
    refute_contains "$output" "the command ran"
}
