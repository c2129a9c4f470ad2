#!/usr/bin/env bats
# pdiff's columns, and its gate.

load common

# profile FILE F G [PERIOD]: two functions with those counts, or times if there is a period.
profile() {
    {
        [[ -z ${4-} ]] || echo "# pflame event=\"cpu-clock\" period=\"$4\" unit=\"ns\""
        printf 'main;f %s\nmain;g %s\n' "$2" "$3"
    } >"$1"
}

@test "stacks are summed, sorted, and printed with both counts" {
    printf 'b 1\na;gone 2.5\nb 2\n' >old
    printf 'shelf 7 4\nb 18446744073709551615\n' >new
    run -0 pdiff old - <new
    assert_equal "$output" $'a;gone 2.5 0\nb 3 18446744073709551615\nshelf 7 0 4'
}

@test "-n scales the old counts to the new total, rounding down" {
    profile old 10 20
    profile new 50 50
    run -0 pdiff -n old new
    assert_equal "$output" $'main;f 33 50\nmain;g 66 50'
    profile new 0.5 1
    run -0 pdiff --normalize old new
    assert_equal "$output" $'main;f 0.5 0.5\nmain;g 1 1'
}

@test "-s merges names that differ in an address" {
    printf 'jit+0x7f12;0xg 1\njit+0xAB;0xg 2\n' >old
    printf 'jit+0x99;0xg 5\n' >new
    run -0 pdiff -s old new
    assert_equal "$output" "jit+0x...;0xg 3 5"
}

@test "the first line passes on to pflame, unless --bare" {
    profile old 1000000 3000000 1000000
    profile new 2000000 3000000 1000000
    assert_contains "$(pdiff old new | pflame -q)" "4 ms before, 5 ms of CPU time after"
    pdiff --bare -o both old new
    assert_equal "$(head -n 1 both)" "main;f 1000000 2000000"
}

@test "after -n the graph gives the true old time, and calls other old weights scaled" {
    profile old 300000000 800000000 1000000
    profile new 300000000 1650000000 1000000
    assert_contains "$(pdiff -n old new | pflame -q)" ">1.1 s before, 1.95 s of CPU time after"
    assert_contains "$(pdiff -n old new | pflame -q --negate)" ">1.1 s in the first, 1.95 s"
    assert_contains "$(pdiff -n old new | grep -v ';g' | pflame -q)" ">300 ms before, 300 ms of"
    assert_contains "$({ pdiff -n old new && pdiff -n new old; } | pflame -q)" " s before (scaled), "
    sed -i 's/cpu-clock/page-faults/; s/"ns"/"events"/' old new
    assert_contains "$(pdiff -n old new | pflame -q)" " page-faults before (scaled), "
}

@test "profiles of different things are not compared" {
    profile old 1 2 1000
    printf '# pflame event="page-faults" unit="events"\nmain;f 1\n' >new
    run -1 pdiff old new
    assert_contains "$output" page-faults
}

@test "bad input and usage are refused" {
    profile old 1 2
    printf 'main;f 1\nmain;g 1\nnonsense\n' >new
    run -1 pdiff --strict old new
    assert_contains "$output" "new:3"
    run -1 pdiff old absent
    run -2 pdiff old
    run -2 pdiff - - <old
    run -2 pdiff --fail-over 101% old old
}

@test "--fail-over names what grew by more than the threshold, and exits 3" {
    profile old 5000 5000
    profile new 12000 8000
    run -3 --separate-stderr pdiff --fail-over 5% old new
    assert_equal "$output" $'main;f 5000 12000\nmain;g 5000 8000'
    # shellcheck disable=SC2154 # set by run
    assert_equal "$stderr" "pdiff: grew from 50.00% to 60.00% (total, +10.00 points, noise 1.82): f"
    run -0 pdiff --fail-over 10% old new
    run -3 pdiff -q --fail-over 9.9 old new
    assert_contains "$output" "): f"
}

@test "growth within sampling noise passes" {
    profile old 50 50
    profile new 60 40
    run -0 pdiff --fail-over 1% old new
}

@test "the mean period gives the number of samples" {
    profile old 50000000 50000000 1000000
    profile new 60000000 40000000 1000000
    run -0 pdiff --fail-over 1% old new
    profile old 50000000 50000000 10000
    profile new 60000000 40000000 10000
    run -3 pdiff --fail-over 1% old new
}

@test "with the number of samples unknown, the threshold alone decides, and pdiff says so" {
    profile old 50000000 50000000
    profile new 52000000 48000000
    run -3 pdiff --fail-over 1% old new
    assert_contains "$output" "old: its number of samples is unknown"
    run -0 pdiff --fail-over 3% old new
}

@test "a function whose own time grew is named, and recursion counts once" {
    printf 'main 1000\nmain;f 9000\n' >old
    printf 'main 4000\nmain;f;f;f 6000\n' >new
    run -3 pdiff --fail-over 5% -o both old new
    assert_matches "$output" '^pdiff: grew from 10.00% to 40.00% \(self, [^:]*: main$'
}
