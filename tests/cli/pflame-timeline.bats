#!/usr/bin/env bats
# What pflame makes of a timeline: the viewer's cells, the strip, and the chart with lanes.

load common
load pflame

setup() {
    needs_command xmllint python3
    common_setup
}

# timeline SLICES LINE...: folded text with slices of 10 ms and samples of 1 ms. A line is the cells
# of a stack, in samples, then " = " and the stack.
timeline() {
    each "# pflame event=\"${EVENT:-cpu-clock}\" period=\"1000000\" ${ITEMS-} unit=\"${UNIT:-ns}\"" \
        "# timeline time=\"812.2\" date=\"2026-03-01T13:30:05.240Z\" slice=\"0.01\" slices=\"$1\" ${MORE-}" \
        '# thread name="oven" pid="40" tid="41" number="1"' '# thread name="a<&>" number="2"'
    each "${@:2}" | awk -F ' = ' '{
        cells = $1
        gsub(/[0-9]+@[0-9]+:/, "", cells)
        sum = 0
        for (i = split(cells, counts, /[ ,]/); i > 0; i--) sum += counts[i]
        printf "# when slices=\"%s\" step=\"1000000\"\n%s %.0f\n", $1, $2, sum * 1000000
    }'
}

# in_ms COLUMN...: the input, with those columns in milliseconds.
in_ms() {
    awk -v columns="$*" '{ for (i = split(columns, at); i > 0; i--) $at[i] /= 1000000; print }'
}

# Each frame of the chart in out.svg, as LANE START_MS SPAN_MS STACK.
chart() {
    payload chart | in_ms 2 3 | cut -d ' ' -f 1-3,5-
}

# samples HZ SECONDS THREAD...: those threads are busy throughout, in a function of their name, and
# are sampled a little off the beat.
samples() {
    echo '# producer : prec 0.1.0'
    awk -v hz="$1" -v seconds="$2" -v names="${*:3}" 'BEGIN {
        threads = split(names, name)
        for (i = 0; i < hz * seconds; i++)
            for (t = 1; t <= threads; t++)
                printf "app 7/%d %.6f: %d cpu-clock:\n\t1 %s (/app)\n\t2 start_thread (/app)\n\n",
                    7 + t, 100.003 + (i + t / 10 + (i * 7 % 5) / 20) / hz, 1e9 / hz, name[t]
    }'
}

@test "each stack has its cells, and the graph is the one that it would be without them" {
    timeline 9 '1@0:3,1 2@8:2 = main;knead' '2@4:1 = main' >in.folded
    draw in.folded
    assert_equal "$(payload cells | in_ms 4)" \
        "$(each 'main a<&> 4 1' 'main;knead oven 0 3' 'main;knead oven 1 1' 'main;knead a<&> 8 2')"
    assert_equal "$(grep '^<timeline' out.svg)" \
        '<timeline slices="9" slice="10000000" time="812.2" date="1772371805240" by-thread="1">'
    assert_equal "$(query '//svg:thread/@tid') $(query 'count(//svg:thread/@pid)')" "41 1"
    assert_equal "$(query //@period) $(tooltip knead)" "1000000 knead (6 ms, 85.71%)"
}

@test "stacks and their times give the same bytes in any order, in a graph and in a chart" {
    local stacks=('1@0:3,1 = m;b' '1@0:2,4 2@1:1 = m;a;x' '1@1:2 = m' '1@0:1 = m;b' '2@0:1 = m;c') flag
    for flag in --hash --flamechart; do
        timeline 2 "${stacks[@]}" | draw "$flag"
        timeline 2 "${stacks[@]:3}" "${stacks[2]}" "${stacks[1]}" "${stacks[0]}" | pflame "$flag" |
            cmp - out.svg
    done
}

