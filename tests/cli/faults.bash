# For the tests of faults. Load it after common.

# on_small_disk KIB COMMAND...: runs it with a disk of that size at ./disk, which is also $TMPDIR.
# What the disk holds afterwards is copied to ./left.
on_small_disk() {
    local unshare=(unshare --mount)
    ((EUID == 0)) || unshare+=(--map-root-user)
    mkdir -p disk
    rm -rf left
    # shellcheck disable=SC2016 # for the inner shell
    "${unshare[@]}" bash -c 'mount -t tmpfs -o "size=$1k" none disk || exit 125
                             TMPDIR=$PWD/disk "${@:2}"
                             status=$?
                             cp -r disk left && exit "$status"' - "$@"
}

needs_small_disk() {
    on_small_disk 4 true 2>/dev/null || skip "cannot mount a tmpfs"
}

assert_nothing_left() {
    assert_equal "$(ls -A left)" ''
}

# many_samples COUNT: each has a stack of its own.
many_samples() {
    awk -v count="$1" 'BEGIN {
        for (i = 1; i <= count; i++)
            printf "ovend  4201   812.%06d: 1 cycles:\n\t24 tray_%x (/opt/ovend)\n\t28 main (/opt/ovend)\n\n",
                i % 1000000, i * 40503 % 16777216
    }'
}

# many_calls COUNT: each is of a function of its own.
many_calls() {
    awk -v count="$1" 'BEGIN {
        for (i = 1; i <= count; i++) {
            printf "ovend  4201 [000] %d.000001000: syscalls:sys_enter_tray%d: \n", i, i
            printf "ovend  4201 [000] %d.000002000: syscalls:sys_exit_tray%d: 0x0\n", i, i
        }
    }'
}
