#!/usr/bin/env bats
# -j of prec and pscript: workers change nothing but the speed.

load common
load recording
load stacks
load workers

# Its samples come through execs, forks, threads, a signal handler, the PLT and C++ with inlining.
# shellcheck disable=SC2016 # the inner shell expands it
VARIED='"$0/mix" 150 & "$0/split" 1; for i in 1 2 3 4 5 6; do sort -R "$0/mix" | wc -l; done; wait'

# Two libraries whose code has one address, and frames of different sizes.
build_plugins() {
    local name size=100
    for name in rye wheat; do
        printf '#include "spin.h"
                KEEP void %s_inner(void) { volatile char pad[%d]; pad[0] = 0; spin(12); sink += pad[0]; }
                KEEP void %s_outer(void) { %s_inner(); sink++; }
                void run(void) { %s_outer(); sink++; }' $name $size $name $name $name >$name.c
        build $name.so $name.c -shared -fPIC
        size=3000
    done
}

# Makes samples until prec has had to start its thread for writing.
# shellcheck disable=SC2016 # the inner shell expands it
FLOOD=(-e page-faults -c 1 --call-graph 'dwarf,512' -- sh -c
    '"$0" 50000; until grep -qsx prec:write /proc/$PPID/task/*/comm; do "$0" 20000; done'
    "$PROGRAMS/faults")

# assert_holds_all FILE...: they have as many samples as prec said in `messages`, in time order.
assert_holds_all() {
    pscript -q -F time --ns "$@" >samples
    assert_contains "$(<messages)" " $(count_lines -v '^#' samples) samples"
    grep -v '^#' samples | sort -c -s -n
}

assert_plugins_apart() {
    assert_path rye_inner "$START;main;run;rye_outer;rye_inner"
    assert_path wheat_inner "$START;main;run;wheat_outer;wheat_inner"
    assert_share folded ';rye_inner' 30 70
}

@test "a recording of stack copies prints the same with any number, however it is asked for" {
    needs_perf
    perf record -q -N -e cpu-clock -F 5000 --call-graph dwarf,8192 -o perf.data -- \
        sh -c "$VARIED" "$SAMPLES" >/dev/null
    same_for_any_number perf.data
    same_for_any_number --srcline --no-inline perf.data
    same_for_any_number -F comm,ip,sym --max-stack 3 perf.data
    same_for_any_number --comms mix,sort --time 10%-30%,60%-90% perf.data
    pscript -q -j 1 --per-event-dump -o alone perf.data
    pscript -q -j 4 --per-event-dump -o shared perf.data
    cmp alone.cpu-clock.dump shared.cpu-clock.dump
}

@test "so does a compressed stream of frame pointers, through a pipe" {
    needs_perf
    perf record -q -N -z -e cpu-clock,page-faults -F 5000 -g -o - -- \
        sh -c "{ $VARIED; } >/dev/null" "$SAMPLES" >perf.data
    same_for_any_number perf.data
    pscript -q -j 4 < <(cat perf.data) | cmp - alone
}

@test "so do prec's recordings, of waits too, and with their programs gone" {
    cp "$SAMPLES/sleepy" "$SAMPLES/mix" .
    prec -q -j 4 -F 5000 --wall -o wall.data -- sh -c './mix 150 & ./sleepy; wait' >/dev/null
    same_for_any_number --time +20ms,+150ms wall.data
    rm sleepy mix
    same_for_any_number wall.data
    pcollapse -q shared >folded
    assert_share folded '^mix;.*;main;.*make_text' 1 99
}

@test "a chain that was walked ahead is not used once other code has its addresses" {
    needs_perf
    build_plugins
    perf record -q -N -e cpu-clock:u -F 10000 --call-graph dwarf,8192 -o perf.data -- \
        "$PROGRAMS/plugins" 10 ./rye.so ./wheat.so
    same_for_any_number perf.data
    pcollapse -q --count shared >folded
    assert_plugins_apart
}

