#!/usr/bin/env bats
# Debian's Python, Ruby and PHP on aarch64.

load ../cli/common
load ../cli/recording
load ../cli/stacks
load ../cli/interpreters

# An emulated CPU is slow. The readers need a lower rate to stay within their share of it, and one
# turn of a program's inner loop is too long for its parts to have their usual shares.
assert_bakes() {
    record -F 250 -- "$@"
    assert_mostly_read
    assert_only_under "$(frames stir)" "^[^;]*;$START" 100
    assert_only_under "$(frames knead stir)" "$(frames bake knead stir)" 100
    assert_only_under "$(frames proof stir)" "$(frames bake proof stir)" 50
}

@test "Python's frames are woven into whole stacks" {
    assert_bakes "$PYTHON" "$FIXTURES/python/bakery.py" 100
}

@test "and so are Ruby's" {
    assert_bakes "$RUBY" --disable-gems "$FIXTURES/ruby/bakery.rb" 100
}

@test "and PHP's" {
    assert_bakes "$PHP" "$FIXTURES/php/bakery.php" 100
}

@test "each of Python's threads and workers has its own frames" {
    record -F 250 -- "$PYTHON" "$FIXTURES/python/scenes.py" workers
    assert_only_under "$(frames workers fork work stir)" "^[^;]*;$START"
    assert_only_under "$(frames fork_in_thread fork work stir)" "^[^;]*;$THREAD"
}
