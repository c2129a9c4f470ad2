#!/usr/bin/env bats
# Time that sampling by task would miss: brief threads, and the children of an attached process.

load common
load recording
load unprivileged

# bats test_tags=alone
@test "with privilege, brief threads are sampled, and nothing else is" {
    needs_system_sampling
    start sh -c 'while :; do :; done'
    record -- "$PROGRAMS/brief-jobs" 1000
    assert_between "$(($(total samples) + $(total lost)))" 700 1400
    assert_share folded '^brief-jobs;' 100 100
    assert_share folded '^brief-jobs;[^[].*;do_job' 30 99
}

# bats test_tags=alone
@test "so are those of an attached process, into a recording" {
    needs_system_sampling
    start "$PROGRAMS/brief-jobs" 100000
    local server=$!
    prec -q -o jobs.data -p "$server" -- sh -c \
        "until [ \$(cut -d ' ' -f 14 /proc/$server/stat) -ge 100 ]; do sleep 0.1; done"
    pscript -q jobs.data >samples
    fold_samples
    assert_between "$(weight folded ';do_job')" 400 3000
    assert_share folded '^brief-jobs;' 100 100
}

@test "new threads are announced, although one was being started as prec attached" {
    needs_sampling
    start "$PROGRAMS/brief-jobs" 100000 0
    local server=$!
    wait_until grep -qx brief-jobs "/proc/$server/comm"
    for _ in {1..40}; do
        prec -q -F 20000 --call-graph fp -p "$server" --duration 0.03
    done >samples
    assert_between "$(grep -c '^brief-jobs ' samples)" 40 1e9
    assert_equal "$(awk '/^:/' samples)" ''
}

# bats test_tags=alone
@test "a long thread is not counted twice once its neighbours are sampled by CPU" {
    needs_system_sampling
    record -- sh -c "'$PROGRAMS/brief-jobs' 300 & '$SAMPLES/split' 5; wait"
    assert_between "$(weight folded '^split;')" 400 600
}

@test "without privilege the missing time is reported, and a higher rate finds it" {
    publish "$PROGRAMS/brief-jobs"
    needs_user_space_only
    # There may be no sample at all, and so nothing to fold.
    unprivileged "$PUBLIC/prec" -- "$PUBLIC/brief-jobs" 1000 >samples 2>messages
    assert_matches "$(<messages)" "only 0\.[0-2]. s of the command's .* of CPU time was sampled; .* sudo, or a higher -F"
    local before
    before=$(count_lines -F ' do_job+0x' samples)
    record_unprivileged -F 20000 --call-graph dwarf,1024 -- "$PUBLIC/brief-jobs" 1000
    assert_between "$(weight folded ';do_job')" "$((40 * before + 2000))" 100000
}

@test "it is reported of an attached process too" {
    publish "$PROGRAMS/brief-jobs"
    needs_user_space_only
    start "${UNPRIVILEGED[@]}" "$PUBLIC/brief-jobs" 100000
    local server=$!
    wait_until grep -q brief-jobs "/proc/$server/comm"
    unprivileged "$PUBLIC/prec" -p "$server" -- sh -c \
        "until [ \$(cut -d ' ' -f 14 /proc/$server/stat) -ge 50 ]; do sleep 0.1; done" >samples 2>messages
    assert_matches "$(<messages)" "only .* of the target's .* of CPU time was sampled"
}

@test "nothing is said to be missing of a steady program, in the kernel or out of it" {
    for event in cpu-clock cpu-clock:u; do
        record -e "$event" -- sh -c "'$SAMPLES/split' 3; dd if=/dev/zero of=/dev/null bs=4k count=1000000"
        refute_contains "$(<messages)" "was sampled"
    done
}

# A shell, a shell that it has started, and a busy program that that has.
start_master() {
    start sh -c "sh -c '\"$SAMPLES/split\" 1000; :'; :" >/dev/null
    MASTER=$!
    wait_until pgrep -s "$MASTER" -x split >/dev/null
}

@test "-p says that children are left out, and --tree takes them in" {
    start_master
    prec -p "$MASTER" --duration 0.2 >samples 2>messages
    assert_contains "$(<messages)" "2 child processes started before the attach, and are left out; add --tree"
    refute_contains "$(<samples)" knead
    start_recording -p "$MASTER" --tree
    wait_until has_sampled knead 20
    stop_recording
    refute_contains "$(<messages)" "left out"
    assert_share folded '^split;_start;.*;main;' 90 100
    assert_contains "$(head -n 1 folded)" "pid $MASTER (sh) and descendants"
}

@test "pstat takes --tree too" {
    start_master
    run -0 pstat -x , -e task-clock -p "$MASTER" --tree --duration 0.3
    assert_between "$(grep -h task-clock <<<"$output" | cut -d , -f 1)" 1 1000
}

@test "children that were named are not said to be left out, nor is prec itself" {
    start_master
    prec -p "$(pgrep -s "$MASTER")" --duration 0.1 >samples 2>messages
    refute_contains "$(<messages)" "left out"
    sh -c 'prec -p $$ -- sleep 0.1; :' >samples 2>messages
    refute_contains "$(<messages)" "left out"
}

@test "--tree needs -p" {
    run -2 prec --tree -- true
    assert_contains "$output" "--tree needs -p"
}
