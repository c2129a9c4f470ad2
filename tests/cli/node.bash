# For the node-*.bats files. Load it after interpreters. NODE names the build to test.
# shellcheck disable=SC2034 # the variables are for the files that load this one

NODE=${NODE:-node}
SCRIPTS=$FIXTURES/node
# Any native frames and builtins. Only a JavaScript frame has a space before a bracket.
NATIVES='(;([^; ]| [^;(])*)*'
UNKNOWN=';\[(unknown|js|perf-[0-9]*\.map)\]'

# Flags that change which tier does the work.
INTERPRETED=(--jitless)
BASELINE=(--always-sparkplug --max-optimized-bytecode-size=0)
NOT_INLINED=(--no-turbo-inlining)
MAGLEV=(--no-turbofan --optimize-on-next-call-optimizes-to-maglev)

setup() {
    common_setup
    needs_sampling
    needs_command "$NODE"
    FLAGS=()
}

# It is the quicker of the two optimising compilers.
has_maglev() {
    (($("$NODE" -p 'parseInt(process.versions.node)') >= 24))
}

# play SCENE [OPTION]...: records that function of scenes.js, with any $FLAGS for node.
play() {
    record "${@:2}" -- "$NODE" "${FLAGS[@]}" "$SCRIPTS/scenes.js" "$1"
}

# bake MS [OPTION]...: the same for bakery.js.
bake() {
    record "${@:2}" -- "$NODE" "${FLAGS[@]}" "$SCRIPTS/bakery.js" "$1"
}

# line_of TEXT FILE
line_of() {
    grep -nF "$1" "$SCRIPTS/$2" | cut -d : -f 1
}

# only PATTERN: leaves the stacks that match in the file "chosen".
only() {
    grep -E -- "$1" folded >chosen || fail "no stack has $1 in:" "$(head folded)" "$(<messages)"
}

# assert_always PART WHOLE [LEAST]: that many stacks match the one regex, and all of those match the
# other. A stack with a frame that is unknown, or that was cut, says nothing wrong and is passed over.
assert_always() {
    grep -vE "$UNKNOWN|;\[truncated\]" folded >known
    assert_between "$(weight known "$1")" "${3:-10}" 1e18 ||
        show_stacks folded "$1" || fail "$(<messages)" || return
    local wrong
    wrong=$(grep -E -- "$1" known | { grep -vE -- "$2" || (($? == 1)); }) || return
    [[ -z $wrong ]] || fail "expected $1 only as $2, but found:" "$(head <<<"${wrong//*_compile /...}" | cut -c 1-900)"
}

assert_shares_of_bakery() {
    only "$(frames stir)"
    assert_share_or_retry chosen "$(frames work bake knead stir)" 52 68
    assert_share_or_retry chosen "$(frames work bake proof stir)" 23 37
    assert_share_or_retry chosen "$(frames work cool stir)" 5 15
    assert_share chosen "$UNKNOWN|;\[truncated\]" 0 5
}
