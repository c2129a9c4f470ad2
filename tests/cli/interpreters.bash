# For the tests of interpreted languages. Load it after common, recording and stacks.
# PYTHON, RUBY and PHP name the builds to test; by default they are the distribution's.
# shellcheck disable=SC2034 # the variables are for the files that load this one

PYTHON=${PYTHON:-/usr/bin/python3}
RUBY=${RUBY:-/usr/bin/ruby}
PHP=${PHP:-/usr/bin/php}
LAYOUTS=$ROOT/tests/interpreters

# frames NAME...: a regex for interpreted frames next to each other, in whichever files.
frames() {
    local name
    for name; do
        printf ';([^;]*[.#:\\\\])?%s [(][^;]*' "$name"
    done
}

# readings: "ALL LATE UNREAD", from the closing line.
readings() {
    sed -n 's/.*; of \([0-9]*\) in an interpreter, \([0-9]*\) read late and \([0-9]*\) not read.*/\1 \2 \3/p' \
        messages
}

# assert_mostly_read: nine in ten stacks in the interpreter got their frames, if only late.
assert_mostly_read() {
    local all unread
    read -r all _ unread <<<"$(readings)"
    ((${all:-0} > 0 && 10 * unread <= all)) || fail "too few stacks were read:" "$(<messages)"
}

# assert_only_under PART WHOLE [LEAST]: that many stacks match the one regex, and all of those match
# the other. Stacks that were read late, or not at all, have only one kind of frame, and do not count.
assert_only_under() {
    grep -E '\.(py|rb|php)[:)]' folded | { grep -vF '[read late]' || (($? == 1)); } >woven
    assert_between "$(weight woven "$1")" "${3:-10}" 1e18 ||
        show_stacks folded "$1" || fail "$(<messages)" || return
    local wrong
    wrong=$(grep -E -- "$1" woven | { grep -vE -- "$2" || (($? == 1)); }) || return
    [[ -z $wrong ]] || fail "expected $1 only as $2, but found:" "$(head <<<"$wrong" | cut -c 1-900)"
}

# assert_bakery: the shares of the programs in fixtures/*/bakery.*, among the stacks that stir.
assert_bakery() {
    grep -E "$(frames stir)" folded >stirring || fail "nothing stirs in:" "$(head folded)" "$(<messages)"
    assert_share folded "$(frames stir)" 75 100
    assert_share_or_retry stirring "$(frames bake knead stir)" 52 68
    assert_share_or_retry stirring "$(frames bake proof stir)" 23 37
    assert_share_or_retry stirring "$(frames cool stir)" 5 15
}

# files_of PROGRAM: it and its libraries.
files_of() {
    echo "$1"
    ldd "$1" | sed -n 's/.* => \(\/[^ ]*\) .*/\1/p'
}

# assert_layout NAME PROGRAM COMPILER_FLAG...: all that NAME_headers.c prints when it is built with
# the interpreter's own headers, NAME_found.c prints of the program too.
assert_layout() {
    local files
    cc -w "${@:3}" "$LAYOUTS/$1_headers.c" -o headers
    mapfile -t files < <(files_of "$2")
    ./headers | sort >expected
    "$BUILD/tests/interpreters/$1_found" "${files[@]}" | sort >found
    assert_between "$(wc -l <expected)" 10 1000
    assert_equal "$(comm -23 expected found)" "" || fail "as we found:" "$(<found)"
}
