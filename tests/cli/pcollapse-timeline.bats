#!/usr/bin/env bats
# pcollapse --timeline, on samples.
# shellcheck disable=SC2154 # run sets stderr

load common
load timeline

A="ovend 7/7"
B="till 7/8"

# assert_no_timeline NOTICE ARGUMENT...: there is that one notice, and the stacks are all there.
assert_no_timeline() {
    run -0 --separate-stderr pcollapse --timeline "${@:2}"
    assert_contains "$stderr" "$1"
    assert_equal "${#stderr_lines[@]}" 1
    assert_equal "$output" "$(pcollapse "${@:2}")"
}

@test "the comments give each stack's slices and threads" {
    {
        clock 812.2 13:30:05.24
        at 812.200100 "$A" 1000 knead main
        at 812.200200 "$B" 1000 count main
        at 812.201200 "$A" 1000 knead main
        at 812.201250 "$A" 1000 knead main
        at 812.210000 "$A" 1000 knead main
        at 812.211300 "ovend 7/9" 1000 knead main
    } | pcollapse --timeline >folded
    diff - folded <<'END'
# timeline time="812.200000000" date="2026-03-01T13:30:05.240000000Z" slice="0.00125" slices="10"
# thread name="ovend" pid="7" tid="7" number="1"
# thread name="till" pid="7" tid="8" number="2"
# thread name="ovend" pid="7" tid="9" number="3"
# when slices="1@0:2,1 1@8:1 3@9:1" step="1000"
ovend;main;knead 5000
# when slices="2@0:1" step="1000"
till;main;count 1000
END
}

@test "the stacks are those of plain pcollapse, whatever the other options" {
    "$PROGRAMS/server-samples" 1 >samples
    for option in --count --no-comm --tid --merge-threads --recursion --bare -j4 --skip-after=serve; do
        pcollapse "$option" samples >plain
        pcollapse --timeline "$option" samples >folded
        without_timeline folded | cmp - plain
        assert_adds_up folded
        assert_equal "$(count_lines '^# thread name="worker" ' folded)" 16
    done
}