@test "cells follow their stacks through --base, --reverse and --max-frames, with their lines" {
    ITEMS='lines="paths"' timeline 2 '1@0:9 = m;f:/a.c:1;g' '1@1:2 = n;f:/a.c:1;g' \
        '1@1:1 = m;f:/a.c:2;g' '2@0:1 = m;h' '2@0:1,1 = m;i' >in.folded
    draw --base f --reverse in.folded
    assert_equal "$(payload cells | in_ms 4)" \
        "$(each 'g;f:/a.c:1 oven 0 9' 'g;f:/a.c:1 oven 1 2' 'g;f:/a.c:2 oven 1 1')"
    assert_equal "$(query 'count(//svg:thread)')" 1
    draw -q --max-frames 3 in.folded
    assert_equal "$(payload cells | grep '^m;\[')" \
        "$(each 'm;[narrow frames merged] a<&> 0 2000000' 'm;[narrow frames merged] a<&> 1 1000000')"
}

@test "a timeline that no longer fits its stacks is left out, and the rest is drawn" {
    ITEMS='lines="paths"' timeline 2 '1@0:3 = m;b:/a.c:1' '1@1:1 = m;a' '1@1:2 = m;b:/a.c:2' |
        awk '!/^#/ { $2 *= 2 } 1' >in.folded
    local flag
    for flag in --hash --flamechart; do
        run -0 draw "$flag" in.folded
        assert_matches "$output" "^pflame: in.folded:6: .* there is no timeline[^:]*$"
        grep -v '^# [tw]' in.folded | pflame "$flag" | cmp - out.svg
    done
}

@test "a long run has the activity of each thread, beat by beat" {
    samples 10 400 knead bake | pcollapse --timeline | draw
    assert_equal "$(query //@beat) $(query //@slice)" "20000000 40000000"
    assert_equal "$(payload activity | awk '{ sum += $3 } END { printf "%d %.0f", NR, sum }')" \
        "8000 800000000000"
}

@test "--source does not trust a file that was modified after the recording" {
    echo text | tee old.c >new.c
    touch -d '2026-03-01 13:30:05 UTC' old.c
    touch -d '2026-03-01 13:30:06 UTC' new.c
    ITEMS='lines="paths"' timeline 1 '1@0:1 = f:./old.c:1;g:./new.c:1' | draw -q --source
    assert_equal "$(payload sources)" "$(each ./old.c:1:text './new.c: Modified since the recording')"
}

@test "the strip has an axis with the time of day, and shows when each thread was busy" {
    timeline 300 "1@0:10 1@299:5 = m;a" "2@150:10 = m;b" | draw
    assert_equal "$(frames)" "all m a b"
    assert_equal "$(sed -n 's/^<text class="faint"[^>]*>\(.*\)<\/text>$/\1/p' out.svg)" \
        "$(each '0 s · 13:30:05.240 UTC' '0.5 s · 13:30:05.740' '1 s · 13:30:06.240' \
            '1.5 s · 13:30:06.740' '2 s · 13:30:07.240' '2.5 s · 13:30:07.740' 'all threads' \
            'oven 41' 'a&lt;&amp;>')"
    # The bars fill 1,048 pixels from 142 on, and the second thread ran in the middle.
    assert_matches "$(query '//svg:path[@class="activity"][3]/@d')" \
        '^M142.0 [0-9.]+H666.0V[0-9.]+H669.5V[0-9.]+H1190.0V[0-9.]+z$'
    assert_contains "$(caption footer)" "from 2026-03-01 13:30:05.240 UTC"
}

@test "the strip has lanes for the eight busiest threads" {
    { samples 99 1 a b c d e f g h i j && samples 99 2 a b c d e f g h i j | sed '/^app 7\/[89] /,/^$/d'; } |
        pcollapse --timeline | draw
    assert_equal "$(sed -n 's/^<text class="faint".*>app \(.*\)<\/text>$/\1/p' out.svg | paste -sd ' ')" \
        "10 11 12 13 14 15 16 17"
    assert_contains "$(caption footer)" "only the busiest threads have lanes"
}

