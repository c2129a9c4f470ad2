#!/usr/bin/env bats
# pscript --itrace: Intel PT as samples, against perf script on the same file.

load common
load itrace

# same_as_perf OPTION...
same_as_perf() {
    perf script -i perf.data "$@" >expected
    [[ -s expected ]]
    decode "$@" | diff expected -
}

# Names in the C library depend on the debug files at hand, so addresses are compared there.
ADDRESSES=(--ns -F '+flags,+addr,-sym,-symoff')

@test "calls, returns and branches are printed as perf prints them" {
    needs_perf_script
    trace repeat -i 97
    same_as_perf --itrace=cr
    same_as_perf --itrace=b
    same_as_perf --itrace=c -F +flags
    same_as_perf --itrace=r --ns -F +pid,-cpu,+addr
    same_as_perf --itrace=be --ns -F comm,tid,time,flags,ip,sym,addr
}

@test "instructions are sampled where perf samples them, by count and by time" {
    needs_perf_script
    trace repeat -i 97
    local letters
    for letters in i1i i100i i0ns i100ns i1us i500t bi7i; do
        same_as_perf --itrace=$letters --ns -F +flags,+addr
    done
    same_as_perf --itrace=i10i
}

@test "threads that move between CPUs, a signal, dlopen, lazy binding and the vdso" {
    needs_perf_script
    local scene
    for scene in threads signal libraries; do
        trace $scene
        same_as_perf --itrace=be "${ADDRESSES[@]}"
        decode --itrace=b --ns -F time | sort -c -n
    done
    assert_contains "$(<expected)" '([vdso])'
    assert_contains "$(<expected)" libm.so.6
}

@test "a fork and an exec" {
    needs_perf_script
    trace_fork
    same_as_perf --itrace=be "${ADDRESSES[@]}"
    assert_equal "$(decode --itrace=b -F pid | sort -u | wc -l)" 2
}

@test "--per-thread, which has no times, and returns that are not compressed" {
    needs_perf_script
    trace repeat -t
    same_as_perf --itrace=be -F +flags
    trace repeat -r
    same_as_perf --itrace=be --ns -F +flags
}

@test "long TNT packets with deferred targets, and transactions" {
    needs_perf_script
    trace jumps -d
    same_as_perf --itrace=be "${ADDRESSES[@]}"
    trace repeat -x
    same_as_perf --itrace=be --ns -F +flags
    assert_matches "$(<expected)" 'call +[(]x[)].*tx abrt'
}

@test "--time selects, and sends what counts from the end to a second pscript" {
    trace repeat
    pscript -q --itrace=b --ns perf.data >text
    decode --itrace=b --ns --time +1us,+9us >part
    assert_between "$(wc -l <part)" 50 500
    pscript -q --time +1us,+9us text | grep -v '^#' | diff -b part -
    run -1 pscript --itrace=b --time -1us, perf.data
    assert_contains "$output" 'give that --time to a second pscript'
    assert_equal "$(pscript -q --time -1us, text | grep -v '^#' | tail -n 1 | xargs)" \
        "$(decode --itrace=b --ns | tail -n 1 | xargs)"
}

@test "a pipe, and a trace that is cut in the middle of packets, give the same" {
    local fields=(--itrace=be --ns -F 'time,flags,ip,sym,addr')
    trace repeat
    decode "${fields[@]}" >whole
    trace repeat -c 13
    decode "${fields[@]}" | diff whole -
    trace repeat -p -c 100
    # shellcheck disable=SC2002 # it must be a pipe
    cat perf.data | pscript -q "${fields[@]}" | grep -v '^#' | diff whole -
}

@test "the kernel's part is skipped with a notice, and the rest is as without it" {
    trace signal
    decode --itrace=be -F flags,ip,sym,addr >user
    trace signal -k
    decode --itrace=be -F flags,ip,sym,addr | diff user -
    run -0 pscript --itrace perf.data
    assert_contains "$output" 'skipped what the kernel ran'
}

@test "an overflow is marked as perf marks it" {
    needs_perf_script
    trace repeat -o 300
    same_as_perf --itrace=be --ns -F +flags
    assert_equal "$(count_lines 'code 7: Overflow packet' <expected)" 1
}

@test "each kind of gap is marked and counted, and no branch is made up around it" {
    local fields=(--itrace=b -F 'flags,ip,addr') gap
    trace repeat
    decode "${fields[@]}" | grep -v 'tr strt' >whole
    for gap in 'o|7|buffer overflowed' 'l|8|was lost' 'b|3|packet is damaged'; do
        IFS='|' read -r option code cause <<<"$gap"
        trace repeat "-$option" 300
        run -0 pscript --itrace=b perf.data
        assert_matches "$output" "1 gap in the trace: [a-z' ]*$cause"
        assert_matches "$output" "# instruction trace error type 1 time [0-9.]+ cpu 0 .* code $code:"
        assert_equal "$(decode --itrace=e | count_lines '^ instruction trace error')" 1

        decode "${fields[@]}" | grep -v 'tr strt' >parts
        assert_between "$(wc -l <parts)" 400 $(($(wc -l <whole) - 1))
        run -1 diff --minimal whole parts
        refute_contains "$output" $'\n>'
    done
}

