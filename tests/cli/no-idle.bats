#!/usr/bin/env bats
# pcollapse and preport --no-idle.
# shellcheck disable=SC2154 # run sets $stderr

load common

# stream EVENT [RATE]: makes samples text of lines of "THREAD TID START_MS COUNT EACH_MS FRAME...",
# each of which is COUNT samples in a row.
stream() {
    printf '# %s\n' 'producer : prec 1' 'format : pflame-samples 1' \
        "event : name = $1, unit = ns, ${2:-frequency = 1000}"
    awk -v event="$1" '{
        for (i = 1; i <= $4; i++) {
            printf "%s 1/%d [000] %.6f: %.0f %s:", $1, $2, 100 + ($3 + i * $5) / 1e3, $5 * 1e6, event
            for (frame = 6; frame <= NF; frame++) printf "|\t10 %s", $frame ~ /\(/ ? $frame : $frame "(/app)"
            print "|"
        }
    }' | sort -s -n -k 4,4 | sed 's/(/ (/g' | tr '|' '\n'
    echo '# totals : samples = 1'
}

server() {
    stream wall-clock <<'END'
spare 2 0 1 10000 futex pool
timer 3 0 5 1 tick timer
timer 3 5 199 50 poll timer
spinner 4 0 10000 1 spin
worker 5 0 200 1 work pool
worker 5 200 1 9800 futex pool
client 6 0 50 100 read query
client 6 5000 50 100 futex query
request 7 3000 1 200 read query
END
}

threads() {
    pcollapse --no-idle "$@" | sed -n '/^#/d; s/[-;].*//p' | sort -u | xargs
}

@test "threads that only idled go, and all others stay whole" {
    server >samples
    run -0 --separate-stderr pcollapse --no-idle samples
    assert_equal "$output" "$(pscript -c spinner,worker,client,request samples | pcollapse)"
    assert_equal "$stderr" 'pcollapse: left out 2 idle threads: 20 s, or 39.8% of the time'
}

@test "other options give what they do without those threads" {
    local options
    server >samples
    pscript -c spinner,worker,client,request samples >busy
    for options in --timeline '--tid -j 4' '--ordered --count' '--no-comm --skip-after futex'; do
        # shellcheck disable=SC2086 # several options
        cmp <(pcollapse -q --no-idle $options samples) <(pcollapse -q $options busy)
    done
    cmp <(preport -q --no-idle -n samples) <(preport -n busy)
}

@test "a slow clock does not make a spinning thread idle" {
    local rate
    for rate in 'frequency = 2' 'period = 500000000'; do
        each=$'spinner 2 0 20 500 spin\nspare 3 0 1 10000 futex'
        assert_equal "$(stream wall-clock "$rate" <<<"$each" | threads)" spinner
    done
}

@test "time with no stack is not taken for idling, and the kernel's frames make no other stack" {
    stream wall-clock >samples <<'END'
unseen 2 0 1 10000 [unsampled]([unknown])
spare 3 0 1 5000 futex
spare 3 5000 1 5000 schedule([kernel.kallsyms]) futex
END
    assert_equal "$(threads samples)" unseen
}

@test "under off-cpu, a thread may have run wherever it has no sample" {
    stream off-cpu >samples <<'END'
spare 2 0 1 5000 futex a([waker])
spare 2 5000 1 5000 futex b([waker])
between 3 0 1 4000 futex
between 3 6000 1 4000 futex
after 4 0 1 3000 futex
before 5 7000 1 3000 futex
END
    assert_equal "$(threads samples)" 'after before between'
}

@test "each stream is judged by itself" {
    stream wall-clock <<<'idle 2 0 1 900000 futex' >one
    stream wall-clock <<<'busy 2 0 100 1 spin' >two
    assert_equal "$(threads one two) $(cat one two | threads)" 'busy busy'
}

@test "of very many threads, the idle one goes and none that worked" {
    awk 'function sample(name, tid, ms, end) {
            printf "%s %d %.6f: %.0f wall-clock:\n\t10 f (/app)\n\n", name, tid, 100 + end, ms * 1e6
        }
        BEGIN {
            print "# event : name = wall-clock, unit = ns, frequency = 100"
            sample("spare", 2, 1, 0)
            sample("worker", 3, 50, 0)
            for (i = 10; i < 200000; i++) sample("request", i, 60, i / 1000)
            sample("worker", 3, 2000, 200)
            sample("spare", 2, 200000, 200)
        }' >samples
    assert_equal "$(pcollapse --no-idle samples)" $'request;f 11999400000000\nworker;f 2050000000'
    TMPDIR=missing run -1 pcollapse --no-idle samples
    assert_contains "$output" missing
}

@test "what cannot be judged is kept, with a notice" {
    server >samples
    local edit
    for edit in 'grep -v ^#' 'pscript -F -time' 'sed s/wall-clock/cpu-clock/'; do
        $edit <samples >edited
        run -0 --separate-stderr pcollapse --no-idle edited
        assert_equal "$output" "$(pcollapse edited)"
        assert_contains "$stderr" 'nothing is left out; it needs the samples of prec --wall'
    done
    pcollapse samples >folded
    run -2 pcollapse --no-idle --from folded folded
    run -1 preport --no-idle folded
    run -2 preport --no-idle --live samples
}

@test "it is a failure if every thread idled" {
    stream wall-clock <<<'spare 2 0 1 10000 futex' >samples
    run -1 pcollapse --no-idle samples
    assert_contains "$output" 'every thread only idled; leave it out'
    run -0 pcollapse samples
}

@test "of two real processes, the sleeper goes" {
    needs_kernel_sampling
    start sleep 100
    local sleeper=$!
    start sh -c 'while :; do :; done'
    wait_until grep -q '^sleep' "/proc/$sleeper/comm"
    wait_until grep -q '^State:.S' "/proc/$sleeper/status"
    prec -q --wall -p "$sleeper,$!" -- sleep 0.5 >samples
    assert_contains "$(pcollapse samples)" 'sleep;'
    refute_contains "$(threads samples)" sleep
}
