#!/usr/bin/env bats
# Timelines in folded text that has been filtered, joined, retyped or damaged.
# shellcheck disable=SC2154 # run sets stderr

load common
load timeline

A="ovend 7/7"
B="till 7/8"

# make_short: `short` has three stacks, on lines 5, 7 and 9.
make_short() {
    {
        at 1.000000 "$A" 10 knead main
        at 1.010000 "$A" 10 knead main
        at 1.020000 "$A" 10 proof main
        at 1.030000 "$B" 10 count main
    } | pcollapse --timeline >short
}

# make_long: `long` has activity, and comments far longer than the probe that tells formats apart.
make_long() {
    "$PROGRAMS/server-samples" 2 >samples
    { clock 100000.0 13:30:05.25 && EVENT=cpu-clock at 100400.000000 "$A" 1003009 last; } >>samples
    awk 'BEGIN { for (i = 0; i < 20000; i++)
                     printf "worker 4200/4201 %.6f: 1003009 cpu-clock:\n\t1 tick+0x1 (/x)\n\n",
                            100002 + i / 25 }' >>samples
    pcollapse -q --timeline samples >long
}

# assert_spoilt FILE NOTICE: there is that one notice, no timeline, and the stacks are all there.
assert_spoilt() {
    run -0 --separate-stderr pcollapse --from folded --timeline "$1"
    assert_contains "$stderr" "$2"
    assert_equal "${#stderr_lines[@]}" 1
    assert_equal "$output" "$(pcollapse --from folded "$1")"
}

@test "a timeline reads back the same, and is dropped unless it is asked for" {
    make_long
    refold long | cmp - long
    pcollapse --from folded --strict long | cmp - <(without_timeline long)
}

@test "other commands give the same as on plain text" {
    make_long
    without_timeline long >plain
    cmp <(pdiff long long 2>&1) <(pdiff plain plain 2>&1)
    cmp <(preport <long 2>&1) <(preport <plain 2>&1)
    pexport --format pprof -o timed.pb.gz long
    pexport --format pprof -o plain.pb.gz plain
    cmp timed.pb.gz plain.pb.gz
    run -1 pcollapse long
    assert_contains "$output" "already folded"
}

@test "a comment and its stack may arrive in different blocks" {
    make_long
    dd if=long bs=997 status=none | refold | cmp - long
    make_short
    { printf '#%070000d\n' 0 | tr 0 - && while IFS= read -r line; do
        echo "$line"
        sleep 0.02
    done <short; } | refold | cmp - short
}

@test "grep keeps the cells of the stacks that it keeps, and the length of the run" {
    make_short
    grep -e '^#' -e proof short | refold >kept
    assert_equal "$(cells kept)" "ovend;main;proof 7 16 10"
    assert_equal "$(item kept time) $(item kept slices)" "1.000000000 25"
    refute_contains "$(<kept)" till
    grep -v knead short | refold >kept
    assert_equal "$(cells kept)" "$(cells short | grep -v knead)"
}

@test "activity is dropped once it no longer adds up" {
    make_long
    assert_equal "$(item long beat)" 0.02
    grep -v compact_heap long | refold >kept
    assert_equal "$(item kept beat)" ""
    refute_contains "$(<kept)" activity
    cmp <(cells kept) <(cells long | grep -v compact_heap)
}

@test "stacks that sed or an option makes equal have their cells added" {
    make_short
    sed 's/proof/knead/' short | refold >renamed
    assert_contains "$(<renamed)" $'"1@0:1 1@8:1 1@16:1" step="10"\novend;main;knead 30'
    sed 's/count/proof/' short | refold --no-comm >renamed
    assert_contains "$(<renamed)" $'"1@16:1 2@24:1" step="10"\nmain;proof 20'
}

@test "threads whose lines are gone stay apart, unnamed" {
    make_short
    grep -v '^# thread' short | refold >unnamed
    assert_equal "$(grep '^# thread' unnamed)" $'# thread number="1"\n# thread number="2"'
    refold unnamed | cmp - unnamed
}

@test "scaled weights have no timeline, and pflame --factor scales in their place" {
    make_short
    awk '!/^#/ { $NF *= 2 } 1' short >scaled
    assert_spoilt scaled "scaled:5: this weight is not the sum"
    assert_contains "$stderr" "pflame --factor"
    run -0 --separate-stderr pflame --factor 2 short
    assert_equal "$stderr" ""
    assert_contains "$output" "<title>knead (40 "
    awk '{ $NF *= 2 } 1' short >scaled
    assert_spoilt scaled "scaled:1: this comment makes no sense"
}

