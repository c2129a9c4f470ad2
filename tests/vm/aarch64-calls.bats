#!/usr/bin/env bats
# System calls and probed functions on aarch64, and what Debian's kernel cannot do.

load ../cli/common

# hits NAME: its count in the file table.
hits() {
    awk -v name="$1" '$1 == name { print $2 }' table
}

@test "system calls have aarch64's names" {
    prec -q --syscalls -- "$BUILD/tests/vm/exits" | pcalls --summary >table
    assert_equal "$(hits getppid)" 100
}

@test "system calls recorded on x86-64 keep their names" {
    echo 'sh 1 [000] 1.000000: raw_syscalls:sys_enter: NR 110 (0, 0, 0, 0, 0, 0)' |
        pcalls -q --arch x86_64 >table
    assert_equal "$(hits getppid)" 1
}

@test "--functions sees every kind of exit" {
    prec -q --functions 'way_*' -- "$BUILD/tests/vm/exits" >samples
    pcalls samples >table 2>messages
    for way in leaf return tail pointer; do
        assert_equal "$(hits "way_$way")" 100
    done
    assert_equal "$(<messages)" ''
    assert_equal "$(</sys/kernel/tracing/uprobe_events)" ''
}

@test "--kernel-functions names the option that Debian's kernel lacks, and runs nothing" {
    run -1 pstat --kernel-functions 'vfs_*' -- touch ran
    assert_contains "$output" CONFIG_FUNCTION_PROFILER
    [[ ! -e ran ]]
}
