#!/usr/bin/env bats
# Finding the files that ran, and refusing others.

load common
load scripting

record_app() {
    perf_record "$1" -e cpu-clock -F 499 "${@:2}" ./app 1
}

rebuild() {
    rm app
    build app samples/split.c -O0 "$@"
}

assert_named() {
    assert_share_or_retry folded ';knead$' 45 75
}

assert_unnamed() {
    assert_share folded ';\[app\]$' 80 100
    assert_contains "$(<messages)" "the file here is not the one that ran"
}

@test "a rebuilt program is found in perf's cache or under --symfs, or stays unknown" {
    build app samples/split.c -Wl,--build-id
    KEEP_BINARIES=1 record_app data
    mkdir -p "root$PWD"
    cp app "root$PWD"
    rebuild -Wl,--build-id
    fold_recording data
    assert_named
    rm -r .debug
    fold_recording data
    assert_unnamed
    fold_recording data --symfs root
    assert_named
}

@test "a rebuilt program stays unknown when no build id was recorded" {
    build app samples/split.c -Wl,--build-id=none
    record_app data -z
    fold_recording data
    assert_named
    rebuild -Wl,--build-id=none
    fold_recording data
    assert_unnamed
}

@test "the build ids that perf inject adds to a stream are used" {
    build app samples/split.c -Wl,--build-id
    # shellcheck disable=SC2016 # for the inner shell
    perf_record - -e cpu-clock sh -c '"$0"; ./app 1 >/dev/null' "$PROGRAMS/family" >plain
    perf inject -b <plain >data
    perf buildid-cache --add app
    rebuild -Wl,--build-id
    fold_recording data -c app
    assert_named
}

record_kernel() {
    needs_kernel_sampling
    grep -q '^0*[1-9a-f].* vfs_read$' /proc/kallsyms || skip "the kernel's addresses are hidden"
    perf_record "$1" -e cpu-clock -g dd if=/dev/zero of=/dev/null bs=1M count=1000 status=none
    sed 's/ vfs_read$/ copied_read/' /proc/kallsyms >kallsyms
}

@test "--kallsyms names the kernel, and so does the copy in a --kcore folder" {
    record_kernel data
    fold_recording data
    assert_share folded ';vfs_read;' 30 100
    fold_recording data --kallsyms kallsyms
    assert_share folded ';copied_read;' 30 100
    mkdir -p folder/kcore_dir
    mv data folder
    mv kallsyms folder/kcore_dir
    fold_recording folder
    assert_share folded ';copied_read;' 30 100
}

@test "--vmlinux names the kernel only if its build id is the recorded one" {
    record_kernel data
    local id text start
    id=$(perf buildid-list -k -i data)
    [[ $id ]] || skip "the kernel has no build id"
    text=$(awk '$3 == "_text" { print $1 }' kallsyms)
    start=$(awk '$3 == "copied_read" { print $1 }' kallsyms)
    # A stand-in with one function, linked far from where the kernel runs.
    printf '%s\n' '.globl _text, _stext' '_text: _stext:' ".skip $((16#$start - 16#$text))" \
        '.type linked_read, %function' 'linked_read: .skip 4096' '.size linked_read, 4096' >kernel.s
    cc -nostdlib -static -Wl,-e_text,--build-id="0x$id" kernel.s -o vmlinux
    fold_recording data --vmlinux vmlinux
    assert_share folded ';linked_read;' 30 100
    fold_recording data --vmlinux "$SAMPLES/split"
    assert_contains "$(<messages)" "not the recorded kernel"
    assert_share folded ';\[\[kernel.kallsyms\]\]$' 30 100
}