@test "a program that is gone or rebuilt is a gap, and --symfs mends it" {
    mkdir copies
    cp "$SCENES" app
    cp app copies
    "$PROGRAMS/stepper" perf.data "$PWD/app" pointer
    decode --itrace=be >whole

    gcc -O1 "$TRACED/scenes.c" -o rebuilt
    mv rebuilt app
    run -0 pscript --itrace=be perf.data
    assert_contains "$output" "app has changed; give --symfs"
    assert_contains "$output" 'code 5: Failed to get instruction'
    refute_contains "$output" 'branch : call'
    rm app
    run -0 pscript --itrace=be perf.data
    assert_contains "$output" "app cannot be read; give --symfs"
    decode --itrace=be --symfs copies | diff whole -
}

@test "g gives instructions their stacks, and marks those that it cuts" {
    trace repeat
    pscript -q --itrace=i1ig1024 perf.data | pcollapse -q >stacks
    assert_equal "$(awk '/;main;repeat;foo;bar / { print $2 / 100 }' stacks)" \
        "$(awk '/;deep;foo;bar / { print $2 }' stacks)"
    assert_equal "$(grep ';deep;foo;bar ' stacks | grep -o ';deep' | wc -l)" 81
    pscript -q --itrace=i1ig3 perf.data | pcollapse -q >stacks
    assert_contains "$(<stacks)" 'scenes;[truncated];deep;foo;bar '
}

@test "the calls that a longjmp or an exception leaves go from the stacks" {
    trace jumps
    pscript -q --itrace=i1ig perf.data | pcollapse -q >stacks
    assert_equal "$(grep -o '.*;bar ' stacks)" $'scenes;[truncated];main;bar \nscenes;[truncated];main;foo;bar '
    g++ -O2 "$TRACED/throws.cc" -o app
    "$PROGRAMS/stepper" perf.data ./app
    pscript -q --itrace=i1ig1024 perf.data | pcollapse -q >stacks
    assert_matches "$(grep ';after ' stacks)" '^app;.truncated.;main;catcher(.cold)?;after [0-9]+$'
}

@test "a program or thread that was followed from its start has whole stacks" {
    gcc -O2 -static -nostdlib "$TRACED/bare.c" -o bare
    "$PROGRAMS/stepper" -a perf.data ./bare
    assert_matches "$(pscript -q --itrace=i1ig perf.data | pcollapse -q)" $'\nbare;_start;anew [0-9]+$'
    trace threads
    pscript -q --itrace=i1ig perf.data | pcollapse -q | grep ';repeat;foo;bar ' >stacks
    assert_equal "$(count_lines truncated <stacks) of $(wc -l <stacks)" '1 of 2'
}

@test "text with branches and gaps passes through pscript, and can be selected from" {
    trace threads -o 900
    pscript -q --itrace=cre perf.data >text
    pscript -q text | diff -b text -
    local tid
    tid=$(decode --itrace=c -F tid | sort -nu | tail -n 1 | tr -d ' ')
    diff <(pscript -q --tid "$tid" text | pcalls -q --tree) <(pscript -q --itrace=cr --tid "$tid" perf.data | pcalls -q --tree)
}

@test "without --itrace the trace is skipped, and the notice names the flag" {
    trace pointer
    run -0 pscript perf.data
    assert_matches "$output" 'skipped [0-9]+ bytes of hardware trace; pscript --itrace'
    assert_contains "$output" 'samples = 0'
    assert_equal "$(decode --itrace)" "$(decode --itrace=be)"
}

@test "what cannot be decoded is refused by name" {
    trace pointer -s
    run -1 pscript --itrace=cr perf.data
    assert_contains "$output" 'snapshots, which are not decoded; record without -S'
    run -1 pscript --itrace=cr "$ROOT/samples/split.samples.txt"
    assert_contains "$output" 'this is text'
    run -2 pscript --itrace=cr perf.data perf.data
    assert_contains "$output" 'one recording at a time'
    local letters
    for letters in bp i10x g crg i1ig0 i99999999999999999ms ''; do
        run -2 pscript --itrace=$letters perf.data
        assert_contains "$output" '--itrace: '
    done
}

@test "a recording with no trace is refused" {
    needs_sampling
    prec -q -o perf.data -- true
    run -1 pscript --itrace=cr perf.data
    assert_contains "$output" 'holds no Intel PT trace'
}

@test "a build with no libipt says so, with --itrace and without" {
    needs_plain_build
    trace pointer
    echo '#define HAS_INTEL_PT 0' >built_in.h
    local libraries
    mapfile -t libraries < <(ldd "$BUILD/bin/pscript" | awk '/=>/ && !/libipt/ { print $3 }')
    cc -D_GNU_SOURCE -I. -I"$ROOT/lib" "$ROOT"/lib/{itrace/left_out,perfdata/reader}.c \
        "$BUILD/cmd/pscript.o" "$BUILD"/lib{cli,pflame}.a -pthread "${libraries[@]}" -liberty -o pscript
    run -1 ./pscript --itrace=cr perf.data
    assert_contains "$output" 'needs libipt, which this build of pflame was made without'
    run -0 ./pscript perf.data
    assert_matches "$output" 'skipped [0-9]+ bytes .* made without libipt'
}
