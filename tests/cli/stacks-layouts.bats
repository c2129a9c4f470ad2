#!/usr/bin/env bats
# Code that is not where a file mapping says, files without section headers, and a jitdump's clock.

load common
load recording
load stacks

IN_LIBRARY="$START;main;run;work"

# All is done as an ordinary user, who may not be able to enter the folders of the build.
setup() {
    common_setup
    PUBLIC=$(mktemp -d /tmp/pflame-test.XXXXXX)
    chmod 777 "$PUBLIC"
    cp "$BUILD"/bin/{prec,pscript} "$PROGRAMS/may-sample" "$PUBLIC"
    cd "$PUBLIC" || return
    AS_USER=(env HOME=.)
    ((EUID != 0)) || AS_USER+=(setpriv --reuid=65534 --regid=65534 --clear-groups)
    "${AS_USER[@]}" ./may-sample user || skip "ordinary users may not sample"
}

teardown() {
    end_started
    rm -rf "$PUBLIC" "/dev/shm/${PUBLIC##*/}"
    common_teardown
}

profile() {
    "${AS_USER[@]}" ./prec -e cpu-clock:u -F 4000 "$@" >samples 2>messages ||
        fail "prec failed with status $?:" "$(<messages)"
    fold_samples
}

profile_through_file() {
    "${AS_USER[@]}" ./prec -q -e cpu-clock:u -F 4000 -o recording "$@"
    "${AS_USER[@]}" ./pscript recording >samples 2>messages
    fold_samples
}

# start_ready COMMAND...: starts it, and waits until it says that it is ready. $TARGET is its id.
start_ready() {
    rm -f said
    start "${AS_USER[@]}" "$@" 2>said
    TARGET=$!
    wait_until grep -qs ready said
}

# profile_until FUNCTION ARGUMENT...: records until that function has been sampled often.
profile_until() {
    : >samples
    start "${AS_USER[@]}" ./prec -e cpu-clock:u -F 4000 "${@:2}" >samples 2>messages
    local recorder=$!
    wait_until has_sampled "$1" 200
    kill -INT "$recorder"
    wait "$recorder" || (($? == 130))
    fold_samples
}

needs_to_read_other_processes() {
    ! grep -qs '[^0]' /proc/sys/kernel/yama/ptrace_scope || skip "Yama forbids reading its memory"
}

build_library() {
    build plugin.so "$STACKS/plugin.c" -shared -fPIC "$@"
}

# As sstrip does, but for cutting off the end. The offsets are those of a 64-bit file.
remove_section_headers() {
    head -c 8 /dev/zero | dd of="$1" bs=1 seek=40 conv=notrunc status=none
    head -c 6 /dev/zero | dd of="$1" bs=1 seek=58 conv=notrunc status=none
    assert_contains "$(readelf -S "$1")" "no sections"
}

assert_named_at_the_time() {
    for name in first second only; do
        assert_path "in_$name" "$START;main;enter;$name;in_$name"
    done
}

@test "a program that moves its text keeps its names, live and in a recording" {
    build mover "$STACKS/mover.c"
    for how in mremap memfd; do
        for way in profile profile_through_file; do
            $way -- ./mover $how 100
            assert_path own_work "$START;main;own_work"
        done
    done
}

@test "so does a library whose text is moved" {
    build mover "$STACKS/mover.c"
    build_library
    for how in anonymous mremap memfd; do
        profile_until work -- ./mover $how 1e9 ./plugin.so
        assert_path work "$IN_LIBRARY"
    done
}

@test "text that was moved before the attach is found, however it was linked" {
    for flags in -pie -no-pie -Wl,-z,noseparate-code; do
        build mover "$STACKS/mover.c" $flags
        build_library -Wl,-z,noseparate-code
        for how in mremap memfd; do
            start_ready ./mover $how 1e9
            profile_until own_work -p "$TARGET"
            assert_path own_work "$START;main;own_work"
            end_started
        done
        start_ready ./mover anonymous 1e9 ./plugin.so
        profile_through_file -p "$TARGET" --duration 0.5
        assert_path work "$IN_LIBRARY"
        end_started
    done
}

@test "perf finds the names of moved text in our recording" {
    needs_perf
    build mover "$STACKS/mover.c"
    profile_through_file -- ./mover mremap 100
    assert_between "$(perf script -f -i recording | count_lines ' own_work+0x')" 10 1e18
}

@test "code that is made where a library was does not get its names" {
    needs_x86_64
    build mover "$STACKS/mover.c"
    build_library
    for way in profile profile_through_file; do
        $way -- ./mover unload 200 ./plugin.so
        assert_path '\[perf-[0-9]+\.map\]' "$START(;main)?;\[perf-[0-9]+\.map\]"
        assert_share folded ';(run|work)(;|$)' 0 0
    done
}

