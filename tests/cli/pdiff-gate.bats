#!/usr/bin/env bats
# pdiff --fail-slower, folders of runs, and --summary.
# shellcheck disable=SC2016 # backticks and dollars are the text under test

load common

STEADY='0.99 1 1.01 0.995 1.005'

# runs FOLDER FACTORS 'STACK MILLISECONDS'...: a run for each factor, sampled every millisecond.
runs() {
    local folder=$1 factors=$2
    shift 2
    rm -rf "$folder" && mkdir "$folder"
    printf '%s\n' "$@" | awk -v folder="$folder" -v factors="$factors" '
        { weights[NR] = $NF; sub(/ [^ ]*$/, ""); stacks[NR] = $0 }
        END {
            for (run = split(factors, factor, " "); run > 0; run--) {
                file = folder "/" run ".folded"
                print "# pflame event=\"cpu-clock\" period=\"1000000\" unit=\"ns\"" >file
                for (i = 1; i <= NR; i++)
                    printf "%s %.0f\n", stacks[i], weights[i] * factor[run] * 1e6 >file
                close(file)
            }
        }'
}

# gate STATUS [OPTION]...: compares old and new at 10%.
gate() {
    run "-$1" pdiff --fail-slower 10% -o both "${@:2}" old new
}

assert_causes() {
    assert_equal "$(sed -n 's/, called from .*//; s/^pdiff: grew from [^:]*: //p' <<<"$output" | paste -sd ' ')" "$1"
}

@test "a slower job fails, and a faster or like one passes" {
    runs old "$STEADY" 'app;main;bake;knead 900' 'app;main;cool 500'
    runs new "$STEADY" 'app;main;bake;knead 1200' 'app;main;cool 500'
    gate 3
    assert_equal "$output" 'pdiff: slower by more than 10%: the total grew from 1.4 s to 1.7 s (+21.4%, noise 4.2%)
pdiff: grew from 900 ms to 1.2 s (+21.4% of the old total, noise 3.4%): knead, called from bake'
    gate 3 -n
    runs new "$STEADY" 'app;main;bake;knead 900' 'app;main;cool 100'
    gate 0
    assert_contains "$output" 'not slower by more than 10%: the total went from 1.4 s to 1 s (-28.6%'
    gate 0 -q
    assert_equal "$output" ''
    runs new "$STEADY" 'app;main;bake;knead 1040' 'app;main;cool 500'
    gate 0
}

@test "a function that grew fails though another shrank" {
    runs old "$STEADY" 'app;main;knead 500' 'app;main;cool 500'
    runs new "$STEADY" 'app;main;knead 800' 'app;main;cool 200'
    gate 3
    assert_contains "$output" 'a function is slower'
    assert_causes knead
}

@test "each independent cause is named, and a caller only for its own part" {
    runs old "$STEADY" 'app;main;a;b 100' 'app;main;c;d 100' 'app;main;c 100' 'app;main;e 700'
    runs new "$STEADY" 'app;main;a;b 500' 'app;main;c;d 300' 'app;main;c 100' 'app;main;e 700'
    gate 3
    assert_causes 'b d'
    runs new "$STEADY" 'app;main;a;b 100' 'app;main;c;d 300' 'app;main;c 400' 'app;main;e 700'
    gate 3
    assert_causes 'c d'
}

@test "growth in many small callees is their caller's, and growth mostly in one is that one's" {
    runs old "$STEADY" 'app;main;bake;'{a,b,c,d}' 50' 'app;main;cool 800'
    runs new "$STEADY" 'app;main;bake;'{a,b,c,d}' 110' 'app;main;cool 800'
    gate 3
    assert_causes bake
    runs new "$STEADY" 'app;main;bake;'{a,b,c}' 50' 'app;main;bake;d 145' 'app;main;cool 820'
    gate 3
    assert_causes d
}

@test "a function that grew as a whole is named beside its heaviest callee" {
    runs old "$STEADY" 'app;main;bake;knead 120' 'app;main;bake;'{a,b,c}' 30' 'app;main;cool 790'
    runs new "$STEADY" 'app;main;bake;knead 240' 'app;main;bake;'{a,b,c}' 60' 'app;main;cool 790'
    gate 3
    assert_causes 'bake knead'
}

@test "recursion counts once, and functions that call each other are still named" {
    runs old "$STEADY" 'app;f;f 500' 'app;g 500'
    runs new "$STEADY" 'app;f;f;f;f;f 540' 'app;g 500'
    gate 0
    runs old "$STEADY" 'app;even;odd 100' 'app;even;odd;even 100' 'app;g 800'
    runs new "$STEADY" 'app;even;odd 190' 'app;even;odd;even 170' 'app;g 800'
    gate 3
    assert_causes odd
}

