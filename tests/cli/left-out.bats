#!/usr/bin/env bats
# A build made with WITHOUT=all says what it lacks. Only the sources that ask are compiled again
# here; tests/systems makes a whole one.

load common
load recording

LEAN=$BATS_FILE_TMPDIR

setup_file() {
    [[ ! ${SANITIZER_REPORTS:-} ]] || return 0
    local sources command
    mapfile -t sources < <(cd "$ROOT" && grep -l '"built_in.h"' lib/*/*.c)
    local objects=("${sources[@]/%.c/.o}")
    objects=("${objects[@]/#/$LEAN/}")
    make -s -j"$(nproc)" -C "$ROOT" BUILD="$LEAN" WITHOUT=all CFLAGS=-Werror "${objects[@]}"
    for command in prec preport; do
        cc "$BUILD/cmd/$command.o" "${objects[@]}" "$BUILD"/lib{cli,pflame}.a -pthread \
            -ldw -lelf -lzstd -lz -ldl -lm -o "$LEAN/$command"
    done
}

setup() {
    common_setup
    needs_plain_build
    needs_sampling
    PATH=$LEAN:$PATH
}

needs_x86() {
    [[ $(uname -m) == x86_64 ]] || skip "only x86 needs Capstone for that"
}

@test "stacks are whole and named, with nothing to say" {
    record -e cpu-clock:u -- "$SAMPLES/split" 1
    assert_contains "$(<folded)" ';main;bake;knead;spin '
    refute_contains "$(<messages)" 'leaves'
}

@test "probes are refused before the command starts" {
    needs_x86
    needs_root
    run -1 prec --functions knead -- "$SAMPLES/split" 1
    assert_contains "$output" "is probed with Capstone, which this build leaves out"
}

@test "an annotation has its source lines, and says why it has no instructions" {
    record --srcline -- "$SAMPLES/split" 1
    run -0 preport --annotate knead samples
    assert_contains "$output" "No instructions, as this build leaves Capstone out"
    assert_contains "$output" "sink += i * i"
}

@test "code with no unwind tables is truncated, and the message names both remedies" {
    needs_x86
    compile split split -fno-asynchronous-unwind-tables
    record -- ./split 1
    assert_share folded ';main;knead' 0 0
    assert_contains "$(<messages)" "-fasynchronous-unwind-tables, or pflame with Capstone"
}

@test "a virtual machine is left to its perf map" {
    needs_x86
    needs_command node
    local script='function knead() { for (const end = Date.now() + 200; Date.now() < end;); } knead()'
    record -- node -e "$script"
    assert_contains "$(<messages)" "is read with Capstone, which this build of pflame leaves out"
    assert_share folded knead 0 0
}

@test "C++ names stay mangled, and c++filt mends them" {
    needs_command c++filt
    echo 'namespace oven { KEEP void heat(int ms) { spin(ms); } } int main() { oven::heat(50); }' |
        c++ -O1 -include "$ROOT/samples/spin.h" -x c++ - -o oven
    record -- ./oven
    assert_contains "$(<messages)" "oven: its names stay mangled, as this build leaves libiberty out"
    assert_contains "$(<folded)" ';main;_ZN4oven4heatEi'
    assert_contains "$(c++filt -p <samples | pcollapse)" ';main;oven::heat'
}

@test "MiniDebugInfo is passed over with a notice" {
    needs_command xz
    strip "$SAMPLES/split" -o split
    xz -0 <"$SAMPLES/split" >mini.xz
    objcopy --add-section .gnu_debugdata=mini.xz split
    record -- ./split 1
    assert_contains "$(<messages)" "split: its MiniDebugInfo is not read, as this build leaves liblzma out"
}
