# For the tests that read recordings. Load it after common.

# perf keeps its cache of binaries under $HOME.
use_own_home() {
    export HOME=$1
}

setup() {
    common_setup
    use_own_home "$BATS_TEST_TMPDIR"
    needs_perf
}

# perf_record FILE ARGUMENT...: without BPF events, for which perf lingers a second.
perf_record() {
    local options=(-q --no-bpf-event -o "$1")
    "$PROGRAMS/may-sample" kernel || options+=(--user-callchains)
    [[ -n ${KEEP_BINARIES-} ]] || options+=(--no-buildid-cache)
    perf record "${options[@]}" "${@:2}"
}

# build NAME SOURCE [FLAG]...: with frame pointers.
build() {
    cc -O2 -g -pthread -fno-omit-frame-pointer -mno-omit-leaf-frame-pointer -D_GNU_SOURCE \
        -I"$ROOT/samples" "${@:3}" "$ROOT/$2" -o "$1"
}

needs_tracepoints() {
    perf stat -e "$1" true 2>/dev/null || skip "$1 cannot be traced here"
}

# Drops comments, and what differs by design or between versions of perf: padding, our marks in
# brackets, user addresses in chains, names outside the test's own programs, where perf picks other
# aliases and looks a caller up after its call, and names in the PLT, which perf may take for _init.
comparable() {
    sed -E -e '/^#/d; /\[(truncated|unsampled)\]|dead00000000dead/d' \
        -e 's/^\t *[0-9a-f]{1,12} /\t/' \
        -e 's/[^ \t]+ (\((\/usr)?\/(lib|bin)[^)]*\)|\(\[[^)]*\]\))$/\1/' \
        -e 's/([ \t])(_init|[^ \t]+@plt|\[[^] ]+\+0x[0-9a-f]+\])\+0x[0-9a-f]+ /\1PLT /' \
        -e 's/ +/ /g; s/^ //; s/ $//' | cat -s
}

# assert_same_as_perf FILE [OPTION]...: line by line. Leaves our text in the file ours.
assert_same_as_perf() {
    pscript -q -i "$@" >ours
    perf script -i "$@" 2>/dev/null | comparable >theirs
    grep -q . theirs || fail "perf script printed nothing for: $*" || return
    comparable <ours | diff theirs - >difference ||
        fail "unlike perf script -i $*:" "$(head -n 20 difference)"
}

# count_samples FILE [OPTION]...
count_samples() {
    pscript -q -F event "$@" | count_lines -v '^#'
}

# fold_recording FILE [OPTION]...: leaves the files folded and messages.
fold_recording() {
    pscript "$@" 2>messages | pcollapse -q --count >folded
}

build_32_bit() {
    { cc -m32 -O1 -nostdlib -static -fno-pie "$FIXTURES/bare32.c" -o bare32 && ./bare32; } ||
        skip "32-bit x86 programs cannot be built or run here"
}