@test "even growth is put down to the total" {
    runs old "$STEADY" 'app;main;'{a,b}';f'{1..10}' 50'
    runs new "$STEADY" 'app;main;'{a,b}';f'{1..10}' 70'
    gate 3
    assert_contains "$output" 'the total grew from 1 s to 1.4 s (+40.0%, noise 5.1%), spread evenly'
    assert_causes ''
}

@test "time that moves as inlining differs is no growth, and hides none" {
    runs old "$STEADY" 'app;bake 400' 'app;cool;fan 300' 'app;slice 100' 'app;wrap 300'
    runs new "$STEADY" 'app;bake;knead;fold 400' 'app;cool;blow;fan 300' 'app;slice 100' 'app;wrap 300'
    gate 0
    run -0 pdiff --fail-slower 10% new old
    runs new "$STEADY" 'app;bake;knead;fold 400' 'app;cool;blow;fan 300' 'app;slice 300' 'app;wrap 100'
    gate 3
    assert_causes slice
    runs new "$STEADY" 'app;bake;knead 700' 'app;cool;fan 300' 'app;slice 100' 'app;wrap 300'
    gate 3
    assert_causes knead
}

@test "work that goes to another thread of a pool is no growth" {
    runs old "$STEADY" 'worker1;run 800' 'worker2;run 200'
    runs new "$STEADY" 'worker1;run 200' 'worker2;run 800'
    gate 0
}

@test "growth within the spread between runs cannot be told, until there are as many runs as advised" {
    runs old '0.9 1 1.1' 'app;knead 10000'
    runs new '0.9 1 1.1' 'app;knead 11500'
    gate 0 -q
    assert_matches "$output" 'cannot tell at 10%.*too few.*over 33.[0-9]% would show; give ([0-9]+) runs a side, or raise the limit to 34%'
    local count factors
    count=$(grep -oP 'give \K\d+' <<<"$output")
    run -0 pdiff --fail-slower 34% -o both old new
    factors=$(for ((i = 0; i < count; i++)); do echo -n "$((9 + i % 3))e-1 "; done)
    runs old "$factors" 'app;knead 10000'
    runs new "$factors" 'app;knead 11500'
    gate 3
}

@test "runs that are too short cannot be told apart, until they have as many samples as advised" {
    runs old 1 'app;knead 40'
    runs new 1 'app;knead 48'
    gate 0
    assert_matches "$output" 'one run a side is too few.*cannot tell.*too short'
    local factor
    factor=$(grep -oP 'take \K\d+' <<<"$output")
    runs old "$factor" 'app;knead 40'
    runs new "$factor" 'app;knead 48'
    gate 3
}

