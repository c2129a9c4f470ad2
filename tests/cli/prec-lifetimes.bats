#!/usr/bin/env bats
# Objects are told apart, and go when nothing needs them: descriptors and memory stay bounded.

load common
load recording
load stacks

# few_descriptors ARGUMENT...: as record, under a hard limit of 64 and four for each CPU.
few_descriptors() {
    prlimit --nofile=$((64 + 4 * $(getconf _NPROCESSORS_ONLN))) prec "$@" >samples 2>messages ||
        fail "$(<messages)"
    fold_samples
}

# make_brief COUNT: brief-1 and so on, each with a build id of its own and 3 ms of work.
make_brief() {
    printf '%s\n' '#include "spin.h"' 'KEEP void work(void) { spin(3); }' \
        'int main(void) { work(); return sink == 1; }' >brief.c
    build brief brief.c -Wl,--build-id=0x"$(printf 'ab%.0s' {1..20})"
    python3 -c 'import sys
image = open("brief", "rb").read()
for i in range(1, int(sys.argv[1]) + 1):
    open(f"brief-{i}", "wb").write(image.replace(b"\xab" * 20, i.to_bytes(20, "big")))' "$1"
    chmod +x brief-*
}

# maps_at_most COUNT: whether prec has no more of those programs mapped.
maps_at_most() {
    (($(grep -o 'brief-[0-9]*' "/proc/$RECORDER/maps" | sort -u | wc -l) <= $1))
}