@test "every fixture keeps its stacks, and its timeline reads back the same" {
    local timed=0
    for file in "$FIXTURES"/samples/*.txt "$ROOT/samples/split.samples.txt"; do
        pcollapse -q "$file" >plain 2>/dev/null || continue
        pcollapse -q --timeline "$file" >folded
        without_timeline folded | cmp - plain
        grep -q '^# timeline ' folded || continue
        refold folded | cmp - folded
        timed=$((timed + 1))
    done
    ((timed >= 10))
}

@test "each cell is what awk makes of the samples, on any number of threads" {
    "$PROGRAMS/server-samples" 3 >samples
    pcollapse --timeline -j 1 samples >folded
    cmp <(cells folded) <(cells_of_samples samples folded)
    assert_between "$(cells folded | wc -l)" 30000 50000
    pcollapse --timeline -j 5 <samples | cmp - folded
}

@test "no comment is a stack to awk, or to a reader like flamegraph.pl" {
    { at 1.000000 "pool 7 7/7" 5 main && at 900.000000 'a "b" 12 7/8' 7 main; } |
        pcollapse --timeline >folded
    assert_contains "$(<folded)" ' activity="'
    assert_equal "$(awk '{ sum += $NF } END { print sum }' folded)" 12
    assert_equal "$(count_lines -E '[[:space:]][0-9]+(\.[0-9]*)?$' folded)" 2
    assert_contains "$(refold folded)" '# thread name="a \"b\" 12" '
}

@test "slices double to stay within 16,384, and beats to stay within 262,144" {
    for case in "20.479999 0.00125 16384 " "20.480000 0.0025 8193 " "327.679999 0.02 16384 " \
        "327.680000 0.04 8193 0.02" "5242.879999 0.32 16384 0.02" "5242.880000 0.64 8193 0.04"; do
        { at 0.000000 "$A" 1 main && at "${case%% *}" "$A" 1 main; } | pcollapse --timeline >folded
        assert_equal "$(item folded slice) $(item folded slices) $(item folded beat)" "${case#* }"
    done
}

@test "activity gives each thread's weight in each beat, from the start of slice 0" {
    {
        at 10.050000 "$A" 3 knead
        at 10.051000 "$A" 3 proof
        at 10.061000 "$A" 3 knead
        at 1010.000000 "$B" 3 count
    } | pcollapse --timeline >folded
    assert_equal "$(item folded time) $(item folded slice)" "10.000000000 0.08"
    assert_contains "$(<folded)" 'tid="7" number="1" activity="2:2,1" step="3"'
    assert_contains "$(<folded)" 'tid="8" number="2" activity="50000:1" step="3"'
}

@test "slices are aligned in the time of day, even if one then starts before the samples' clock" {
    { clock 0.0 13:30:05.2406 && at 0.000100 "$A" 1 main; } | pcollapse --timeline >folded
    assert_equal "$(item folded time) $(item folded date)" \
        "-0.000600000 2026-03-01T13:30:05.240000000Z"
    refold folded | cmp - folded
}

@test "times that go back are put where they belong" {
    for second in 50 70 3 400 20 1; do
        at "$second.500000" "$A" "$second" "f$second"
    done >samples
    pcollapse --timeline samples >folded
    cmp <(cells folded) <(cells_of_samples samples folded)
    assert_equal "$(item folded time)" 1.480000000
}

@test "inputs from different boots are placed by their time of day" {
    { clock 900.0 13:30:06 && at 900.000000 "$A" 1 proof; } >later
    { clock 5000.0 13:30:05 && at 5000.000000 "$A" 1 knead; } >sooner
    pcollapse --timeline later sooner >folded
    assert_equal "$(cells folded)" $'ovend;knead 7 0 1\novend;proof 7 800 1'
    assert_equal "$(item folded time)" 5000.000000000
    cat later sooner | pcollapse --timeline | cmp - folded
}

@test "the last sample before the totals has its time of day, even with no call chain" {
    {
        clock 1.0 13:30:05
        echo "ovend 7/7 1.000000: 5 cpu-clock: 2400 knead+0x1c (/opt/ovend)"
        echo "ovend 7/7 1.010000: 5 cpu-clock: 2400 knead+0x1c (/opt/ovend)"
        echo "# totals : samples = 2"
    } | pcollapse --timeline >folded
    assert_equal "$(cells folded)" $'ovend;knead 7 0 5\novend;knead 7 8 5'
}

@test "an input with no time of day is not placed among those that have one" {
    { clock 1.0 13:30:05 && at 1.000000 "$A" 1 main; } >dated
    at 1.000000 "$A" 1 main >undated
    assert_no_timeline "fold the others separately" dated undated
    assert_no_timeline "fold the others separately" undated dated
    assert_equal "$(pcollapse --timeline undated 2>&1 | cells -)" "ovend;main 7 0 1"
}

@test "a wait is shared out over its slices, but is a point under --count" {
    for event in off-cpu wall-clock; do
        EVENT=$event at 1.003000 "$A" 2900001 nap >samples
        assert_equal "$(pcollapse --timeline samples | cells - | cut -d ' ' -f 3-)" \
            $'0 1150001\n1 1250000\n2 500000'
        assert_equal "$(pcollapse --timeline --count samples | cells -)" "ovend;nap 7 0 1"
    done
    assert_equal "$(at 1.003000 "$A" 2900001 run | pcollapse --timeline | cells -)" \
        "ovend;run 7 0 2900001"
}

@test "a wait longer than the clock has run starts with the clock, and loses nothing" {
    EVENT=off-cpu at 0.002500 "$A" 18446744073709551615 nap | pcollapse --timeline >folded
    assert_equal "$(item folded time)" 0.000000000
    assert_contains "$(<folded)" '"1@0:9223372036854775807,9223372036854775808" step="1"'
    refold folded | cmp - folded
}

@test "a real wait fills the slices that it spans" {
    needs_kernel_sampling
    prec -q --wall -- "$SAMPLES/sleepy" | pcollapse --timeline >folded
    assert_adds_up folded
    assert_contains "$(item folded date)" Z
    # The program naps for a second in all.
    cells folded | awk -v slice="$(item folded slice)" '/;nap/ && $4 == int(slice * 1e9 + 0.5)' >full
    assert_between "$(awk '{ ns += $4 } END { print ns / 1e6 }' full)" 800 100000
}

@test "samples with no time get advice that works" {
    needs_sampling
    # Samples this small all fit in the buffers, so there is no notice of lost ones.
    prec -q --call-graph fp -o data -- "$SAMPLES/split" >/dev/null
    pscript -q -F comm,tid,period,event,ip,sym,dso data >untimed
    assert_no_timeline "pscript and perf script print it with -F +time" untimed
    pscript -q -F comm,tid,period,event,ip,sym,dso -F +time data | pcollapse --timeline >folded
    assert_adds_up folded
}

@test "absurd times and periods cost the timeline, and nothing else" {
    { at 1.000000 "$A" 1 main && at 9000000000.000000 "$A" 1 main; } >late
    assert_no_timeline "before 1970 or after 2115" late
    { clock 4000000000.0 13:30:05 && at 1.000000 "$A" 1 main; } >early
    assert_no_timeline "before 1970 or after 2115" early
    { at 1.000000 "$A" 18446744073709551615 main && at 2.000000 "$A" 1 main; } >heavy
    assert_no_timeline "use --count" heavy
    pcollapse --timeline --count heavy >folded
    assert_adds_up folded
}

@test "a century between two samples is still a timeline" {
    { at 1.000000 "$A" 1 main && at 4000000000.000000 "$A" 1 main; } >samples
    pcollapse --timeline samples >folded
    assert_between "$(item folded slices)" 8192 16384
    refold folded | cmp - folded
}

@test "dumps have no times, and are folded all the same" {
    printf '@[\n    knead+5\n    main+9\n]: 3\n' >dump
    assert_no_timeline "dumps from bpftrace have no times" --from bpftrace dump
}

@test "samples of an event that gives way to a better match leave no trace" {
    { EVENT=cycles:u at 1.000000 "$B" 7 early && EVENT=cycles at 90.000000 "$A" 5 late; } |
        pcollapse -q --timeline --event-filter cycles >folded
    assert_equal "$(cells folded)" "ovend;late 7 0 5"
    assert_equal "$(item folded slices) $(item folded weights)" "1 "
    refute_contains "$(<folded)" till
}

@test "a thread that changes its name stays one, under the last" {
    { at 1.000000 "sh 7/7" 1 main && at 1.010000 "$A" 1 main; } | pcollapse --timeline >folded
    assert_equal "$(grep '^# thread' folded)" '# thread name="ovend" pid="7" tid="7" number="1"'
    assert_equal "$(cells folded)" $'ovend;main 7 8 1\nsh;main 7 0 1'
}

@test "ids that the samples lack are left out, and names then tell threads apart" {
    assert_equal "$(at 1.000000 "ovend 9" 1 main | pcollapse --timeline | grep '^# thread')" \
        '# thread name="ovend" tid="9" number="1"'
    { at 1.000000 ovend 1 main && at 1.100000 till 1 main && at 1.200000 ovend 1 main; } |
        pcollapse --timeline >folded
    assert_equal "$(grep '^# thread' folded)" \
        $'# thread name="ovend" number="1"\n# thread name="till" number="2"'
}

@test "64 threads are listed, and of more the busiest 63" {
    for tid in {1..64}; do
        at 1.000000 "ovend 7/$tid" $((tid == 5 ? 1 : 10)) main
    done >samples
    assert_equal "$(pcollapse --timeline samples | count_lines '^# thread.* tid=')" 64
    at 1.000000 "ovend 7/65" 2 main >>samples
    pcollapse --timeline samples >folded
    assert_equal "$(sed -n 's/.* tid="\([0-9]*\)".*/\1/p' folded | xargs)" "$(echo {1..4} {6..64})"
    assert_contains "$(<folded)" '# thread name="other threads" number="64"'
    assert_contains "$(cells folded)" "ovend;main - 0 3"
    refold folded | cmp - folded
}

