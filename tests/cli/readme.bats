#!/usr/bin/env bats
# The README's examples, run as they are written.

load common

# run_examples user|root: the sh blocks before, or after, the line "As root:".
run_examples() {
    cp "$SAMPLES/split" program
    awk -v wanted="$1" 'BEGIN { part = "user" }
                        /^As root:/ { part = "root" }
                        /^```/ { inside = $0 == "```sh"; next }
                        inside && part == wanted' "$ROOT/README.md" >examples
    run -0 bash -e -o pipefail examples
}

@test "the README's examples work" {
    needs_sampling
    run_examples user
    local svg
    for svg in out knead timed chart lines change; do
        assert_contains "$(<"$svg.svg")" '<title>knead ('
    done
    assert_contains "$(<wall.svg)" 'of wall-clock time'
    assert_contains "$(<heap.svg)" '<title>malloc ('
    refute_contains "$(<knead.svg)" '<title>proof ('
    assert_matches "$output" '% +program +program +\[\.\] '
    assert_matches "$output" '[0-9] +page-faults'
    assert_equal "$(head -c 13 profile.db)" 'SQLite format'
}

@test "the README's examples for root work" {
    needs_root
    needs_kernel_sampling
    run_examples root
    assert_contains "$(<wakers.svg)" 'joins each wait to the stack that ended it'
    assert_matches "$output" ' mmap +[0-9]+ '
    assert_contains "$output" proof
}

@test "the README links to every manual page, and to nothing that is missing" {
    local links path
    links=$(grep -oE '\]\([^)]+\)' "$ROOT/README.md" | tr -d '])(')
    for path in $links; do
        [[ -e $ROOT/$path ]] || fail "there is no $path"
    done
    for path in "$ROOT"/man/*; do
        assert_contains "$links" "${path#"$ROOT"/}"
    done
}
