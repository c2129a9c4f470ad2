#!/usr/bin/env bats
# No reader makes a profile of a format that is not its own, and each names the one that can.

load common
load folding

FORMATS=(bpftrace dtrace gdb jstack bcc pprof cpuprofile speedscope)

# refuses MESSAGE COMMAND...: as `run -1` and assert_contains, which are too slow for so many.
refuses() {
    local status=0 said
    "${@:2}" >printed 2>messages || status=$?
    read -r said <messages
    [[ $status == 1 && $said == *"$1"* && ! -s printed ]] ||
        fail "${*:2}: expected a failure with '$1', not status $status and:" "$said"
}

# assert_refused FILE MESSAGE [OWN_FORMAT]: by every filter, and by every importer but its own.
assert_refused() {
    local filter format
    for filter in pcollapse 'pcollapse --from folded' pflame "pdiff $1" preport pscript pcalls \
        'pexport --format pprof'; do
        # shellcheck disable=SC2086 # a command and its options
        refuses "$2" $filter "$1"
    done
    for format in "${FORMATS[@]}"; do
        [[ $format == "${3:-}" ]] || refuses "${3:+$2}" pcollapse --from "$format" "$1"
    done
}

# assert_named FORMAT FILE...
assert_named() {
    local file
    for file in "${@:2}"; do
        assert_refused "$file" "read it with pcollapse --from $1" "$1"
    done
}

@test "each dump that we can read is named, with the flag that takes it" {
    local format
    cp "$FIXTURES"/dumps/* .
    for format in bpftrace dtrace gdb jstack bcc; do
        assert_named "$format" "$format"*.txt
    done
    assert_named jstack java-*
    printf '\n              %s\n' $'read+0x15\n              main+0x2b\n               12' >bare
    assert_named dtrace bare
}

@test "and so is each profile, compressed or not" {
    cp "$FIXTURES"/profiles/* .
    zcat rbspy.pb.gz >rbspy.pb
    gzip -k made-trace.json
    assert_named pprof rbspy.pb rbspy.pb.gz
    assert_named cpuprofile made.cpuprofile made-trace.json made-trace.json.gz
    assert_named speedscope py-spy.json evented.json
}

@test "an importer names samples and folded stacks" {
    sample ovend 1 main >samples
    pcollapse samples >folded
    for format in "${FORMATS[@]}"; do
        run -1 pcollapse --from "$format" samples
        assert_contains "$output" "this is samples text, not from $format; leave out --from"
        run -1 pcollapse --from "$format" folded
        assert_contains "$output" "read it with pcollapse --from folded"
    done
}

@test "names that could be addresses do not make samples of folded stacks" {
    printf '%s\n' 'main 1' 'add 3' 'face 2' >folded
    for filter in pscript pcalls; do
        run -1 "$filter" folded
        assert_contains "$output" "already folded"
    done
}

@test "perf's reports are refused, but all its ways to print samples are not" {
    needs_perf
    perf record -q -N --no-bpf-event -e page-faults:u -c 1 -g -o recording "$PROGRAMS/faults" 20
    perf report -i recording --stdio >tabled
    assert_refused tabled "a report from perf; read its recording with pscript"
    perf report -i recording --stdio -q -n -g none >tabled
    assert_refused tabled "no samples"
    local fields count
    count=$(perf script -i recording -G -F tid | wc -l)
    for fields in ip tid,ip ip,sym comm,ip,sym comm,event; do
        perf script -i recording -F "$fields" | pcollapse --count >folded
        assert_equal "$(weight folded)" "$count"
    done
}

@test "other profilers' text is named" {
    local text name
    while IFS='|' read -r name text; do
        printf '%b' "$text" >input
        assert_refused input "$name"
    done <<'END'
py-spy|Process 7: python3 oven.py\nPython v3.11.2 (/usr/bin/python3.11)\n\nThread 7 (active)\n    add (oven.py:3)\n
async-profiler|--- Execution profile ---\nTotal samples       : 12\n\n--- 90 ns (75.00%), 9 samples\n  [ 0] Oven.add\n
KCachegrind|version: 1\nevents: Ir\nfl=oven.c\nfn=main\n3 20\n4 700\n
gprof|Flat profile:\n\n time   seconds   seconds    calls  name\n 60.00      0.06     0.06        3  add\n
strace|execve("/bin/true", ["true"], 0x7ffd /* 9 vars */) = 0\nclose(3)                = 0\n
heaptrack|v 10400 3\nX ./ovend\ns 4 main\na 10 1\n+ 0\n
sanitizer|==7==ERROR: AddressSanitizer: SEGV\n    #0 0x4f1a in knead /src/oven.c:3\n    #1 0x4f2b in main /src/oven.c:9\n
Firefox|{"meta": {"interval": 1, "stackwalk": 1}, "threads": []}\n
Flight Recording|FLR\0\0\2\0\1\0\0\0\0\n add 3\n
END
}

@test "tables, listings and lists of numbers are refused" {
    needs_command nm objdump
    printf 'function, calls\nmain, 12\nadd, 3\n' >commas
    printf 'name\tcalls\ttime\nmain\t12\t1.5\nadd\t3\t2\n' >columns
    seq 100 >numbers
    nm "$PROGRAMS/faults" >symbols
    objdump -d "$PROGRAMS/faults" >listing
    for file in commas columns numbers symbols listing /proc/meminfo; do
        assert_refused "$file" "no samples or folded stacks"
    done
}

@test "our own text may look like another's, or follow a tool's chatter" {
    local stacks
    for stacks in '{main};knead 3' '[unknown] 3' $'@a[b]: 3;c 1\nfn=a;b 2' $'a`b 1\na`c 2' 'FLR;knead 1'; do
        assert_folds --from folded "$stacks" <<<"$stacks"
    done
    run -0 pcollapse -q --from folded <<<$'Attaching 1 probe...\nmain;knead 3'
    assert_equal "$output" "main;knead 3"
    run -0 pcollapse -q <(echo 'Python v3.11 starts' && seq 5000 && echo && sample ovend 3 main)
    assert_equal "$output" "ovend;main 3"
}

@test "a dump may follow a long log that looks like something else" {
    seq -f 'GET /loaves;size=large %.0f' 20000 >log
    seq -f '{"level": "info", "profiles": "shop", "loaves": %.0f}' 3 >structured
    local dump=$FIXTURES/dumps/jstack.txt
    for file in log structured; do
        cat "$file" "$dump" | assert_folds -q --from jstack "$(pcollapse -q --from jstack "$dump")"
    done
    refuses "read it with pcollapse --from folded" pcollapse --from jstack log
}

@test "a build with no JSON says so, and still names the format" {
    needs_plain_build
    echo '#define HAS_JSON 0' >built_in.h
    cc -D_GNU_SOURCE -I. -I"$ROOT/lib" "$ROOT/lib/import/json.c" "$BUILD/cmd/pcollapse.o" \
        "$BUILD"/lib{cli,pflame}.a -pthread -lz -lm -o pcollapse
    refuses "speedscope is JSON, which this build leaves out; install libyajl-dev" \
        ./pcollapse --from speedscope "$FIXTURES/profiles/py-spy.json"
    refuses "--from speedscope" ./pcollapse "$FIXTURES/profiles/py-spy.json"
}

@test "folded text is known wherever a look at its start ends, even inside a ::" {
    local padding
    for padding in '' x xx xxx xxxx xxxxx xxxxxx xxxxxxx; do
        { echo "a$padding 1" && printf 'ab::c 1\n%.0s' {1..4000}; } >folded
        run -1 pcollapse folded
        assert_contains "$output" "already folded"
    done
}
