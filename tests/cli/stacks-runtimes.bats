#!/usr/bin/env bats
# Code that is made at run time, and languages other than C.

load common
load recording
load stacks

JAVA_FLAGS=(-XX:+PreserveFramePointer -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit)
THROUGH_JIT="$START;main;enter"

# Runtimes leave their maps in /tmp.
teardown() {
    [[ ! -e samples ]] || sed -n 's|.*(\(/tmp/perf-[0-9]*\.map\))$|\1|p' samples | sort -u | xargs -r rm -f
    common_teardown
}

build_jit() {
    needs_x86_64
    build jit "$STACKS/jit.c"
}

build_go() {
    needs_command go
    go build -o bakery "$@" "$RUNTIMES/bakery.go"
}

# assert_whole PERCENT: at least so many of the stacks reach their root.
assert_whole() {
    assert_share folded '^[^;]*;\[truncated\]' 0 $((100 - $1))
}

@test "JIT code between native frames is walked through, and the report says how to name it" {
    build_jit
    record_user -- ./jit none
    assert_path runtime_call "$THROUGH_JIT;\[perf-[0-9]+\.map\];runtime_call"
    assert_matches "$(<messages)" "JIT code that no map describes.*--perf-basic-prof"
}

@test "a perf map names it, also when written only at exit" {
    build_jit
    for mode in map late; do
        record_user -- ./jit $mode
        assert_path runtime_call "$THROUGH_JIT;first;runtime_call"
        teardown
    done
}

@test "a forked child's code is named from its parent's map" {
    build_jit
    record_user -- sh -c 'echo $$ >parent; exec ./jit fork'
    rm "/tmp/perf-$(<parent).map"
    assert_path runtime_call "$THROUGH_JIT;first;runtime_call"
}

@test "a jitdump names what was at an address at the time, live and in a recording" {
    build_jit
    record_user -- ./jit dump
    assert_share_or_retry folded "$THROUGH_JIT;first;runtime_call" 42 58
    assert_share_or_retry folded "$THROUGH_JIT;second;runtime_call" 42 58
    prec -q -o recording -- ./jit dump
    pscript -q recording | pcollapse >folded
    assert_share_or_retry folded "$THROUGH_JIT;first;runtime_call" 42 58
    assert_share_or_retry folded "$THROUGH_JIT;second;runtime_call" 42 58
}

@test "each file of a series names JIT code: from a map, a parent's map, or a jitdump" {
    build_jit
    local mode file
    for mode in map fork dump; do
        prec -q -o "$mode" --switch-output=4K -- ./jit "$mode"
        local files=("$mode".2*)
        ((${#files[@]} >= 3))
        for file in "${files[@]}"; do
            pscript -q "$file"
        done >samples
        sed -n 's|.*(\(/tmp/perf-[0-9]*\.map\))$|\1|p' samples | sort -u | xargs -r rm -f
        grep -v '^#' samples | pcollapse -q >folded
        assert_path runtime_call "$THROUGH_JIT;(first|second);runtime_call"
    done
    assert_share folded ';second;runtime_call' 20 80
}

@test "Python's trampolines, which keep no frame pointer, are walked through" {
    build_jit
    record_user -- ./jit python
    assert_path runtime_call "$THROUGH_JIT;first;_PyEval_EvalFrameDefault;runtime_call"
}

@test "python3's native stacks are whole" {
    needs_command python3
    record --no-runtimes -- python3 "$RUNTIMES/bakery.py" 400
    assert_whole 97
    assert_share folded ';Py_RunMain;.*;_PyEval_EvalFrameDefault' 50 100
}

@test "node's functions are named between its native frames" {
    needs_command node
    record -- node --perf-basic-prof --interpreted-frames-native-stack "$RUNTIMES/bakery.js" 600
    assert_whole 95
    assert_share folded ';node::Start;.*bakery\.js[^;]*;[^;]*simmer [^;]*bakery\.js' 5 100
}

@test "node's jitdump serves as well" {
    needs_command node
    record -- node --perf-prof --interpreted-frames-native-stack "$RUNTIMES/bakery.js" 600
    assert_share folded ';node::Start;.*bakery\.js[^;]*;[^;]*simmer [^;]*bakery\.js' 5 100
}

@test "Java's methods are named from the map that it writes at exit, also when prec ends it" {
    needs_command java javac
    javac -d . "$RUNTIMES/Bakery.java"
    start_recording -- java "${JAVA_FLAGS[@]}" Bakery 100000
    # Its samples are held, so there is no telling from them how far it is.
    wait_until pgrep -x -P "$RECORDER" java
    has_worked() {
        (($(ps -o times= -p "$(pgrep -x -P "$RECORDER" java)") >= 2))
    }
    wait_until has_worked
    kill -INT "$RECORDER"
    assert_exits 130 "$RECORDER"
    fold_samples
    assert_whole 95
    assert_share folded ';JavaMain;.*;[^;]*Bakery\.(simmer|stock)' 10 100
}

@test "a Rust thread's stacks are whole, with inlined calls" {
    needs_command rustc
    rustc -O -g "$RUNTIMES/bakery.rs" -o bakery
    record_user -- ./bakery 100
    assert_path bakery::stock "$THREAD;.*;bakery::main::[^;]*closure[^;]*;bakery::stock"
    refute_contains "$(<folded)" ';_ZN'
}

@test "Go's goroutines and its own threads are whole, through the vdso too" {
    build_go
    record_user -- ./bakery
    assert_whole 98
    assert_share folded '^bakery;runtime\.goexit[^;]*;main\.main[^;]*;main\.bake;main\.knead' 10 90
    assert_share folded '^bakery;runtime\.goexit[^;]*;main\.main[^;]*;main\.bake;main\.watchClock;time\.Now;' 5 90
}

@test "a stripped Go program is named from its runtime's table" {
    for mode in exe pie; do
        build_go -buildmode=$mode -ldflags='-s -w'
        record_user -- ./bakery
        assert_whole 98
        assert_share folded '^bakery;runtime\.goexit;main\.main[^;]*;main\.bake;main\.knead' 10 90
    done
}

@test "a BPF program is named, whether it was loaded before the recording or during it" {
    needs_kernel_sampling
    "$PROGRAMS/filtered" 0 >/dev/null || skip "may not load BPF programs"
    [[ $(cat /proc/sys/net/core/bpf_jit_{enable,kallsyms} | xargs) == [12]\ 1 ]] ||
        skip "this kernel does not compile and list BPF programs"
    record -- "$PROGRAMS/filtered" 200
    assert_share folded ';main;.*;bpf_prog_[0-9a-f]+_sieve' 30 100
    start "$PROGRAMS/filtered" 100000 >said
    wait_until grep -q ready said
    record -p $! --duration 0.3
    assert_share folded ';main;.*;bpf_prog_[0-9a-f]+_sieve' 30 100
    prec -q -p $! --duration 0.3 -o recording
    pscript -q recording | pcollapse >folded
    assert_share folded ';main;.*;bpf_prog_[0-9a-f]+_sieve' 30 100
}
