#!/usr/bin/env bats
# A recording carries its names.

load common
load recording
load stacks

# read_bare ARGUMENT...: pscript as nobody, in a root that has only it and its libraries.
read_bare() {
    local bare=$BATS_TEST_TMPDIR/bare file
    mkdir -p "$bare/proc"
    for file in $(ldd "$BUILD/bin/pscript" | grep -o '/[^ ]*'); do
        cp -L "$file" "$bare"
    done
    cp "$BUILD/bin/pscript" "$bare"
    chmod -R a+rX "$bare"
    unshare --mount --mount-proc="$bare/proc" chroot --userspec=65534:65534 "$bare" \
        "/$(basename "$bare"/ld-*)" --library-path / /pscript "$@"
}

# read_away RECORDING [ARGUMENT]...: with none of this machine's programs or debug files. Leaves the
# files samples, messages and folded.
read_away() {
    mkdir -p empty
    HOME=$PWD/empty pscript --symfs empty "${@:2}" "$1" >samples 2>messages
    fold_samples
}

# has_stored FUNCTION: whether the file recording, which may be in progress, has that name.
has_stored() {
    mkdir -p empty
    pscript -q --symfs empty recording 2>/dev/null | grep " $1+0x" >/dev/null
}

# samples_in FUNCTION <TEXT: the frames of each sample that has it.
samples_in() {
    awk -v RS= -v name=" $1+0x" 'index($0, name) { sub(/^(#[^\n]*\n)*[^\n]*\n/, ""); print }'
}

@test "made in a namespace that is gone, and read as nobody in an empty root, it equals the pipe" {
    needs_root
    needs_namespaces
    needs_kernel_sampling
    mkdir inside
    build faults "$ROOT/tests/programs/faults.c"
    local events=(-e 'page-faults/period=1/,syscalls:sys_enter_madvise' -g --srcline)
    # shellcheck disable=SC2016 # for the inner shell
    unshare --mount sh -ec 'mount -t tmpfs none inside; mv faults inside
        prec -q "$@" -- inside/faults 5 >piped; prec -q "$@" -o recording -- inside/faults 5' \
        sh "${events[@]}"
    read_bare --srcline <recording >replayed 2>messages
    assert_equal "$(count_lines -E 'unknown|/inside' messages)" 0
    assert_contains "$(samples_in touch <piped)" "$ROOT/tests/programs/faults.c:"
    assert_equal "$(samples_in touch <replayed)" "$(samples_in touch <piped)"
    assert_equal "$(samples_in main <replayed | grep -A 99 madvise | tail -n 40)" \
        "$(samples_in main <piped | grep -A 99 madvise | tail -n 40)"
}

@test "kernel frames and the kernel's functions in a tracepoint need no kallsyms" {
    needs_root
    needs_namespaces
    prec -q -e cpu-clock,kmem:kmalloc -o recording -- dd if=/dev/zero of=/dev/null count=100000 2>/dev/null
    read_bare <recording >replayed
    assert_contains "$(<replayed)" "vfs_read+0x"
    assert_matches "$(<replayed)" "call_site=[a-z_]+\+0x"
    assert_equal "$(pscript -q --kallsyms /proc/kallsyms recording)" "$(<replayed)"
}

@test "a program that was rebuilt keeps its names, with or without a build id" {
    for id in sha1 none; do
        build app "$ROOT/samples/split.c" -Wl,--build-id=$id
        prec -q -o recording -- ./app 2
        pscript -F +srcline recording >before
        build app "$ROOT/samples/deep.c" -Wl,--build-id=$id
        pscript -F +srcline recording >after 2>messages
        assert_contains "$(<after)" " knead+0x"
        cmp before after
        refute_contains "$(<messages)" "/app"
    done
}

