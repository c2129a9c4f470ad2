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

@test "every reader says that a stream was cut short, and still succeeds under --strict" {
    { opening && calls 3; } >samples
    local reader said
    for reader in "${READERS[@]}"; do
        said=$(messages_of "$reader" --strict samples)
        assert_equal "$said" "${reader%% *}: samples:3: the stream that opens here has no closing \
comments, so samples may be missing; it was cut short or filtered, or is still being written"
        said=$(messages_of "$reader" -q samples)
        assert_equal "$said" ''
    done
}

@test "whole streams, joined ones, and text with no comments of ours pass in silence" {
    { opening && calls 3 && closing; } >whole
    cat whole whole >joined
    sed 's/$/\r/' whole >crlf
    grep -v '^#' whole >bare
    tail -n 4 whole >end
    { printf '%s\n' '# ========' '# hostname : oven' '# ========' && calls 3; } >from-perf
    local reader input said
    for reader in "${READERS[@]}"; do
        for input in whole joined crlf bare end from-perf; do
            said=$(messages_of "$reader" "$input")
            assert_equal "$input: $said" "$input: "
        done
    done
}

@test "each input that was cut is named, and one does not close another" {
    { opening && calls 3; } >first
    { calls 3 && closing; } >second
    cp first third
    run messages_of pcollapse first second third
    assert_equal "$(cut -d : -f 2,3 <<<"$output")" $' first:3\n third:3'
}

@test "a cut in joined streams is found at any thread count, from a file or a pipe" {
    calls 40000 >body
    { opening && cat body && closing; } >whole
    # This one ends in the middle of a line.
    head -c -1000 whole >short
    cat whole short whole short whole >joined
    local expected threads
    expected=":$(($(wc -l <whole) + 3)): the stream that opens here (and 1 more after it) has no"
    for threads in 1 2 7; do
        assert_contains "$(messages_of pcollapse -j "$threads" joined)" "joined$expected"
        assert_contains "$(messages_of pcollapse -j "$threads" < <(cat joined))" "stdin$expected"
    done
}

@test "what pscript selects from a cut stream is cut, and from a whole one whole" {
    { opening && calls 3; } >short
    { cat short && closing; } >whole
    local input
    for input in short whole; do
        pscript -q -e raw_syscalls:sys_exit "$input" >"$input.selected"
        pscript -q --per-event-dump "$input"
    done
    for input in selected raw_syscalls:sys_exit.dump; do
        assert_contains "$(messages_of pcollapse "short.$input")" 'no closing comments'
        messages_of pcollapse "whole.$input" >said
        assert_equal "$(<said)" ''
    done
}

@test "opening comments alone are not blamed on an idle program" {
    { opening && calls 3 && closing; } | pscript --header-only >header 2>messages
    assert_equal "$(<messages)" ''
    local reader command
    for reader in "${READERS[@]}"; do
        read -ra command <<<"$reader"
        run -1 "${command[@]}" header
        assert_contains "$output" 'header: no samples: the stream ends after its opening comments'
    done
}