@test "noise allows for the number of functions tested" {
    runs old '0.9 1 1.1 0.95 1.05' 'app;knead 1000'
    runs new '0.9 1 1.1 0.95 1.05' 'app;knead 1250'
    for file in old/*; do echo 'app;cool 250000000' >>"$file"; done
    run -3 pdiff --fail-slower 1.1% -o both old new
    for file in old/* new/*; do printf 'app;f%s %s000000\n' {300..359}{,} >>"$file"; done
    run -0 pdiff --fail-slower 1.1% -o both old new
    assert_matches "$output" 'cannot tell.*perhaps grew .*: knead'
}

@test "one disturbed run neither fails a job nor hides a slowdown" {
    runs old "$STEADY" 'app;knead 1000'
    runs new '0.99 1 3 1.01 1' 'app;knead 1000'
    gate 0
    assert_matches "$output" 'new/3.folded: left out .* 3 s .*not slower'
    runs new '0.99 1 3 1.01 1' 'app;knead 1200'
    gate 3
}

@test "a single run is judged by the spread of the other side" {
    runs old '0.8 1 1.2 0.9 1.1' 'app;knead 10000'
    runs new 1 'app;knead 12000'
    run -0 pdiff --fail-slower 10% old - <new/1.folded
    runs old "$STEADY" 'app;knead 10000'
    run -3 pdiff --fail-slower 10% old - <new/1.folded
}

@test "a folder stands for the mean of its runs, whatever lies beside them" {
    mkdir -p old/sub new
    printf 'a;f 1\r\n' >old/one
    printf 'a;f 2\na;g 1\n' | tee old/two >old/three
    echo 'a;f 9' | tee old/{.hidden,README,notes.md,graph.svg} new/run.log >new/run.folded
    run -0 --separate-stderr pdiff old new/
    assert_equal "$output" $'a;f 1.667 9\na;g 0.667 0'
    # shellcheck disable=SC2154 # set by run
    assert_equal "$stderr" 'pdiff: new/: passed over 1 file not named *.folded'
    runs old '1 2 3' 'app;knead 100'
    runs new '3 5' 'app;knead 100'
    assert_contains "$(pdiff old new | pflame -q)" '200 ms before, 400 ms of CPU time after'
}

@test "runs that cannot be compared are refused by name" {
    runs old "$STEADY" 'app;knead 1000'
    mkdir new
    gate 1
    assert_contains "$output" 'new: no runs in this folder'
    touch new/1.folded
    gate 1
    assert_contains "$output" 'new/1.folded: no stacks'
    echo 'app;knead 1000' >new/1.folded
    gate 1
    assert_contains "$output" 'new/1.folded seems to count samples, but old/1.folded to sum'
    printf '# pflame event="heap" unit="bytes"\napp;knead 1\n' >old/3.folded
    gate 1
    assert_contains "$output" 'old/3.folded: measures heap in bytes'
    run -1 pdiff --fail-slower 10% <(echo 'a 0') new
    run -2 pdiff --fail-slower fast old new
}

@test "bytes and counts are given in their units, and unlike privilege is pointed out" {
    runs old "$STEADY" 'app;knead 1000'
    runs new "$STEADY" 'app;knead 2000'
    sed -i 's/cpu-clock/&:u/' new/*
    gate 3
    assert_contains "$output" 'but new/1.folded measures cpu-clock:u'
    sed -i 's/cpu-clock[:u]*/heap/; s/"ns"/"bytes"/' old/* new/*
    gate 3
    assert_contains "$output" 'from 1 GB to 2 GB'
    sed -i 's/"1000000"/"1"/; s/"bytes"/"samples"/; s/000000$//' old/* new/*
    gate 3
    assert_contains "$output" 'from 1,000 samples to 2,000 samples'
}

@test "--summary has the verdict, the cause and the largest changes" {
    runs old "$STEADY" 'app;bake;knead 900' 'app;cool 500' 'app;same 100'
    runs new "$STEADY" 'app;bake;knead 1230' 'app;cool 470' 'app;same 100'
    gate 3 --summary pr.md
    diff pr.md - <<'END'
### Profile comparison: failed

Slower by more than 10%: the total grew from 1.5 s to 1.8 s (+20.0%, noise 4.0%).

| Function | Weight | Old | New | Change | Of the old total |
|---|---|--:|--:|--:|--:|
| **Total** |  | 1.5 s | 1.8 s | +300 ms | +20.0% |
| `knead`, called from `bake` | with callees: **slower** | 900 ms | 1.23 s | +330 ms | +22.0% |
| `knead` | self | 900 ms | 1.23 s | +330 ms | +22.0% |
| `cool` | self | 500 ms | 470 ms | -30 ms | -2.0% |

Means of 5 old and 5 new runs.
END
    pdiff -q --fail-slower 50% --summary pr.md -o both old new
    assert_matches "$(cat pr.md)" ': passed.*`knead` \| self'
    run -3 pdiff --fail-over 5% --summary pr.md old new
    assert_contains "$(cat pr.md)" '| `knead` | with callees | 60.00% | 68.33% | +8.33 |'
    assert_matches "$(pdiff --summary - -o both old new)" $'^### Profile comparison\n'
}

@test "names stay text in the summary" {
    echo 'a 1' >old
    printf '%s 5\n' 'operator|<b>@team' '`a``b' 'x\|y' $'bell\a' >new
    pdiff --summary pr.md -o both old new
    for cell in '`operator\|<b>@team`' '``` `a``b ```' '`x\x5c\|y`' '`bell\x07`'; do
        assert_contains "$(cat pr.md)" "| $cell | self |"
    done
}

@test "the summary and the output appear whole or not at all" {
    mkdir out
    echo 'a 1' >old
    echo kept >out/pr.md
    run -1 pdiff --summary out/pr.md -o out/both old absent
    run -1 pdiff --summary absent/pr.md -o out/both old old
    run -2 pdiff --summary out/pr.md -o out/pr.md old old
    run -2 pdiff --summary - old old
    assert_equal "$(ls -A out) $(cat out/pr.md)" 'pr.md kept'
}
