#!/usr/bin/env bats
# pscript --time on samples that are stretches of time.

load common

setup() {
    common_setup
    {
        printf '# %s\n' 'format : pflame-samples 1' 'clock : time = 100.0, date = 2026-03-01T12:00:00Z'
        wait_of brief 103 1
        wait_of brief 105 1
        wait_of brief 108 2
        wait_of long 110 10
        printf '# %s\n' 'duration : 10.000 s' 'totals : samples = 4'
    } >samples
}

# wait_of THREAD END SECONDS
wait_of() {
    printf '%s 1 %d.000000: %d000000000 %s:\n\t10 nap (/app)\n\n' "$1" "$2" "$3" "${EVENT:-off-cpu}"
}

# Each sample as THREAD:END:SECONDS.
parts() {
    awk '/^[a-z]/ { print $1 ":" $3 + 0 ":" $4 / 1e9 }' "$@" | xargs
}

assert_in_order() {
    awk '/^[a-z]/ { print $3 + 0 }' OFMT=%.6f "$1" | sort -c -n
}

# milliseconds WINDOW FILE...: how much of the sleep is selected.
milliseconds() {
    pscript -q --time "$@" | pcollapse -q >folded
    echo $((($(weight folded nanosleep) + 500000) / 1000000))
}

@test "a wait is clipped to a window of any form, from a file or a pipe" {
    local window
    for window in 102.5,104.5 +2.5,+4.5 -7.5,-5.5 25%-45% 12:00:02.5Z,12:00:04.5Z \
        @1772366402.5,104.5 '102.5,104 103,104.5' 25%-40%,40%-45%; do
        assert_equal "$window $(pscript --time "$window" samples | parts)" \
            "$window brief:103:0.5 brief:104.5:0.5 long:104.5:2"
        assert_equal "$(pscript --time "$window" < <(cat samples))" "$(pscript --time "$window" samples)"
    done
}

@test "a window that only touches a wait has none of it, and an open one has all" {
    assert_equal "$(pscript --time 103,104 samples | parts)" long:104:1
    assert_equal "$(pscript --time , samples)" "$(pscript samples)"
}

@test "slices add up to the whole, to the nanosecond" {
    local slice
    for slice in 0%-33.3333333% 33.3333333%-70% 70%-100%; do
        pscript --time "$slice" samples
    done | pcollapse >folded
    assert_equal "$(weight folded)" 14000000000
}

@test "a wait has a part in each window, and the output stays in time order" {
    pscript --time '107,109 100,101 102,104.5' samples >out
    assert_equal "$(parts out)" \
        'long:101:1 brief:103:1 brief:104.5:0.5 long:104.5:2.5 brief:108:1 long:109:2'
    assert_equal "$(tail -n 2 out)" "$(tail -n 2 samples)"
    cat samples samples | pscript --time '107,109 100,101 102,104.5' | cmp - <(cat out out)
}

@test "other events are points, and keep their order among the waits" {
    { EVENT=cycles wait_of busy 104 9 && EVENT=cycles wait_of busy 106 9; } >points
    sed -i '/^brief 1 105/e cat points' samples
    assert_equal "$(pscript --time '100,101 103.5,104' samples | parts)" \
        'long:101:1 busy:104:9 long:104:0.5'
    pscript -q --time '100,101 103.5,104' --per-event-dump samples
    assert_equal "$(parts samples.off-cpu.dump)" 'long:101:1 long:104:0.5'
    assert_equal "$(parts samples.cycles.dump)" busy:104:9
}

@test "much output waits for a long wait, and all of it comes out" {
    awk 'BEGIN { for (i = 1; i <= 20000; i++)
        printf "brief 1 %.6f: 100000 off-cpu:\n\t10 nap (/app)\n\n", 101 + i / 1e4 }' >many
    wait_of long 110 10 >>many
    pscript --time '100,101.5 102,102.5 102.6,104' many >out
    assert_in_order out
    pcollapse out >folded
    assert_equal "$(weight folded ^brief) $(weight folded ^long)" '1400000000 3400000000'
}

@test "pprof's duration starts with the first wait" {
    needs_command go
    pexport --format pprof samples >out.pb.gz
    assert_contains "$(go tool pprof -top out.pb.gz)" 'Duration: 10s'
}

@test "a recording's waits are clipped, alone or beside another recording" {
    needs_kernel_sampling
    prec -q --off-cpu -o first -- sleep 0.4
    prec -q --off-cpu -o second -- sleep 0.1
    local end
    end=$(pscript -q first | awk '/^sleep/ { end = $4 + 0 } END { printf "%.6f", end }')
    local window
    window=$(awk -v end="$end" 'BEGIN { printf "%.6f,%.6f", end - 0.3, end - 0.2 }')
    assert_equal "$(milliseconds "$window" first)" 100
    assert_equal "$(milliseconds "$window" second first)" 100
    assert_equal "$(milliseconds -300ms,-200ms first)" 100
    pscript -q --ns first >text
    for window in +100ms,+300ms 10%-60%; do
        assert_equal "$(milliseconds "$window" first)" "$(milliseconds "$window" text)"
        assert_equal "$(milliseconds "$window" - < <(cat first))" "$(milliseconds "$window" text)"
    done
    assert_equal "$(milliseconds ,+300ms first second)" "$(milliseconds ,+300ms text)"
}

@test "each moment of a series is in some file's wait" {
    needs_kernel_sampling
    prec -q --off-cpu -o data --switch-output=200ms -- sleep 0.9
    local from
    for from in 800 650 500 350 200; do
        assert_equal "$from $(milliseconds "-${from}ms,-$((from - 20))ms" data*)" "$from 20"
    done
    assert_equal "$(milliseconds -800ms,-100ms data*)" 700
    pscript -q --time '-800ms,-700ms -500ms,-100ms' data* >out
    assert_in_order out
}
