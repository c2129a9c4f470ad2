#!/usr/bin/env bats
# The examples of the README and of pflame(7), run as they are written.

load common

readme_examples() {
    awk '/^```/ { inside = $0 == "```sh"; next } inside' "$ROOT/README.md"
}

# manual_examples user|root: the blocks of EXAMPLES before, or after, the line "As root:".
manual_examples() {
    awk -v wanted="$1" '/^\.Sh/ { part = $2 == "EXAMPLES" ? "user" : "" }
                        /^As root:/ && part { part = "root" }
                        /^\.(Bd|Ed)/ { inside = $1 == ".Bd"; next }
                        inside && part == wanted' "$ROOT/man/pflame.7"
}

# run_examples COMMAND...: runs the script that it prints.
run_examples() {
    cp "$SAMPLES/split" program
    "$@" >examples
    run -0 bash -e -o pipefail examples
}

assert_knead_is_in() {
    local graph
    for graph; do
        assert_contains "$(<"$graph")" '<title>knead ('
    done
}

@test "the README's examples work" {
    needs_sampling
    run_examples readme_examples
    assert_knead_is_in {out,knead,timed}.svg
    assert_contains "$(<wall.svg)" 'of wall-clock time'
    assert_contains "$(<heap.svg)" '<title>malloc ('
    refute_contains "$(<knead.svg)" '<title>proof ('
}

@test "the manual's examples work" {
    needs_sampling
    run_examples manual_examples user
    assert_knead_is_in {chart,lines,change}.svg
    assert_matches "$output" '% +program +program +\[\.\] '
    assert_matches "$output" '[0-9] +page-faults'
    assert_equal "$(head -c 13 profile.db)" 'SQLite format'
}

@test "the manual's examples for root work" {
    needs_root
    needs_kernel_sampling
    run_examples manual_examples root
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
