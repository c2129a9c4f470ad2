#!/usr/bin/env bats
# A machine with 64 CPUs.

load ../cli/common
load ../cli/recording

@test "prec -- sh works, and pins 1 MiB for each CPU's samples and a quarter for its tasks" {
    assert_equal "$(nproc)" 64
    # shellcheck disable=SC2016 # the inner shell expands it
    record -- sh -c 'cat /proc/$PPID/maps >maps'
    local range bytes=0
    while read -r range _; do
        bytes=$((bytes + 0x${range#*-} - 0x${range%-*}))
    done < <(grep -F '[perf_event]' maps)
    assert_between $((bytes >> 20)) 32 80
    assert_equal "$(total lost)" 0
}

# qemu 7 lets busy CPUs starve the others, and then perf loses samples too. So the load has pauses.
# Each CPU takes more samples in all than the 15 that its ring holds.
@test "a load spread over every CPU loses nothing, and comes out in order" {
    prec -q -F 19 -o perf.data -- "$BUILD/tests/vm/everywhere" 6 400
    pscript perf.data >samples
    assert_equal "$(total lost)" 0
    grep -oE ' \[0[0-9]{2}\] ' samples | sort | uniq -c | sort -n >counts
    assert_equal "$(wc -l <counts)" 64
    assert_between "$(awk 'NR == 1 { print $1 }' counts)" 16 60
    grep -oE ' [0-9]+\.[0-9]{6}:' samples | sort -c -g
    fold_samples
    assert_share folded ';run_rounds;work(;|$)' 50 100
    assert_share folded 'truncated.*;work' 0 0
}