@test "a chart has a lane for each thread, in which frames are as long as their time" {
    timeline 10 '1@0:10,4 = m;knead' '1@1:6,10 1@7:3 = m;bake' '2@2:2,10,10 = m;serve' | draw --flamechart
    assert_equal "$(chart)" "$(each '0 0 30 m' '0 0 14 m;knead' '0 14 16 m;bake' '0 70 3 m' \
        '0 70 3 m;bake' '1 28 22 m' '1 28 22 m;serve')"
    assert_equal "$(payload cells | in_ms 4 | grep bake)" \
        "$(each 'm;bake oven 1 6' 'm;bake oven 2 10' 'm;bake oven 7 3')"
    assert_equal "$(frames)" "m knead bake m bake m serve"
    assert_equal "$(of serve svg:rect/@x) $(of serve svg:rect/@width)" "340.4 259.1"
    assert_equal "$(query '//*[@id="lanes"]/svg:text[last() - 1]')" "oven 41"
}

@test "lanes stand one under another, and their frames grow as --inverted says" {
    timeline 1 '1@0:10 = a;b' '2@0:10 = c;d' >in.folded
    top_down() {
        for name in a b c d; do echo "$(of "$name" svg:rect/@y) $name"; done | sort -n | cut -d ' ' -f 2 | paste -s
    }
    draw --flamechart in.folded
    assert_equal "$(top_down)" $'b\ta\td\tc'
    draw --flamechart --inverted in.folded
    assert_equal "$(top_down)" $'a\tb\tc\td'
}

@test "no frame reaches into the next lane, even when frames are merged" {
    timeline 1 '1@0:10 = m' '2@0:10 = m' >in.folded
    draw --flamechart in.folded
    assert_equal "$(chart)" "$(each '0 0 10 m' '1 0 10 m')"
    draw -q --flamechart --max-frames 1 in.folded
    assert_equal "$(chart)" "$(each '0 0 10 [narrow frames merged]' '1 0 10 [narrow frames merged]')"
}

@test "a busy thread is one frame at any frequency, as long as its weight" {
    local hz
    for hz in 997 99 7; do
        samples "$hz" 3 knead bake | pcollapse --timeline | draw --flamechart
        assert_equal "$(payload chart | awk '{ print $1, $3 == $4, $5 }' | grep 'start_thread;')" \
            "$(each '0 1 app;start_thread;knead' '1 1 app;start_thread;bake')"
    done
}

@test "a busy thread is one frame too if its samples are only counted" {
    local hz
    for hz in 997 99 49; do
        samples "$hz" 3 knead | pcollapse --timeline --count | draw --flamechart
        assert_equal "$(frames)" "app start_thread knead"
    done
}

@test "the stacks of a slice are put in the order that joins their neighbours" {
    timeline 3 '1@0:10,3 = m;z;one' '1@1:2 = m;z;two' '1@1:1 = m;k' '1@1:1 = m;a;q' \
        '1@1:3,10 = m;a;b' | draw --flamechart
    assert_equal "$(frames)" "m z one two k a q b"
}

@test "a slice with more weight than time, or with other weights, is shared in proportion" {
    MORE='threads="merged"' timeline 4 '0@0:60 = a' '0@0:20 0@2:5 = b' | draw --flamechart
    assert_equal "$(query //@slice), $(chart)" "20000000, $(each '0 0 15 a' '0 15 10 b')"
    EVENT=cycles UNIT=events timeline 4 '1@0:3 = a' '1@0:1,1 1@3:90 = b' | draw --flamechart
    assert_equal "$(chart)" "$(each '0 0 7.5 a' '0 7.5 12.5 b' '0 30 10 b')"
}

