#!/usr/bin/env bats
# prec --syscalls and --functions, on programs whose calls are known.

load common
load tracing

setup() {
    common_setup
    needs_probes
    CALLS=$PROGRAMS/calls
}

# play SCENE COUNT: traces it, and leaves the file samples.
play() {
    prec -q --functions 'k_*' -- "$CALLS" "$@" >samples
}

# "path=count" for each call path, on one line.
paths() {
    pcalls -q --graph -x '|' samples | awk -F '|' '!/^#/ && sub(/^[^;]*;/, "", $1) { print $1 "=" $3 }' |
        sort | paste -s -d ' '
}

has_probes() {
    in_tracefs grep -q "^p:pflame_$1/" uprobe_events
}

has_no_probes() {
    in_tracefs cat uprobe_events >probes
    refute_contains "$(<probes)" ":pflame_$1/"
}

# Starts `calls serve`, which plays a round for each line written to descriptor 8.
start_server() {
    mkfifo requests
    exec 8<>requests
    # shellcheck disable=SC2016 # the inner shell expands it
    start sh -c 'exec "$1" serve 3 <requests >ready 8>&-' - "$CALLS"
    SERVER=$!
    wait_until test -s ready
}

request_until_traced() {
    echo >&8
    sleep 0.1
    grep -q 'function:exit.* k_nested+' samples
}

attach() {
    start prec -q --functions 'k_*' -p "$SERVER" >samples 8>&-
    RECORDER=$!
    wait_until request_until_traced
}

@test "system calls and errors are counted as by strace -c" {
    needs_strace
    local command=(sh -c "'$CALLS' syscalls 500; ls / >/dev/null")
    strace -f -c -U name,calls,errors -o strace.txt "${command[@]}"
    prec -q --syscalls -- "${command[@]}" | pcalls -q --summary -x , >ours.txt
    # strace leaves out calls that never return. How often the shell waits is up to the scheduler.
    local unsteady='^(exit_group|wait4|rt_sigreturn) '
    assert_equal "$(awk -F , '!/^#/ { calls[$3] += $4; errors[$3] += $5 }
                              END { for (name in calls) print name, calls[name], errors[name] }' ours.txt |
        grep -vE "$unsteady" | sort)" \
        "$(awk '$2 ~ /^[0-9]+$/ && $1 != "total" { print $1, $2, $3 + 0 }' strace.txt | grep -vE "$unsteady" | sort)"
    assert_contains "$(<ours.txt)" ,getppid,500,0,
}

@test "a long run of system calls is counted exactly" {
    prec -q --syscalls -- "$CALLS" syscalls 50000 >samples
    assert_contains "$(hits samples)" getppid=50000
}

@test "times are in nanoseconds, and stacks come only with -g" {
    play nested 1
    assert_matches "$(grep -m 1 -v '^#' samples)" ' [0-9]+\.[0-9]{9}: .* k_nested\+0x0 '
    refute_contains "$(<samples)" ' main+'
    prec -q -g --functions k_leaf -- "$CALLS" nested 2 >samples
    assert_matches "$(pcollapse -q samples)" ';main;k_nested;k_leaf 2$'
    assert_equal "$(hits samples)" k_leaf=2
}

@test "nested calls, and a function of one instruction" {
    play nested 7
    assert_equal "$(paths)" 'k_nested;k_empty=7 k_nested;k_leaf=7 k_nested=1'
    assert_equal "$(pcalls samples 2>&1 >/dev/null)" ''
}

@test "recursion deeper than the kernel's return probes go" {
    play recursion 200
    assert_equal "$(hits samples)" k_recurse=200
    assert_equal "$(pcalls --tree -x , samples | tail -n 1 | cut -d , -f 4,10)" 199,
}

@test "exceptions are caught as when untraced, and close the calls that they unwind" {
    play exceptions 10
    assert_equal "$(paths)" 'k_catch;k_between;k_throw=10 k_catch;k_between=10 k_catch;k_leaf=5 k_catch=1'
    assert_contains "$(pcalls samples 2>&1)" '10 with no exit'
}

@test "longjmp" {
    play longjmp 6
    assert_equal "$(paths)" 'k_land;k_jump=6 k_land;k_leaf=1 k_land=1'
    assert_contains "$(pcalls samples 2>&1)" ': 6 with no exit'
}

@test "a tail call ends its caller" {
    [[ $(uname -m) == x86_64 ]] || skip "a tail call by pointer may use any register here"
    play tails 5
    assert_equal "$(paths)" 'k_tails;k_leaf=10 k_tails;k_tail=5 k_tails;k_tail_by_pointer=5 k_tails=1'
    assert_equal "$(pcalls samples 2>&1 >/dev/null)" ''
}

@test "a cold part is no entry, and its returns are exits" {
    grep -qa k_split.cold "$CALLS" || skip "this compiler made no cold part"
    play cold 8
    assert_equal "$(paths)" 'k_cold;k_split;k_rare=4 k_cold;k_split=8 k_cold=1'
    assert_equal "$(pcalls samples 2>&1 >/dev/null)" ''
}

