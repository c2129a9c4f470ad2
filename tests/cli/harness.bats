#!/usr/bin/env bats
# The tests' own tools: what fails, what is retried, and what tests/run counts.
# shellcheck disable=SC2016 # the bodies are for the inner bats

load common

# run_test STATUS BODY: has tests/run run one test, in which $TRY counts from 1. Sets $tries.
run_test() {
    printf '%s\n' "load '$ROOT/tests/cli/common'" '@test "inner" {' \
        "echo >>'$PWD/tries'; TRY=\$(wc -l <'$PWD/tries')" "$2" '}' >inner.bats
    rm -f tries
    run "-$1" env -i PATH="${PATH//$BATS_LIBEXEC:/}" PFLAME_BUILD="$PWD" "$ROOT/tests/run" inner.bats
    tries=$(wc -l <tries)
}

assert_fails_at_once() {
    run_test 1 "$1"
    assert_equal "$tries" 1
    refute_contains "$output" "# retry:"
    assert_equal "$(<test-totals)" '0 passed, 1 failed'
}

@test "a range or a plain share is never retried" {
    assert_fails_at_once 'assert_between "$TRY" 2 3'
    assert_fails_at_once 'printf "a $TRY\nb 2\n" >folded; assert_share folded a 45 55'
}

@test "a retry that is asked for is shown, and counted before the last line" {
    run_test 0 'printf "a $TRY\nb 3\n" >folded; assert_share_or_retry folded a 45 55'
    assert_equal "$tries" 3
    assert_contains "$output" '# retry: inner: expected 45 to 55%, not 25%'
    assert_contains "$output" '# retry: inner: expected 45 to 55%, not 40%'
    assert_equal "$(tail -n 2 <<<"$output")" $'2 retried\n1 passed, 0 failed'
    assert_equal "$(<test-totals)" $'2 retried\n1 passed, 0 failed'
}

@test "the third failure stands" {
    run_test 1 'assert_percent_or_retry 10 45 55'
    assert_equal "$tries" 3
    assert_equal "$(<test-totals)" $'2 retried\n0 passed, 1 failed'
}

@test "another check's failure is not retried, before a retry or after" {
    assert_fails_at_once 'assert_percent_or_retry 50 45 55; assert_equal "$TRY" 2'
    run_test 1 'assert_percent_or_retry $((25 * TRY)) 45 55; assert_equal "$TRY" 3'
    assert_equal "$tries" 2
}

@test "a share that is missing, or must be none or all, is not retried" {
    assert_fails_at_once 'echo "b 3" >folded; assert_share_or_retry folded a 45 55'
    assert_fails_at_once ': >folded; assert_share_or_retry folded a 45 55'
    assert_fails_at_once 'assert_percent_or_retry 95 90 100'
}

@test "a failure inside a substitution or a background job fails the test" {
    assert_fails_at_once 'refute_contains "$(sh -c "exit 3")" anything'
    assert_matches "$output" 'failed in a subshell, at:.# inner.bats:4: status 3'
    assert_fails_at_once 'assert_equal "$(false | cat; echo right)" right'
    assert_fails_at_once 'diff <(false) <(true)'
    assert_fails_at_once '{ false; true; } & wait $! || true'
    run_test 0 'assert_equal "$(yes | head -n 1)" y; run -1 false; assert_equal "$(count_lines n <<<y)" 0'
    run_test 0 ': >f; (sleep 0.1; echo x >f) &
                has_line() { (($(grep -c . f) > 0)); }; wait_until has_line'
}

@test "a failure keeps its place and status" {
    assert_fails_at_once 'sh -c "exit 3"'
    assert_matches "$output" 'inner.# .in test file inner.bats, line 4.*failed with status 3'
}

# inner_file NAME [LINE]...: a bats file. In it, `meet A B` says that A has begun, and waits for B.
inner_file() {
    printf '%s\n' "load '$ROOT/tests/cli/common'" "OUTER='$PWD'" \
        'meet() { touch "$OUTER/$1"; wait_until test -e "$OUTER/$2"; }' "${@:2}" >"$1.bats"
}

# run_side_by_side STATUS [COMMAND]...: has tests/run run a.bats and b.bats, under that command.
run_side_by_side() {
    run "-$1" env -i PATH="${PATH//$BATS_LIBEXEC:/}" PFLAME_BUILD="$PWD" TEST_JOBS=3 \
        "${@:2}" "$ROOT/tests/run" a.bats b.bats
}

@test "files run side by side, each prints its lines together, and the totals are of all" {
    inner_file a '@test a1 { meet a1 b1; }' '@test a2 { meet a2 b2; skip; }'
    inner_file b '@test b1 { meet b1 a1; }' '@test b2 { meet b2 a2; false; }'
    run_side_by_side 1
    assert_matches "$(grep -oE 'ok [12] [ab]' <<<"$output" | cut -c 6 | xargs)" '^(a a b b|b b a a)$'
    assert_equal "$(<test-totals)" $'1 skipped\n2 passed, 1 failed'
}

@test "each failure is repeated at the end, with its file and its cause" {
    inner_file a '@test a1 { false; }' '@test a2 { true; }'
    inner_file b '@test b1 { skip; }'
    run_side_by_side 1
    assert_matches "$(<test-failures)" $'^# FAILED a.bats: a1\n.*false.* failed$'
    assert_contains "$output" "$(<test-failures)"$'\n1 skipped'
}

@test "tests that are tagged run once, after the others, and one at a time" {
    local note='{ echo "$BATS_TEST_DESCRIPTION" >>"$OUTER/order"; sleep 0.1; echo end >>"$OUTER/order"; }'
    inner_file a '# bats test_tags=alone' "@test first $note" "@test shared $note"
    inner_file b '# bats file_tags=alone' "@test second $note"
    run_side_by_side 0
    assert_equal "$(xargs <order)" 'shared end first end second end'
    assert_equal "$(<test-totals)" '3 passed, 0 failed'
}

@test "a sanitizer's report fails the file that caused it, and a late one fails the run" {
    cc -fsanitize=address -x c - -o overflows <<<'int main(int n) { char a[1]; return a[n]; }' ||
        skip "the compiler has no sanitizer"
    inner_file a '@test a { "$OUTER/overflows" || true; meet a ended; }'
    inner_file b '@test b { meet b a; }' 'teardown_file() { touch "$OUTER/ended"; }'
    run_side_by_side 1 "$ROOT/tests/sanitized" .
    assert_matches "$output" $'ok 1 a\nnot ok 0 a sanitizer reported this:.*stack-buffer-overflow'
    assert_equal "$(<test-totals)" '2 passed, 1 failed'

    inner_file a '@test a { echo "SUMMARY: late" >"$OUTER/reports/report.1"; }'
    run_side_by_side 1 "$ROOT/tests/sanitized" .
    assert_equal "$(<test-totals)" '2 passed, 1 failed'
}

@test "assert_exits takes one status only" {
    start sh -c 'exit 3'
    assert_exits 3 $!
    assert_fails_at_once 'start true; assert_exits 3 $!'
}

@test "one sample in thousands is neither none nor all" {
    printf 'a 1\nb 5000\n' >folded
    run -1 assert_share folded a 0 0
    run -1 assert_share folded b 100 100
    assert_share folded c 0 0
    assert_share folded 'a|b' 100 100
}

@test "what is no number is in no range" {
    run -1 assert_between '' 0 1
    run -1 assert_between 1x 0 2
    run -1 assert_share missing a 0 0
}
