# For tests that run prec without root. Load it after common and recording.

# publish FILE...: copies them and prec to $PUBLIC. The build may be under a home folder that the
# other user cannot enter.
publish() {
    PUBLIC=$(mktemp -d /tmp/pflame-test.XXXXXX)
    chmod 755 "$PUBLIC"
    cp "$BUILD/bin/prec" "$PROGRAMS/may-sample" "$@" "$PUBLIC"
}

teardown() {
    [[ ! ${PUBLIC-} ]] || rm -r "$PUBLIC"
    common_teardown
}

UNPRIVILEGED=()
((EUID != 0)) || UNPRIVILEGED=(setpriv --reuid=65534 --regid=65534 --clear-groups)

unprivileged() {
    "${UNPRIVILEGED[@]}" "$@"
}

needs_user_space_only() {
    unprivileged "$PUBLIC/may-sample" user || skip "ordinary users may not sample"
    ! unprivileged "$PUBLIC/may-sample" kernel || skip "ordinary users may sample the kernel"
}

# record_unprivileged ARGUMENT...: as record.
record_unprivileged() {
    unprivileged "$PUBLIC/prec" "$@" >samples 2>messages || fail "prec failed:" "$(<messages)"
    fold_samples
}
