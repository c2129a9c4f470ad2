# For the tests of prec. Load it after common.

setup() {
    common_setup
    needs_sampling
}

# record ARGUMENT...: runs prec, and leaves the files samples, messages and folded.
record() {
    prec "$@" >samples 2>messages || fail "prec failed with status $?:" "$(<messages)"
    fold_samples
}

fold_samples() {
    pcollapse -q --count samples >folded
}

# start_recording ARGUMENT...: the same in the background, until stop_recording.
start_recording() {
    start prec "$@" >samples 2>messages
    RECORDER=$!
}

stop_recording() {
    kill -INT "$RECORDER"
    wait "$RECORDER" || fail "prec failed with status $?:" "$(<messages)"
    fold_samples
}

# has_sampled FUNCTION COUNT: whether that many samples with it have been printed so far.
has_sampled() {
    (($(grep -c " $1+0x" samples) >= $2))
}

# total NAME: a number from the stream's closing comment.
total() {
    sed -n "s/^# totals :.* $1 = \([0-9]*\).*/\1/p" samples
}

# has_thread PID NAME
has_thread() {
    grep -qsx "$2" "/proc/$1"/task/*/comm
}

has_ended() {
    ! kill -0 "$1" 2>/dev/null || grep -q '^State:.Z' "/proc/$1/status"
}

# compile NAME SAMPLE [FLAG]...: builds samples/SAMPLE.c as ./NAME.
compile() {
    "${COMPILER:-cc}" -O2 "${@:3}" "$ROOT/samples/$2.c" -o "$1"
}

# Every call keeps its frame, as a leaf function would otherwise not.
compile_with_frame_pointers() {
    compile "$1" "$1" -fno-omit-frame-pointer -mno-omit-leaf-frame-pointer
}