@test "a computed goto is no exit, and is not probed" {
    play interpret 5
    assert_equal "$(paths)" 'k_interpret;k_leaf=5 k_interpret=1'
    assert_equal "$(grep -c 'function:exit.* k_interpret+' samples)" 1
}

@test "a change of stacks counts no call twice" {
    play signals 4
    assert_equal "$(hits samples)" 'k_handler=4 k_leaf=4 k_raise=4'
    play coroutines 4
    assert_equal "$(hits samples)" 'k_resume=4 k_yield=4'
}

@test "conditional tail jumps, loops to the start, and entries that the kernel cannot probe" {
    [[ $(uname -m) == x86_64 ]] || skip "the functions are x86-64 assembly"
    cc -O2 "$FIXTURES/by-hand.c" -o by-hand
    prec -q --functions 'k_*' -- ./by-hand >samples
    assert_equal "$(paths)" 'k_count_down=6 k_if_positive=6 k_locked=3'
    assert_equal "$(pcalls samples 2>&1 >/dev/null)" ''
}

@test "threads and children are followed" {
    play family 5
    assert_equal "$(hits samples)" 'k_empty=15 k_family=1 k_leaf=15 k_nested=3'
    assert_equal "$(pcalls -q --by thread -x , samples | grep -c ,k_leaf,5,)" 3
}

@test "globs match demangled names" {
    prec -q --functions 'shop::weigh<*' -- "$CALLS" templates 3 >samples
    assert_equal "$(hits samples)" 'shop::weigh<int>=3 shop::weigh<long>=3'
}

@test "a library's function goes by the name that was asked for" {
    prec -q --functions getppid,__close@libc -- "$CALLS" syscalls 9 >samples
    assert_equal "$(hits samples)" '__close=9 getppid=9'
}

@test "a function that is picked at load time is refused, not miscounted" {
    run -1 prec --functions strlen@libc -- touch ran
    assert_matches "$output" "IFUNC.*'\*strlen_\*'"
    [[ ! -e ran ]]
}

@test "a Go program runs as it does untraced, and the notice says that counts may be high" {
    needs_command go
    go build -o bakery "$FIXTURES/runtimes/bakery.go"
    prec --functions main.knead -- ./bakery >samples 2>messages
    assert_contains "$(<messages)" 'is in Go'
    assert_between "$(hits samples | sed 's/main.knead=//')" 800 1600
}

@test "functions and system calls nest, also through a recording" {
    prec -q -o calls.data --syscalls --functions k_interpret -- "$CALLS" interpret 4
    pscript -q --ns calls.data >samples
    assert_contains "$(paths)" 'k_interpret;clock_nanosleep=3'
}

@test "-p traces threads that start later, and the process carries on" {
    start_server
    attach
    exec 8>&-
    wait "$SERVER"
    wait "$RECORDER"
    assert_contains "$(paths)" 'k_nested;k_leaf='
    assert_matches "$(pcalls -q --tree samples)" 'k_serve  \(no entry\)'
}

# bats test_tags=alone
@test "probes are removed at the end, on a failure and on each signal" {
    local signal
    start prec -q --functions k_leaf --functions missing -- "$CALLS" nested
    assert_exits 1 $!
    has_no_probes $!
    start_server
    ulimit -c 0
    for signal in INT:0 TERM:0 HUP:0 QUIT:131; do
        attach
        has_probes "$RECORDER"
        kill "-${signal%:*}" "$RECORDER"
        assert_exits "${signal#*:}" "$RECORDER"
        has_no_probes "$RECORDER"
    done
}

# bats test_tags=alone
@test "probes are removed when the reader goes" {
    start_server
    mkfifo stream
    start head -n 1 stream >first
    start prec -q --functions 'k_*' -p "$SERVER" >stream
    assert_exits 1 $!
    [[ -s first ]]
    has_no_probes $!
}

# bats test_tags=alone
@test "the next run clears the probes of a killed one, and not those of a running one" {
    start_server
    attach
    play nested 1
    has_probes "$RECORDER"
    kill -KILL "$RECORDER"
    assert_exits 137 "$RECORDER"
    play nested 1
    has_no_probes "$RECORDER"
}

@test "what cannot be probed is named, and the command is not run" {
    run -1 prec --functions 'k_leaf,nothing*' -- "$CALLS" serve
    assert_contains "$output" "matches 'nothing*'"
    refute_contains "$output" ready
    run -1 prec --functions main@libnone -- true
    assert_contains "$output" "cannot find the object 'libnone'"
    run -1 prec --functions main -- "$ROOT/tests/run"
    assert_contains "$output" 'not an ELF file'
}

@test "without privilege, tracing says what it needs" {
    local nobody=(setpriv --reuid=65534 --regid=65534 --clear-groups /proc/self/fd/7)
    run -1 "${nobody[@]}" --syscalls -- true 7<"$BUILD/bin/prec"
    assert_contains "$output" sudo
    run -1 "${nobody[@]}" --functions main -- true 7<"$BUILD/bin/prec"
    assert_contains "$output" sudo
}

@test "a trace with no call says so" {
    prec -q --functions k_jump -- "$CALLS" nested >samples
    run -1 pcalls samples
    assert_contains "$output" 'no call was made'
}