@test "nor is it while recording, as text or to a file" {
    build_plugins
    record -j 4 -e cpu-clock:u -F 10000 -- "$PROGRAMS/plugins" 10 ./rye.so ./wheat.so
    assert_plugins_apart
    prec -q -j 4 -e cpu-clock:u -F 10000 -o prec.data -- "$PROGRAMS/plugins" 10 ./rye.so ./wheat.so
    rm ./*.so
    pscript -q prec.data >samples
    fold_samples
    assert_plugins_apart
}

@test "prec's workers copy, unwind and name deep stacks, and leave them in time order" {
    # shellcheck disable=SC2016 # the inner shell expands it
    start_recording -j 4 -F 3000 -- sh -c 'until [ -e stop ]; do "$0" 100; done' "$SAMPLES/deep"
    wait_until has_workers "$RECORDER" prec
    wait_until has_thread "$RECORDER" prec:drain+
    touch stop
    assert_exits 0 "$RECORDER"
    fold_samples
    assert_equal "$(weight folded)" "$(total samples)"
    grep -v ';\[truncated\];' folded >whole
    mv whole folded
    assert_path bottom "$START;main(;descend){100};bottom"
    pscript -F time samples | grep -v '^#' | sort -c -n
}

@test "a recording that another thread writes has every sample, compressed or not" {
    for compress in '' -z; do
        prec -j 4 $compress -o data "${FLOOD[@]}" 2>messages
        assert_holds_all data
    done
}

@test "its files are rotated at their size" {
    prec -j 4 -o data --switch-output=1500K "${FLOOD[@]}" 2>messages
    assert_holds_all data.2*
    local files=(data.2*)
    assert_between "$(stat -c %s "${files[0]}")" 1536000 1600000
}

@test "a failure of that thread is prec's, and spares the command" {
    # shellcheck disable=SC2016 # the inner shell expands it
    run -1 prlimit --fsize=1500000 prec -j 4 -o data -e page-faults -c 1 --call-graph dwarf,512 -- \
        sh -c '"$0" 100000; touch survived' "$PROGRAMS/faults"
    assert_contains "$output" 'data: cannot write: File too large'
    [[ -e survived ]]
}

@test "text that another thread writes ends as it would alone, at a full disk or a closed pipe" {
    prec -q -F 10000 -o prec.data -- "$SAMPLES/deep" 100
    for workers in 1 4; do
        run -1 prlimit --fsize=1000000 pscript -j $workers -o text prec.data
        assert_contains "$output" 'text: cannot write: File too large'
        [[ ! -e text ]]
        run -141 bash -o pipefail -c "pscript -j $workers prec.data | head -c 1000000 >/dev/null"
        assert_equal "$output" ''
    done
}

@test "workers are started only as the load asks, and none for -j 1" {
    prec -q -F 5000 -o prec.data -- "$SAMPLES/mix" 300 >/dev/null
    mkfifo full
    # shellcheck disable=SC2016 # the inner shell expands it
    start sh -c 'exec pscript -j 3 "$0" >full' prec.data
    local reader=$! output
    exec {output}<full
    wait_until has_workers $reader pscript
    wait_until has_thread $reader pscript:write
    assert_between "$(cat "/proc/$reader"/task/*/comm | count_lines -x 'pscript:name+')" 2 3
    exec {output}<&-

    for options in '-j 32 -F 20' '-j 1 -F 5000'; do
        # shellcheck disable=SC2086,SC2016 # two options; the inner shell expands it
        prec -q $options -- sh -c '"$0" 2; cat /proc/$PPID/task/*/comm >threads' "$SAMPLES/split" >/dev/null
        assert_contains "$(<threads)" prec:name
        refute_contains "$(<threads)" +
        refute_contains "$(<threads)" write
    done
}

@test "-j takes 1 to 256" {
    run -2 prec -j 0 -- true
    assert_contains "$output" 256
    run -2 pscript --threads 257 none.data
    assert_contains "$output" 256
}
