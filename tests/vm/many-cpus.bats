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

# The emulated CPUs share the time of one, so at 19 Hz each has the work of 1216 Hz. Each takes more
# samples than its ring holds.
@test "a load on every CPU loses nothing, and comes out in order" {
    record -F 19 -- "$BUILD/tests/vm/everywhere" 1500
    assert_equal "$(total lost)" 0
    pcollapse -q --count --tid samples | awk -F';' '/;work[; ]/ { n = split($NF, words, " ")
        count[$1] += words[n] } END { for (thread in count) print count[thread] }' | sort -n >counts
    echo "# $(xargs <counts) $(cat messages; tail -n 2 samples)" >&3
    assert_equal "$(wc -l <counts)" 64
    assert_between "$(head -n 1 counts)" 17 60
    assert_share folded 'truncated.*;work' 0 0
    grep -oE ' [0-9]+\.[0-9]{6}:' samples | sort -c -g
}
