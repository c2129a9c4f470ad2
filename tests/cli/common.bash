# Loaded by every bats file: paths, a scratch folder for each test, assertions and skips.
# shellcheck disable=SC2034 # the variables are for the files that load this one

bats_require_minimum_version 1.8.0

ROOT=$(cd "$BATS_TEST_DIRNAME/../.." && pwd)
BUILD=${PFLAME_BUILD:-$ROOT/build}
SAMPLES=$BUILD/samples
PROGRAMS=$BUILD/tests/programs
FIXTURES=$ROOT/tests/fixtures
PATH=$BUILD/bin:$PATH
BATS_TEST_TIMEOUT=120
MOST_RETRIES=2
STATUS_SIGPIPE=141

export LC_ALL=C GOCACHE=$BUILD/go-cache
unset DEBUGINFOD_URLS MAKEFLAGS MAKELEVEL MFLAGS

# A file with a setup or teardown of its own calls common_setup first in it, and common_teardown
# last.
common_setup() {
    set -o pipefail
    cd "$BATS_TEST_TMPDIR" || return
    STARTED=()
    TEST_SUBSHELL=$BASH_SUBSHELL
    SUBSHELL_FAILURES=$BATS_TEST_TMPDIR.failures
    rm -f "$SUBSHELL_FAILURES"
    local traps
    eval "traps=($(trap -p ERR))"
    # shellcheck disable=SC2064 # the trap of bats goes on, and leaves the status for ours
    trap "${traps[2]}; note_subshell_failure" ERR
}

