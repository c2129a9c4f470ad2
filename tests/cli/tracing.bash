# For the tests that trace or count calls. Load it after common.

needs_tracing() {
    needs_root
    needs_kernel_sampling
    needs_command unshare
    in_tracefs test -e events/raw_syscalls || skip "the kernel has no system call tracepoints"
}

needs_probes() {
    needs_tracing
    in_tracefs test -e uprobe_events || skip "the kernel has no uprobes"
}

# in_tracefs COMMAND...: runs it in a mount of tracefs that only it sees.
in_tracefs() {
    # shellcheck disable=SC2016 # the inner shell expands it
    unshare -m sh -c 'mount -t tracefs none /sys/kernel/tracing 2>/dev/null
                      cd /sys/kernel/tracing && exec "$@"' - "$@"
}

needs_strace() {
    needs_command strace
    strace -o /dev/null true || skip "the kernel forbids ptrace"
    # The leak checker needs ptrace for itself.
    export ASAN_OPTIONS=${ASAN_OPTIONS:+$ASAN_OPTIONS:}detect_leaks=0
}

# hits SAMPLES_FILE: "name=count" for each function, on one line.
hits() {
    pcalls -q -x '|' "$1" | awk -F '|' '!/^#/ { print $1 "=" $2 }' | sort | paste -s -d ' '
}