@test "nor does code that replaces a packer's stub, which has no sections or unwind tables" {
    build mover "$STACKS/mover.c" -rdynamic -Wl,--no-eh-frame-hdr
    remove_section_headers mover
    for way in profile profile_through_file; do
        $way -- ./mover mremap 100
        assert_share folded ';\[perf-[0-9]+\.map\](;|$)' 90 100
        assert_share folded ';own_work(;|$)' 0 0
    done
}

@test "a library in a memfd that is still open has all its names" {
    build loader "$STACKS/loader.c"
    build_library -Wl,--build-id=none
    profile_until work -- ./loader open ./plugin.so
    assert_path work "$IN_LIBRARY;spin"
    build_library
    start_ready ./loader open ./plugin.so
    profile_until work -p "$TARGET"
    assert_path spin "$START;main;run;work;spin"
}

@test "a library that only its process still has is read from memory" {
    needs_to_read_other_processes
    build loader "$STACKS/loader.c"
    for id in sha1 none; do
        for how in closed deleted; do
            build_library -Wl,--build-id=$id
            start_ready ./loader $how ./plugin.so
            profile_until work -p "$TARGET"
            assert_path work "$IN_LIBRARY"
            end_started
        done
        build_library -Wl,--build-id=$id
        profile_until work -- ./loader closed ./plugin.so
        assert_path work "$IN_LIBRARY"
    done
}

@test "a library without section headers has its stacks and exported names" {
    echo 'void run(void); int main(void) { run(); return 0; }' >host.c
    for style in gnu sysv; do
        build_library -Wl,--hash-style=$style
        build host host.c "$PUBLIC/plugin.so" -rdynamic -Wl,--hash-style=$style
        remove_section_headers plugin.so
        remove_section_headers host
        for way in profile profile_through_file; do
            $way -- ./host
            assert_path work "$IN_LIBRARY"
        done
    done
}

@test "a program without section headers has its functions told apart, and its debug file found" {
    build split "$ROOT/samples/split.c"
    move_debug_info split "symbols/$(debug_path split)"
    remove_section_headers split
    profile_through_file -- ./split 2
    assert_share folded 'truncated' 0 1
    assert_share folded ';\[split\+0x[0-9a-f]+\];\[split\+0x[0-9a-f]+\]' 50 100
    pscript -q --symfs symbols recording | pcollapse -q --count >folded
    assert_path knead "[^;]+(;[^;]*libc[^;]*)+;main;bake;knead"
}

@test "JIT code in a file is named by the jitdump, live and in a recording" {
    needs_x86_64
    build dumper "$STACKS/dumper.c"
    for place in shared:code private:code deleted:code; do
        for way in profile profile_through_file; do
            $way -- ./dumper $place monotonic 1
            assert_named_at_the_time
        done
    done
}

@test "so is code in /dev/shm, when attached" {
    needs_x86_64
    [[ $(findmnt -no OPTIONS /dev/shm) != *noexec* ]] || skip "no code may run from /dev/shm"
    build dumper "$STACKS/dumper.c"
    for place in shared private deleted; do
        start_ready ./dumper "$place:/dev/shm/${PUBLIC##*/}" monotonic 10000
        profile_until in_only -p "$TARGET"
        assert_path in_only "$START;main;enter;only;in_only"
        end_started
    done
}

@test ".NET's functions without a frame pointer do not hide their callers, even as they throw" {
    needs_x86_64
    needs_to_read_other_processes
    build dumper "$STACKS/dumper.c"
    profile_until in_only -- ./dumper dotnet monotonic 10000
    assert_named_at_the_time
}

@test "a private mapping of a file that nothing describes is not taken for a JIT's" {
    needs_x86_64
    build dumper "$STACKS/dumper.c"
    profile -- ./dumper private:code none 1
    assert_path in_first '\[truncated\];\[code\];in_first'
    assert_contains "$(<messages)" "the file that holds the code is not ELF"
}

@test "a jitdump by another clock names what was at an address at the time" {
    needs_x86_64
    build dumper "$STACKS/dumper.c"
    for clock in realtime boottime raw microseconds tsc unflagged; do
        for way in profile profile_through_file; do
            $way -- ./dumper anonymous $clock 1
            assert_named_at_the_time || fail "by $clock, with $way"
        done
    done
}

@test "by a clock that cannot be known, a reused address has no name, and the advice gives it one" {
    needs_x86_64
    build dumper "$STACKS/dumper.c"
    profile_through_file -- ./dumper anonymous count 1
    assert_path in_only "$START;main;enter;only;in_only"
    assert_share folded ';(first|second);' 0 0
    assert_contains "$(<messages)" "unknown clock; have it use CLOCK_MONOTONIC"
    profile_through_file -- ./dumper anonymous monotonic 1
    assert_named_at_the_time
}

@test "node keeps its stacks and names with its text in large pages" {
    needs_command node
    cp "$RUNTIMES/bakery.js" .
    HOME=. record_user -- node --use-largepages=on bakery.js 300
    # In some builds main only jumps to node::Start.
    assert_share folded ";$START;(main;)?node::Start;" 80 100
}