@test "a busy thread keeps all its weight among 100,000 brief ones" {
    awk 'BEGIN { for (i = 0; i < 100000; i++) {
                     line = "%s 7/%d %.6f: 1 cpu-clock:\n\t2400 main+0x1 (/opt/ovend)\n\n"
                     printf line, "job", 100 + i, 1 + i / 10000
                     if (i >= 50000) printf line, "late", 8, 1 + i / 10000 } }' |
        pcollapse --timeline >folded
    assert_adds_up folded
    assert_equal "$(count_lines '^# thread' folded)" 64
    assert_equal "$(cells folded | awk '$2 == 8 { sum += $4 } END { print sum }')" 50000
}

@test "too many cells lose their threads before their time, in bounded memory" {
    needs_command time
    # Each wait takes 12,500 slices of 160 ms.
    for tid in 1 2 3 4; do
        for function in f{1..100}; do
            EVENT=off-cpu at 2000.000000 "ovend 7/$tid" 2000000000000 "$function"
        done
    done >samples
    command time -f %M -o peak pcollapse --timeline samples >folded
    assert_equal "$(item folded slice) $(item folded threads) $(item folded beat)" "0.16 merged 0.02"
    assert_equal "$(count_lines '^# thread.* activity="0:' folded)" 4
    assert_equal "$(count_lines '^# when slices="0@0:' folded)" 100
    refold folded | cmp - folded

    sed 's/ f/ g/' samples | pcollapse --timeline samples - >twice
    assert_equal "$(item twice slice) $(item twice beat)" "0.32 0.02"
    needs_plain_build
    assert_between "$(<peak)" 1 150000
}

@test "--ordered goes thread after thread, with a line for each stretch" {
    {
        at 1.000000 "$A" 1 knead
        at 1.000100 "$B" 1 count
        at 1.010000 "$A" 1 proof
        at 1.010100 "$B" 1 count
        at 1.020000 "$A" 1 proof
        at 1.020100 "$A" 1 knead
        at 1.030000 "$A" 1 knead
    } | pcollapse --timeline --ordered >folded
    diff - <(sed 1,3d folded) <<'END'
# when slices="1@0:1" step="1"
ovend;knead 1
# when slices="1@8:1 1@16:1" step="1"
ovend;proof 2
# when slices="1@16:1 1@24:1" step="1"
ovend;knead 2
# when slices="2@0:1 2@8:1" step="1"
till;count 2
END
}

@test "--ordered has the same cells as sorted text, and each can be made of the other" {
    "$PROGRAMS/server-samples" 2 >samples
    pcollapse --timeline samples >sorted
    pcollapse --timeline --ordered samples >ordered
    cmp <(cells ordered) <(cells sorted)
    refold ordered | cmp - sorted
    cmp <(refold --ordered sorted | cells -) <(cells sorted)
}