@test "the chart of a busy server has the cells of its graph, each near its true time" {
    "$PROGRAMS/server-samples" 1 >in.samples
    pcollapse --timeline in.samples >in.folded
    draw in.folded
    payload cells | sort >graph.cells
    draw --flamechart in.folded
    payload cells | sort | cmp - graph.cells
    pcollapse --timeline --ordered in.samples | pflame --flamechart | cmp - out.svg
    # In a lane, as much has been drawn by the start of a frame as was sampled by then, to within a
    # slice and two periods.
    payload chart | awk '$5 !~ /;/ { print $1, $2, $3, $4 }' >roots
    assert_equal "$(query //@lanes) $(awk '$3 != $4' roots)" "16 "
    awk -v zero="$(query //svg:timeline/@time)" -v tids="$(grep -o 'tid="[0-9]*' out.svg | cut -c 6-)" '
        BEGIN { for (i = split(tids, tid); i > 0; i--) lane[tid[i]] = i - 1 }
        FILENAME == "roots" { for (i = 0; i < $4 / 1003009; i++) drawn[$1, count[$1]++] = $2 + i * 1003009 }
        FILENAME != "roots" && /cpu-clock/ && !/^#/ {
            sub(/.*\//, "", $2)
            off = drawn[lane[$2], seen[$2]++] - ($3 - zero) * 1e9
            if (off * off > worst * worst) worst = off
            samples++
        }
        END { print samples, worst }' roots in.samples >found
    assert_between "$(cut -d ' ' -f 1 found)" 10000 16000
    assert_between "$(cut -d ' ' -f 2 found)" -3260000 3260000
}

@test "waits keep their places, however long the mean wait is" {
    printf '# producer : prec 0.1.0\napp 7/7 %s: 500000000 off-cpu:\n\t1 %s (/app)\n\n' \
        100.500000 sleep 101.100000 poll | pcollapse --timeline | draw --flamechart
    assert_equal "$(chart | grep ';')" "$(each '0 0 500 app;sleep' '0 600 500 app;poll')"
}

@test "on the wall clock, a thread is one frame though its running is sampled late" {
    printf '# producer : prec 0.1.0\napp 7/7 %s: %s wall-clock:\n\t1 %s (/app)\n\n' \
        100.010000 10000000 run 100.516000 500000000 sleep 100.520000 10000000 run |
        pcollapse --timeline | draw --flamechart
    assert_equal "$(chart | grep -v ';')" "0 0 520 app"
}

@test "a chart of too many frames has longer slices, says so, and loses no weight" {
    local ones deep
    ones=$(printf '1,%.0s' {1..16000})
    deep=$(printf ';f%.0s' {1..100})
    timeline 16000 "1@0:${ones%,} = "{a,b,c}"$deep" >in.folded
    run -0 draw --flamechart in.folded
    assert_contains "$output" "the chart has slices of 40 ms, to keep to 2000000 frames"
    assert_between "$(query //@nodes)" 1000000 2000000
    assert_equal "$(query //@slices) $(query //@whole)" "4000 48000"
    assert_between "$(sed '/^<metadata>/q' out.svg | wc -c)" 1 3000000
    run -0 pflame --flamechart --max-frames 3000000 -o out.svg in.folded
    assert_contains "$output" "the chart has slices of 20 ms"
}

@test "threads that take turns in a chart get a notice, whose advice parts them" {
    samples 997 1 knead bake >in.samples
    run -0 pcollapse --ordered -o in.folded in.samples
    assert_contains "$output" "add --timeline"
    run -0 pcollapse --ordered --timeline -o in.folded in.samples
    assert_equal "$output" ""
    draw --flamechart in.folded
    assert_equal "$(frames)" "app start_thread knead app start_thread bake"
}

@test "functions of one thread that take turns get no notice" {
    samples 997 1 knead bake | sed 's|7/9|7/8|' >in.samples
    run -0 pcollapse --ordered -o in.folded in.samples
    assert_equal "$output" ""
}

# The width that slivers cover in each row, from the top.
slivers() {
    query '//*[@id="slivers"]/@d' | tr M '\n' |
        awk -F '[ h]' 'NF { sum[$2] += $3 } END { for (y in sum) printf "%d %.0f\n", y, sum[y] }' |
        sort -n | cut -d ' ' -f 2 | paste -sd ' '
}

@test "in a chart, frames too thin to draw cover their width, and own time stays blank" {
    awk 'BEGIN { print "m;wide 40000"; for (i = 0; i < 10000; i++) print "m;a;x 1\nm;b 1\nm 2" }' >in.folded
    draw --flamechart --width 820 in.folded
    assert_equal "$(frames), $(slivers)" "all m wide, 100 200"
    draw --flamechart --minwidth 1 in.folded
    assert_equal "$(query 'count(//svg:path)')" 0
}
