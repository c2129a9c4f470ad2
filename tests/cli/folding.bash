# For the tests of pcollapse. Load it after common.

# frames FRAME...: the lines of a call chain, leaf first. A frame is "symbol" or "symbol|object".
frames() {
    local frame
    for frame; do
        [[ $frame == *"|"* ]] || frame+="+0x1c|/opt/ovend"
        printf '\t%16s %s (%s)\n' 2400 "${frame%|*}" "${frame##*|}"
    done
    echo
}

# sample THREAD PERIOD FRAME...: one sample of $EVENT, as perf script prints it.
sample() {
    printf '%s  4201/4202  [001]   812.200100: %10d %s: \n' "$1" "$2" "${EVENT:-cycles}"
    frames "${@:3}"
}

# assert_folds [OPTION]... EXPECTED: stdin folds to that, with no line left out.
assert_folds() {
    local folded
    folded=$(pcollapse --strict "${@:1:$#-1}") && assert_equal "$folded" "${*: -1}"
}