# `set -e` does not see a failure inside "$(...)", <(...) or a background job, and what a failed
# command printed may still pass a check. So each is noted here, and fails the test at its end.
# A writer whose reader had seen enough is no failure, nor is what is being waited for.
note_subshell_failure() {
    ((BASH_SUBSHELL > TEST_SUBSHELL)) || return 0
    local status=${BATS_ERROR_STATUS:-1} file=${BASH_SOURCE[1]/#*.src/$BATS_TEST_FILENAME}
    BATS_ERROR_STATUS=
    if ((status != STATUS_SIGPIPE)) && [[ ${FUNCNAME[*]} != *wait_until* ]]; then
        echo "${file##*/}:${BASH_LINENO[0]}: status $status" >>"$SUBSHELL_FAILURES"
    fi
}

# Kills what start() started.
end_started() {
    local group
    for group in "${STARTED[@]}"; do
        { kill -KILL -- "-$group" && wait "$group"; } 2>/dev/null || true
    done
    STARTED=()
}

common_teardown() {
    end_started
    [[ ! -e ${SUBSHELL_FAILURES-} ]] ||
        fail "a command failed in a subshell, at:" "$(<"$SUBSHELL_FAILURES")"
}

setup() {
    common_setup
}

teardown() {
    common_teardown
}

# start COMMAND...: runs it in the background as a shell at a terminal would, in a process group
# of its own that can be interrupted. $! is its id. It is ended with the test.
start() {
    setsid env --default-signal=INT,QUIT,PIPE "$@" 3>&- &
    STARTED+=("$!")
}

# wait_until COMMAND...: retries it until it succeeds.
wait_until() {
    local deadline=$((SECONDS + 60))
    until "$@"; do
        ((SECONDS < deadline)) || fail "gave up waiting for: $*" || return
        sleep 0.02
    done
}

fail() {
    printf '%s\n' "$@" >&2
    return 1
}

# assert_exits STATUS PID: waits for a background job of this shell.
assert_exits() {
    local actual=0
    wait "$2" || actual=$?
    ((actual == $1)) || fail "expected process $2 to exit with $1, not $actual"
}

# count_lines GREP_ARGUMENT...: as grep -c, but a count of 0 is no failure.
count_lines() {
    grep -c "$@" || (($? == 1))
}

# assert_equal ACTUAL EXPECTED
assert_equal() {
    [[ $1 == "$2" ]] || fail "expected: $2" "  actual: $1"
}

# assert_contains TEXT PART
assert_contains() {
    [[ $1 == *"$2"* ]] || fail "expected to find: $2" "in: $1"
}

# refute_contains TEXT PART
refute_contains() {
    [[ $1 != *"$2"* ]] || fail "expected not to find: $2" "in: $1"
}

# assert_matches TEXT EXTENDED_REGEX
assert_matches() {
    [[ $1 =~ $2 ]] || fail "expected to match: $2" "in: $1"
}

# assert_between NUMBER LOW HIGH
assert_between() {
    awk -v n="$1" -v low="$2" -v high="$3" 'BEGIN { exit !(n == n + 0 && n >= low && n <= high) }' ||
        fail "expected $2 to $3, not '$1'"
}

# weight FOLDED_FILE [REGEX]: the sum over the stacks that match.
weight() {
    PATTERN=${2:-.} awk '!/^#/ { n = $NF; sub(/ [^ ]*$/, ""); if ($0 ~ ENVIRON["PATTERN"]) sum += n }
                         END { printf "%.0f\n", sum }' "$1"
}

# share FOLDED_FILE REGEX: the percentage of the weight in the stacks that match. It is rounded, but
# 0 means none and 100 means all.
share() {
    local total part percent
    total=$(weight "$1") && part=$(weight "$1" "$2") || return
    ((total > 0)) || fail "$1 has no stacks" || return
    percent=$(((100 * part + total / 2) / total))
    echo $((percent == 0 && part > 0 ? 1 : percent == 100 && part < total ? 99 : percent))
}

show_stacks() {
    fail "as the share of $2 in:" "$(head -n 40 "$1" | cut -c 1-400)"
}

# assert_share FOLDED_FILE REGEX LOW HIGH: the stacks that match hold that percentage of the weight.
assert_share() {
    assert_between "$(share "$1" "$2")" "$3" "$4" || show_stacks "$1" "$2"
}

# assert_percent_or_retry PERCENT LOW HIGH: only for how real samples divide between the parts of a
# program, which a host skews when it stalls its virtual machine. A test that fails here, and only
# here, starts again, at most twice. tests/run counts each time. No stall makes a part vanish.
assert_percent_or_retry() {
    ((0 < $2 && $2 < $3 && $3 < 100)) || fail "$2 to $3 is no share that a stall could skew" || return
    assert_between "$@" && return
    if ((BATS_TEST_TRY_NUMBER <= MOST_RETRIES)) && assert_between "$1" 1 99 2>/dev/null; then
        BATS_TEST_RETRIES=$MOST_RETRIES
        echo "# retry: $BATS_TEST_DESCRIPTION: expected $2 to $3%, not $1%" >&3
    fi
    return 1
}

# assert_share_or_retry FOLDED_FILE REGEX LOW HIGH: assert_share, with the retries described above.
assert_share_or_retry() {
    assert_percent_or_retry "$(share "$1" "$2")" "$3" "$4" || show_stacks "$1" "$2"
}

# drop_stored_names RECORDING: leaves it like one of perf's or of the first release, which have none.
drop_stored_names() {
    sed -i 's/PFLAME\x00\x01/IGNORED!/g' "$1"
}

# The names of the product's commands.
commands() {
    basename -s .c "$ROOT"/cmd/*.c
}

needs_command() {
    local command
    for command; do
        type -P "$command" >/dev/null || skip "$command is not installed"
    done
}

# Sanitizers reserve terabytes of address space and hold on to freed memory.
needs_plain_build() {
    [[ ! ${SANITIZER_REPORTS:-} ]] || skip "a sanitizer changes how memory is used"
}

needs_root() {
    ((EUID == 0)) || skip "needs root"
}

# These ask the kernel, not prec, so that a broken prec fails its tests and does not skip them.
needs_sampling() {
    "$PROGRAMS/may-sample" user || skip "the kernel forbids sampling"
}

needs_kernel_sampling() {
    "$PROGRAMS/may-sample" kernel || skip "the kernel forbids sampling its own code"
}

needs_system_sampling() {
    "$PROGRAMS/may-sample" system || skip "the kernel forbids sampling the whole system"
}

needs_perf() {
    perf version >/dev/null 2>&1 || skip "there is no perf for this kernel"
    needs_sampling
}
