# For the tests of Intel PT. programs/stepper.c stands in for the hardware.

TRACED=$FIXTURES/traced
SCENES=$BATS_FILE_TMPDIR/scenes

has_libipt() {
    grep -q 'HAS_INTEL_PT 1' "$BUILD/generated/built_in.h"
}

setup_file() {
    if has_libipt; then
        gcc -O2 -g "$TRACED/scenes.c" -o "$SCENES"
    fi
}

setup() {
    common_setup
    has_libipt || skip "this build has no libipt"
}

# trace SCENE [OPTION]...: writes perf.data.
trace() {
    "$PROGRAMS/stepper" "${@:2}" perf.data "$SCENES" "$1"
}

trace_fork() {
    gcc -O2 -static -nostdlib "$TRACED/bare.c" -o bare
    trace fork
}

# perf decodes a trace with no help from the kernel.
needs_perf_script() {
    perf version >/dev/null 2>&1 || skip "there is no perf"
}

# decode OPTION...: the samples in perf.data, with no comments.
decode() {
    pscript -q "$@" perf.data | grep -v '^#'
}

# tree LETTERS [OPTION]...: each call's path, and any flaw. Those below a PLT stub are left out.
tree() {
    pscript -q --itrace="$1" "${@:2}" perf.data | pcalls -q --tree -x '|' |
        awk -F '|' 'NR > 1 && $5 !~ /@plt;|not traced/ { print $5 ($10 ? " (" $10 ")" : "") }'
}
