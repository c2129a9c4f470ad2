#!/usr/bin/env bats
# Text as people pass it on, and input that is not samples at all.

load common
load folding

# survives COMMAND...: every fixture, put through it, folds as the clean text does.
survives() {
    local input
    for input in "$FIXTURES"/samples/*.txt; do
        "$@" <"$input" | pcollapse -q | diff - "${input%.txt}.folded" || fail "in $input"
    done
}

with_byte_order_mark() {
    printf '\xef\xbb\xbf' && cat
}

without_final_newline() {
    printf %s "$(cat)"
}

with_everything() {
    sed -e 's/^[ \t]*//; s/ *$/\r/' -e '/^\r$/d' | tr -s ' ' | with_byte_order_mark
}

@test "CRLF" {
    survives sed 's/$/\r/'
}

@test "a byte-order mark" {
    survives with_byte_order_mark
}

@test "tabs turned to spaces" {
    survives expand
}

@test "indentation lost" {
    survives sed 's/^[ \t]*//'
}

@test "indentation added" {
    survives sed 's/^/    /'
    survives sed 's/^/\t/'
}

@test "runs of spaces squeezed" {
    survives tr -s ' \t' ' '
}

@test "blank lines lost" {
    survives sed '/^$/d'
}

@test "trailing spaces lost" {
    survives sed 's/ *$//'
}

@test "no final newline" {
    survives without_final_newline
}

@test "all of those at once" {
    survives with_everything
}

@test "a shell prompt before and after" {
    # shellcheck disable=SC2016 # sed's $
    survives sed -e '1i baker@oven:~$ sudo perf script -i perf.data' -e '$a baker@oven:~$ '
}

@test "perf's warnings after any line" {
    for warning in 'Warning:' 'Processed 4021 events and lost 3 chunks!' 'Check IO/CPU overload!' \
        'Failed to open /tmp/perf-42.map, continuing without symbols' \
        '[ perf record: Woken up 1 times to write data ]' '12 out of order events recorded.' \
        'addr2line: DWARF error: section .debug_info is larger than its filesize! (0x93f189 vs 0x530e70)'; do
        for input in "$FIXTURES"/samples/{comm-*,no-*,two-*,tracepoint-*}.txt; do
            sed "a $warning" "$input" | pcollapse -q | diff - "${input%.txt}.folded" ||
                fail "with '$warning' in $input"
        done
    done
}

@test "lines that make no sense are counted, and the first is shown with its number" {
    { sample ovend 1 main && echo "what is this" && sample ovend 2 main && echo "and this"; } >input
    pcollapse input >folded 2>messages
    assert_equal "$(<folded)" "ovend;main 3"
    assert_matches "$(<messages)" '^pcollapse: input:4: .*2 lines.*what is this'
    assert_equal "$(pcollapse -q input 2>&1)" "ovend;main 3"
}

@test "the line number is right deep in a large input, on any thread" {
    awk 'BEGIN { for (i = 0; i < 300000; i++) {
                     printf "w 1 1.000000: 1 cycles:\n\t10 knead (/opt/ovend)\n\n"
                     if (i == 200000 || i == 290000) print "what is this" } }' >input
    assert_contains "$(pcollapse -j 4 input 2>&1)" "input:600004:"
}

@test "--strict makes them a failure, with no output" {
    { sample ovend 1 main && echo "what is this"; } >input
    run -1 pcollapse --strict input
    assert_contains "$output" "input:4:"
    refute_contains "$output" "ovend;main"
}

@test "input with no samples fails and says why" {
    run -1 pcollapse </dev/null
    assert_contains "$output" "empty"
    run -1 pcollapse <<<"bash: perf: command not found"
    assert_matches "$output" "no samples.*command not found"
    run -1 pcollapse <<<$'failed to open perf.data: No such file or directory  (try \'perf record\' first)'
    assert_contains "$output" "no samples"
    run -1 pcollapse <<<$'Error:\nThe perf.data data has no samples!'
    assert_contains "$output" "no samples"
}

@test "the wrong kind of input is named, with the command that takes it" {
    sample ovend 1 main >input
    run -1 pcollapse <(gzip <input)
    assert_contains "$output" zcat
    run -1 pcollapse <(iconv -t UTF-16 <input)
    assert_contains "$output" iconv
    run -1 pcollapse <(printf 'PERFILE2h\0\0\0\0\0\0\0')
    assert_contains "$output" pscript
    run -1 pcollapse <(pcollapse input)
    assert_contains "$output" pflame
}

@test "a file that cannot be read is named" {
    run -1 pcollapse absent
    assert_contains "$output" "pcollapse: absent: "
    mkdir folder
    run -1 pcollapse folder
    assert_contains "$output" "pcollapse: folder: "
}

@test "input cut off at any byte is refused up to the first sample's time, and folded from there" {
    local input=$FIXTURES/samples/srcline-inlined.txt size
    local enough='ovend  5501   813.500100:'
    for ((size = 0; size < 400; size += 3)); do
        head -c "$size" "$input" >part
        run "-$((size < ${#enough}))" pcollapse --srcline part
    done
}

@test "a source line belongs to no frame when another line is in between" {
    local between
    for between in PERF_RECORD_FINISHED_ROUND '# 1'; do
        printf 'ovend  4201   812.200100: 1 cycles:\n\t24 knead (/opt/ovend)\n%s\n  oven.c:12\n' "$between" >text
        run -0 --separate-stderr pcollapse --srcline text
        assert_equal "$output" 'ovend;knead 1'
    done
}

@test "a stack that is left with no name keeps its weight" {
    printf 'ovend;; 2\novend; ;  ; 3\novend 4\n' | assert_folds --from folded --no-comm --recursion \
        $' ;   3\n[unknown] 6'
}
