#!/usr/bin/env bats
# Code in a module of Debian's kernel.

load ../cli/common
load ../cli/recording

assert_module_is_named() {
    assert_share folded ';vfs_write;.*;brd_submit_bio(;|$)' 10 100
    assert_matches "$(grep -m 1 ' brd_submit_bio+' samples)" '\(\[brd\]\)$'
}

@test "a module's functions are named, live and in a recording" {
    local write=(dd if=/dev/zero of=/dev/ram0 bs=1M count=64 oflag=direct)
    busybox insmod /brd.ko rd_nr=1 rd_size=65536
    record -- "${write[@]}"
    assert_module_is_named
    prec -q -o recording -- "${write[@]}"
    pscript -q recording >samples
    fold_samples
    assert_module_is_named
}