@test "so do two with no build id that one inode held in turn, and neither lends the other its own" {
    build first "$ROOT/samples/split.c" -Wl,--build-id=none
    build second "$ROOT/samples/split.c" -Wl,--build-id=none -Dknead=pound
    # Names that were not read by the time the file is written over are lost.
    mkfifo gate
    start prec -q -o recording -- \
        sh -c 'cp first app; ./app 2; read -r _ <gate; cp second app; ./app 2'
    local recorder=$!
    wait_until has_stored cool
    echo >gate
    assert_exits 0 "$recorder"
    read_away recording
    assert_share folded ';main;bake;knead;' 15 45
    assert_share folded ';main;bake;pound;' 15 45
    assert_equal "$(pscript -q recording)" "$(<samples)"

    strip first
    prec -q -o recording -- sh -c 'cp first app; ./app 2; cp second app; ./app 2'
    pscript -q recording >samples
    fold_samples
    assert_share folded ';main;' 30 70
}

@test "one that is written over before any of it was named is not named after the new contents" {
    echo 'void knead(void); int main(void) { getchar(); knead(); }' >gated.c
    build split.o "$ROOT/samples/split.c" -c -Dmain=bake_all
    build app gated.c split.o -include stdio.h -Wl,--build-id=none
    objcopy --redefine-sym knead=pound app second
    mkfifo gate
    start prec -q --call-graph none -o recording -- \
        sh -c './app 0<>gate; cp second app; touch replaced'
    local recorder=$!
    wait_until grep -q "$PWD/app" "/proc/$recorder/maps"
    kill -STOP "$recorder"
    echo >gate
    wait_until test -e replaced
    kill -CONT "$recorder"
    assert_exits 0 "$recorder"
    pscript --no-inline recording >samples 2>messages
    fold_samples
    assert_contains "$(<messages)" 'the file was written over'
    assert_between "$(weight folded '^app;')" 30 1e9
    assert_equal "$(weight folded 'knead|pound')" 0
}

@test "what to show is still the reader's choice" {
    COMPILER=c++ build scopes "$STACKS/scopes.cc"
    prec -q --no-inline -e cpu-clock:u -F 4000 -o recording -- ./scopes
    rm scopes
    read_away recording
    assert_contains "$(<samples)" " (inlined)"
    refute_contains "$(<samples)" "run()+0x"
    read_away recording --no-inline
    refute_contains "$(<samples)" " (inlined)"
    read_away recording --signatures
    assert_matches "$(<samples)" '\([a-z]*\)( const)?\+0x'
}

@test "so are the names of frame-pointer chains, and of samples with no chain" {
    build app "$ROOT/samples/split.c" "${FRAME_POINTERS[@]}"
    prec -q --call-graph fp -o chains -- ./app 2
    prec -q --call-graph none -o leaves -- ./app 2
    rm app
    read_away chains
    assert_share folded ';main;(bake|cool);.*spin' 90 100
    read_away leaves
    assert_share folded '^app;(knead|proof|cool)' 80 100
}

@test "better symbols are used, and the advice to get them works" {
    build app "$ROOT/samples/split.c"
    move_debug_info app "root/$(debug_path app)"
    prec -q -o recording -- ./app 2
    rm app
    read_away recording
    assert_share folded ';\[app\+0x[0-9a-f]+\]' 90 100
    assert_contains "$(<messages)" "/app: it is stripped; install its debug package"
    pscript -q --symfs root recording >samples
    fold_samples
    assert_share folded ';main;(bake|cool);' 90 100
}

@test "so are lines, where there were only symbols" {
    build app "$ROOT/samples/split.c"
    mkdir -p "root/$(dirname "$(debug_path app)")"
    objcopy --only-keep-debug app "root/$(debug_path app)"
    strip --strip-debug app
    prec -q -o recording -- ./app 2
    read_away recording -F +srcline
    refute_contains "$(<samples)" " split.c:"
    assert_contains "$(pscript -q --symfs root -F +srcline recording)" " split.c:"
}

@test "names are written as the run goes, and survive kill -9" {
    build app "$ROOT/samples/split.c"
    start prec -q -z -o recording -- ./app 10000
    local recorder=$!
    has_all_names() {
        read_away recording && (($(weight folded ';main;bake;knead;') >= 50))
    }
    # While the program is there, its build id leads to it whatever --symfs says.
    wait_until has_all_names
    rm app
    wait_until has_all_names
    kill -KILL "$recorder"
    end_started
    read_away recording
    assert_contains "$(<messages)" "its writer was killed"
    assert_share folded ';main;(bake|cool);' 90 100
}