assert_main_is_whole() {
    assert_between "$(weight folded ";$START;main;$1")" "$2" 1e9
    assert_equal "$(weight folded "truncated.*;$1|\[brief")" 0
    refute_contains "$(<messages)" descriptor
}

# bats test_tags=alone
@test "processes with anonymous code leave no descriptor behind" {
    # shellcheck disable=SC2016 # for the inner shell
    few_descriptors -- sh -c 'for i in $(seq 300); do echo a | grep -P "a+" >/dev/null; done; exec "$0" 2' \
        "$SAMPLES/split"
    assert_main_is_whole bake 150
}

# bats test_tags=alone
@test "nor do they when each has a mount namespace of its own" {
    needs_namespaces
    # shellcheck disable=SC2016 # for the inner shell
    few_descriptors -- sh -c 'for i in $(seq 150); do echo a | unshare --mount grep -P "a+" >/dev/null; done
                              exec "$0" 2' "$SAMPLES/split"
    assert_main_is_whole bake 150
}

# bats test_tags=alone
@test "programs take no descriptor, however many have been sampled" {
    needs_command python3
    make_brief 300
    # shellcheck disable=SC2016 # for the inner shell
    few_descriptors -- sh -c 'for program in ./brief-*; do $program; done'
    assert_main_is_whole work 500
}

# bats test_tags=alone
@test "programs that are deleted as soon as they have run keep their stacks" {
    needs_command python3
    make_brief 200
    # shellcheck disable=SC2016 # for the inner shell
    few_descriptors -- sh -c 'for program in ./brief-*; do mv $program conftest; ./conftest; rm conftest; done'
    local named unnamed
    named=$(weight folded "^conftest;$START;main;work")
    unnamed=$(weight folded '\[conftest\]')
    assert_between "$named" 300 1e9
    assert_between "$((100 * unnamed / named))" 0 5
}

@test "a deleted program is let go of once a few hundred others have come after it" {
    needs_command python3
    make_brief 600
    mkfifo gate
    # shellcheck disable=SC2016 # for the inner shell
    start_recording -- sh -c 'for program in ./brief-*; do $program; rm $program; done; touch ran; read -r go <gate'
    wait_until test -e ran
    wait_until maps_at_most 256
    echo >gate
    assert_exits 0 "$RECORDER"
}

@test "a library that was unmapped is let go of while its process lives" {
    needs_command python3
    make_brief 700
    cat >mapper.py <<'PYTHON'
import ctypes, glob, mmap, os, sys, time
libc = ctypes.CDLL(None)
for i, name in enumerate(glob.glob("brief-*")):
    place = ctypes.c_void_p(0x7000000000 + (i << 20))
    fd = os.open(name, os.O_RDONLY)
    libc.mmap(place, 4096, mmap.PROT_READ | mmap.PROT_EXEC, mmap.MAP_PRIVATE | 0x10, fd, 0)
    libc.munmap(place, 4096)
    os.close(fd)
    time.sleep(0.002)
open("ran", "w")
time.sleep(600)
PYTHON
    start_recording -- python3 mapper.py
    wait_until test -e ran
    wait_until maps_at_most 620
}

@test "dead mappings and forks take little memory, live or in a replay" {
    needs_command time
    needs_plain_build
    command time -f %M -o peak prec -q -m 256K -o recording -- "$PROGRAMS/remap" 50000 1000
    assert_between "$(<peak)" 1 $((100 * 1024))
    command time -f %M -o peak pscript -q recording >samples
    assert_between "$(<peak)" 1 $((100 * 1024))
}

# start_boxed PROGRAM ARGUMENT: runs it as box/app, the first file of a tmpfs of its own.
start_boxed() {
    # shellcheck disable=SC2016 # for the inner shell
    start unshare --mount sh -c 'mount -t tmpfs none box && cp "$0" box/app && exec box/app "$1"' "$@" >/dev/null
    wait_until grep -qx app "/proc/$!/comm"
}

@test "two containers with different programs at one path and inode each have their own names" {
    needs_namespaces
    mkdir box
    local id
    for id in sha1 none; do
        build one "$ROOT/samples/split.c" -Wl,--build-id=$id -Dbake=first
        build two "$ROOT/samples/split.c" -Wl,--build-id=$id -Dbake=other
        start_boxed ./one 1000
        local one=$!
        start_boxed ./two 1000
        assert_equal "$(stat -c %i "/proc/$one/root/$PWD/box/app")" "$(stat -c %i "/proc/$!/root/$PWD/box/app")"
        record_user -p "$one,$!" --duration 0.4
        pcollapse -q --count --pid samples >folded
        assert_between "$(weight folded "^app-$one;.*;first")" 100 1e9
        assert_between "$(weight folded "^app-$!;.*;other")" 100 1e9
        assert_equal "$(weight folded "^app-$one;.*;other|^app-$!;.*;first")" 0
        end_started
    done
}

@test "a program with no build id that is written over between two runs has the right names in each" {
    build one "$ROOT/samples/split.c" -Wl,--build-id=none -Dbake=first
    build two "$ROOT/samples/split.c" -Wl,--build-id=none -Dbake=other
    record_user -- sh -c 'cp one app; ./app 2; sleep 1; cp two app; ./app 2'
    assert_between "$(weight folded ';first;')" 500 900
    assert_between "$(weight folded ';other;')" 500 900
}

@test "one that is written over as soon as it has run is never named after the new contents" {
    build one "$ROOT/tests/programs/generated.c" -Wl,--build-id=none -Dafter=first
    build two "$ROOT/tests/programs/generated.c" -Wl,--build-id=none -Dafter=other
    # shellcheck disable=SC2016 # for the inner shell
    record_user -- sh -c 'cp one app; ./app 0; cp two app; sleep 0.3
                          kill -STOP $PPID; cp one late; ./late 0; sleep 0.02; cp two late; kill -CONT $PPID'
    assert_between "$(weight folded '^(app|late);')" 100 1e9
    assert_equal "$(weight folded ';other')" 0
}

# bats test_tags=alone
@test "programs with no build id that are deleted at once keep their stacks too" {
    build brief "$ROOT/tests/programs/generated.c" -Wl,--build-id=none
    # shellcheck disable=SC2016 # for the inner shell
    record_user -- sh -c 'for i in $(seq 20); do cp brief app; ./app 0; rm app; done'
    assert_between "$(weight folded '^app;.*;main;after')" 1400 1e9
}

@test "a program that was written over and then restored is read again" {
    record_user -- "$PROGRAMS/clocked" all sh -c "
        cp '$SAMPLES/split' app; ./app 1; cp '$SAMPLES/deep' app; sleep 0.5
        cp '$SAMPLES/split' app; ./app 5"
    assert_between "$(weight folded "^app;$START;main;(bake|cool)")" 1800 $((4 * $(<all) * 105 / 100))
}

@test "the program can unmount a file system that it has run something from" {
    needs_namespaces
    mkdir disk
    record_user -- unshare --mount sh -ec \
        "mount -t tmpfs none disk; cp '$SAMPLES/split' disk; disk/split 3; umount disk"
    assert_path knead "$START;main;bake;knead"
}
