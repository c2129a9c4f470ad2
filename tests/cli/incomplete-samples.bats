#!/usr/bin/env bats
# What the readers of samples text say when samples are missing from it.

load common

READERS=(pcollapse pscript preport 'preport --live' pcalls 'pexport --format pprof'
    'pexport --format sqlite -o rows.db')

opening() {
    printf '%s\n' '# ========' '# producer : prec 0.1.0' '# format : pflame-samples 1' \
        '# arch : x86_64' '# ========' '#'
}

# calls N: that many system calls, which every reader has a use for.
calls() {
    awk -v count="$1" 'BEGIN {
        for (i = 0; i < count; i++) {
            printf "oven 7/7 [000] 5.%07d10: raw_syscalls:sys_enter: NR 0 (0, 0, 0, 0, 0, 0)\n", i
            printf "oven 7/7 [000] 5.%07d50: raw_syscalls:sys_exit: NR 0 = 1\n", i
        }
    }'
}

closing() {
    printf '%s\n' '# duration : 1.000 s' \
        '# totals : samples = 2, lost = 0, stacks = 0, whole = 0, frames = 0, named = 0'
}

# messages_of READER [ARGUMENT]...: what it says on stderr. It must succeed.
messages_of() {
    local command
    read -ra command <<<"$1"
    "${command[@]}" "${@:2}" >result 2>messages || fail "$1 failed: $(<messages)"
    grep -v 'kept event' messages || true
}

@test "every reader states a loss, and gives no advice, as it cannot know the cause" {
    { opening && calls 1 && echo '# lost : count = 12, time = 6.000000' && closing; } >samples
    local reader said
    for reader in "${READERS[@]}"; do
        said=$(messages_of "$reader" samples)
        assert_equal "$said" "${reader%% *}: 12 samples were lost while recording, beside 2 kept"
    done
}
