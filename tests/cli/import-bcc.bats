#!/usr/bin/env bats
# pcollapse --from bcc. All the dumps but that of offwaketime are the real tools' output.

load common
load folding

DUMPS=$FIXTURES/dumps

@test "profile: counts of samples, with the kernel's frames known by -d or by their root" {
    local kernel='entry_SYSCALL_64_after_hwframe_[k];do_syscall_64_[k];ksys_read_[k];vfs_read_[k]'
    local expected="# pflame event=\"cpu-clock\" period=\"1.00\" unit=\"samples\"
ovend-22522;__libc_start_call_main;main;__libc_read;$kernel;read_zero_[k];read_zero_[k] 5
ovend-22522;__libc_start_call_main;main;knead 3"
    assert_folds --from bcc --kernel --pid "$expected" <"$DUMPS/bcc.txt"
    grep -v -e '--$' "$DUMPS/bcc.txt" | assert_folds --from bcc --kernel --pid "$expected"
    sed 's/^ *//; s/$/\r/' "$DUMPS/bcc.txt" | assert_folds --from bcc --kernel --pid "$expected"
    sed 's/ /\xc2\xa0/g; s/^/\x1b[1;32m/' "$DUMPS/bcc.txt" | assert_folds --from bcc --kernel --pid "$expected"
}

@test "offcputime: microseconds, if its heading or -e says so" {
    local dump=$DUMPS/bcc-offcputime.txt
    pcollapse --strict --from bcc "$dump" >plain
    assert_equal "$(weight plain)" $((34 + 924542 + 23))
    refute_contains "$(<plain)" "# pflame"
    pcollapse --strict --from bcc -e off-cpu "$dump" >folded
    assert_equal "$(head -n 1 folded)" '# pflame event="off-cpu" unit="ns"'
    assert_equal "$(weight folded '^ovend;.*;main;clock_nanosleep;.*;schedule;')" 924542000
    cat - "$dump" <<<'Tracing off-CPU time (us) of PID 7 by user + kernel stack for 1 secs.' >headed
    pcollapse --strict --from bcc headed | cmp - folded
    run -1 pcollapse --from bcc headed "$DUMPS/bcc.txt"
    assert_contains "$output" "unlike units"
}

@test "stackcount: calls, with or without a process, addresses and offsets" {
    assert_folds --from bcc $'# pflame event="calls" unit="events"\n__libc_start_call_main;main;proof 225' \
        <"$DUMPS/bcc-stackcount.txt"
    printf '%s\n' 'Tracing 1 functions for "vfs_read"... Hit Ctrl-C to end.' '^C' 12:00:05 '' \
        '  ffffffff8137897c vfs_read+0x1' '    --' "  b'read'" '  7f3c2a4891f5     [unknown]' \
        "    b'tray pool' [4201]" '    12' '' Detaching... |
        assert_folds --from bcc --bare --kernel --pid 'tray_pool-4201;[unknown];read;vfs_read_[k] 12'
}

@test "offwaketime and wakeuptime: the waker follows the wait" {
    assert_folds --from bcc '# pflame event="off-cpu" stacks="wakers" unit="ns"
ovend;main;lock;entry_SYSCALL_64_after_hwframe;schedule;--;futex_wake_[w];entry_SYSCALL_64_after_hwframe_[w];unlock_[w];serve_[w];tray_pool_[w] 900000
ovend;nap;[Missed Kernel Stack];--;[Missed User Stack]_[w];swapper/0_[w] 25000' <"$DUMPS/bcc-offwaketime.txt"
    local order
    for order in cat tac; do
        {
            echo '    target:          ovend'
            printf '    ffffffff8137897c %s\n' futex_wake entry_SYSCALL_64 | $order
            printf '%s\n' '    waker:           hog' '        9'
        } | assert_folds --from bcc --bare 'ovend;--;futex_wake_[w];entry_SYSCALL_64_[w];hog_[w] 9000'
    done
}

@test "a stack that lacks its count, and bcc's own warning, are reported" {
    { cat "$DUMPS/bcc.txt" && printf '%s\n' 'WARNING: 2 stack traces could not be displayed.' '    knead'; } >dump
    run -0 --separate-stderr pcollapse --from bcc dump
    assert_equal "$output" "$(pcollapse --from bcc "$DUMPS/bcc.txt")"
    assert_matches "${stderr-}" "skipped 2 lines.*WARNING: 2 stack traces"
}