@test "stacks that are parted from their comments have no timeline" {
    make_short
    sort short >sorted
    assert_spoilt sorted "sorted:7: this weight is not the sum"
    sed 6d short >parted
    assert_spoilt parted "parted:6: this stack has no times"
    assert_contains "$stderr" "grep -e '^#' -e PATTERN"
}

@test "text with no timeline says so only to pcollapse --timeline" {
    make_short
    grep knead short >plain
    assert_spoilt plain "the input has no timeline; fold its samples with --timeline"
    grep -v '^# timeline' short >plain
    assert_spoilt plain "the input has no timeline"
    assert_equal "$(pflame plain 2>&1 >/dev/null)" ""
}

@test "a file with no timeline spoils a join, in either order" {
    make_short
    echo "ovend;main 5" >plain
    cat plain short >joined
    assert_spoilt joined "joined:1: this stack has no times"
    cat short plain >joined
    assert_spoilt joined "joined:10: this stack has no times"
    # Its cells mean nothing without the timeline that they were counted in.
    run -0 pcollapse --from folded --timeline short <(grep -v '^# timeline' short)
    assert_contains "$output" ":4: this stack has no times"
}

@test "damaged comments are named by their line" {
    make_short
    local damage
    for damage in '1s/0.00125/0.001/' '1s/"25"/"0"/' '1s/"25"/"16385"/' '1s/"1.0/"1.0001/' \
        '1s/time="/&-/' '1s/$/ date="yesterday"/' '1s/$/ beat="0.02"/' '1s/ slice="[^"]*"//' \
        '2s/"1"/"65"/' '2s/tid="7"/tid="x"/' '2s/"$//' '4s/1@8/1@25/' '4s/1@8/0@8/' '4s/1@8/65@8/' \
        '4s/8:1/8:/' '4s/8:1/8:1,/' '4s/"1@0:/",/' '4s/"10"/"0"/' '4s/8:1/8:18446744073709551615/'; do
        sed "$damage" short >damaged
        assert_spoilt damaged "damaged:${damage%%s*}: this comment makes no sense"
    done
}

@test "CRLF, a byte-order mark, blanks, notes and unknown items change nothing" {
    make_short
    { printf '\xef\xbb\xbf' && sed 's/$/\r/' short; } | refold | cmp - short
    sed 's/.*/  &\t\n/' short | refold | cmp - short
    sed 's/$/\n# timeline of the outage\n# when it began/' short | refold | cmp - short
    sed '/^#/s/$/ colour="a \\" b"/' short | head -c -1 | refold | cmp - short
}

@test "a stack of no weight needs no cells" {
    make_short
    echo "till;sweep 0" >>short
    refold short | cmp - short
}

@test "joined timelines are the timeline of the joined samples" {
    "$PROGRAMS/server-samples" 1 >first
    # Another boot, some minutes later, with threads of its own.
    sed 's/time = 100000.0/time = 99700.00037/; s|4200/420|4300/430|' first >second
    pcollapse --timeline first >first.folded
    pcollapse --timeline second >second.folded
    pcollapse --timeline first second >both
    assert_equal "$(item first.folded slice) $(item both slice)" "0.00125 0.02"
    refold first.folded second.folded | cmp - both
    cat first.folded second.folded | refold | cmp - both
    cmp <(refold second.folded first.folded | cells -) <(cells both)
}

@test "a short timeline joins the activity of a long one" {
    make_long
    { clock 5.0 13:31:00 && at 5.000000 "$B" 7 count && at 5.030000 "$B" 7 count; } >brief
    pcollapse --timeline brief >brief.folded
    refold --bare long brief.folded | cmp - <(pcollapse -q --timeline --bare samples brief)
}

@test "timelines with and without a date are not joined" {
    make_short
    { clock 1.0 13:30:05 && at 1.000000 "$A" 10 knead; } | pcollapse --timeline | cat short - >joined
    assert_spoilt joined "joined:10: only some timelines have a date"
}

@test "a join keeps to the bound on cells" {
    awk 'BEGIN { for (i = 1; i < 16384; i++) ones = ones ",1"
                 print "# timeline time=\"0\" slice=\"0.00125\" slices=\"16384\""
                 for (i = 0; i < 256; i++)
                     print "# when slices=\"1@0:1" ones "\" step=\"1\"\nmain;f" i, 16384 }' >full
    assert_equal "$(refold full | item - slice)" 0.00125
    printf '%s\n' '# when slices="1@0:1" step="1"' "main 1" >>full
    assert_equal "$(refold full | item - slice)" 0.0025
}