@test "names that the file has lost are not blamed on the program's symbols, and --symfs has them" {
    cat >app.c <<'END'
#include "spin.h"
KEEP void early(void) { spin(50); sink++; }
KEEP void late(void) { spin(100); sink++; }
int main(int argc, char **argv) { (argc > 1 ? late : early)(); }
END
    build app app.c
    mkfifo gate
    start prec -q -e cpu-clock:u -o recording -- sh -c './app; read -r line <gate; ./app late'
    local recorder=$! kept at
    has_early_names() {
        read_away recording && grep -q ' early+0x' samples
    }
    wait_until has_early_names
    kept=$(grep -obUa PFLAME recording | tail -n 1 | cut -d : -f 1)
    echo >gate
    wait "$recorder"
    # The later pieces of the annex are made another tool's.
    grep -obUa PFLAME recording | cut -d : -f 1 >pieces
    while read -r at; do
        ((at <= kept)) || printf X | dd of=recording bs=1 seek="$at" conv=notrunc status=none
    done <pieces
    mkdir root
    mv app root
    read_away recording
    assert_contains "$(<messages)" "/app: the file that ran cannot be found; point --symfs"
    pscript --symfs root recording >samples 2>messages
    assert_contains "$(<samples)" " late+0x"
    refute_contains "$(<messages)" "/app"
}

# record_jit MODE: with jit.c, whose map and dump are then deleted.
record_jit() {
    needs_x86_64
    build jit "$STACKS/jit.c"
    # shellcheck disable=SC2016 # for the inner shell
    prec -e cpu-clock:u -F 4000 -o recording -- sh -c 'echo $$ >pid; exec ./jit "$1"' sh "$1" 2>said
    rm -f jit jit-*.dump "/tmp/perf-$(<pid).map"
    read_away recording
}

@test "a JIT's names are kept, also from a map that comes at exit or is a parent's" {
    for mode in map late fork; do
        record_jit $mode
        assert_path runtime_call "$START;main;enter;first;runtime_call"
        refute_contains "$(<said)" "JIT"
    done
}

@test "code with no map is still said to have none" {
    record_jit none
    assert_contains "$(<said)" "JIT code that no map describes"
    assert_contains "$(<messages)" "JIT code that no map describes"
}

@test "a file with no names is not taken for JIT code because its process has some" {
    needs_x86_64
    build raw_code "$STACKS/raw_code.c"
    prec -q -e cpu-clock:u -o recording -- ./raw_code code
    read_away recording
    assert_matches "$(<samples)" '\(/tmp/perf-[0-9]+\.map\)'
    assert_contains "$(<samples)" "[unknown] ($PWD/code)"
}

@test "a reused address has the name of its time, wherever the code was" {
    needs_x86_64
    build dumper "$STACKS/dumper.c"
    for place in anonymous shared:code private:code; do
        prec -q -e cpu-clock:u -o recording -- ./dumper $place monotonic 3
        rm -f code jit-*.dump
        read_away recording
        for name in first second only; do
            assert_path "in_$name" ".*;$name;in_$name"
        done
    done
}

@test "and so has one whose jitdump is written out only much later" {
    needs_x86_64
    build dumper "$STACKS/dumper.c"
    prec -q -e cpu-clock:u -o recording -- ./dumper anonymous monotonic 3 late
    rm jit-*.dump
    read_away recording
    for name in first second only; do
        assert_path "in_$name" ".*;$name;in_$name"
    done
}

@test "perf reads past the names, and they take little room" {
    needs_perf
    prec -q -z -o recording -- "$SAMPLES/split" 5
    assert_equal "$(perf script -i recording -F comm -G 2>messages | wc -l)" \
        "$(pscript -q recording | grep -c '^split')"
    assert_equal "$(<messages)" ""
    assert_between "$(stat -c %s recording)" 1 30000
}
