# For the stacks-*.bats files. Load it after common and recording.
# shellcheck disable=SC2034 # the variables are for the files that load this one

STACKS=$FIXTURES/stacks
RUNTIMES=$FIXTURES/runtimes
# What comes before main, and before a thread's function. libc's own names need its debug file.
START='_start(;[^;]*libc[^;]*)+'
THREAD='((__GI)?_*clone3?|thread_start|\[libc[^;]*);[^;]+'
FRAME_POINTERS=(-fno-omit-frame-pointer -mno-omit-leaf-frame-pointer)

# record_user ARGUMENT...: records user space alone, and fast enough for a brief program.
record_user() {
    record -e cpu-clock:u -F 4000 "$@"
}

# build OUTPUT SOURCE [ARGUMENT]...: as the test programs are built, but for the arguments.
build() {
    "${COMPILER:-cc}" -O2 -g -pthread -D_GNU_SOURCE -I"$ROOT/samples" "$2" "${@:3}" -o "$1"
}

# assert_path FUNCTION REGEX: the function was sampled often, and every stack with it matches from
# the root on. The name of the thread is left out.
assert_path() {
    local wrong
    assert_between "$(weight folded ";$1(;|\$)")" 10 1e18 ||
        fail "as the weight of $1 in:" "$(head -n 20 folded | cut -c 1-400)" "$(<messages)" || return
    wrong=$(grep -E ";$1[; ]" folded | { grep -vE "^[^;]*;$2[; ]" || (($? == 1)); }) || return
    [[ -z $wrong ]] ||
        fail "expected $1 only under $2, but found:" "$(head <<<"$wrong" | cut -c 1-600)"
}

needs_x86_64() {
    [[ $(uname -m) == x86_64 ]] || skip "the program is written for x86-64"
}

needs_namespaces() {
    unshare --mount --pid --fork true 2>/dev/null || skip "needs the right to make namespaces"
}

build_id() {
    readelf -n "$1" | sed -n 's/.*Build ID: //p'
}

# move_debug_info PROGRAM DEBUG_FILE [OBJCOPY_OPTION]...: leaves the program stripped.
move_debug_info() {
    mkdir -p "$(dirname "$2")"
    objcopy --only-keep-debug "${@:3}" "$1" "$2"
    objcopy --strip-all "$1"
}

# debug_path PROGRAM: where a distribution puts its debug file, below the root.
debug_path() {
    local id
    id=$(build_id "$1")
    echo "usr/lib/debug/.build-id/${id:0:2}/${id:2}.debug"
}

# is_asleep PID: whether all its threads are blocked.
is_asleep() {
    ! grep -hs '^State:' "/proc/$1"/task/*/status | grep -qv 'S (sleeping)'
}
