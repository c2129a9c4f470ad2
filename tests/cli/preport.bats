#!/usr/bin/env bats
# preport on written input, and beside perf report.

load common

setup() {
    common_setup
    cat >samples <<'END'
app 10/11 [001] 5.000001: 50 cycles:
	ffffffff81000010 clear_page+0x10 ([kernel.kallsyms])
	1210 walk+0x10 (/bin/app)
  walk.c:2
	1105 main+0x5 (/bin/app)

app 10/10 [000] 5.000002: 30 cycles:
	1210 walk+0x10 (/bin/app)
  walk.c:2
	1220 walk+0x20 (/bin/app)
  walk.c:3
	1105 main+0x5 (/bin/app)

sh 20/20 [000] 5.000003: 20 cycles:
	1105 main+0x5 (/bin/sh)

END
}

rows() {
    preport -t , "$@" | grep -v '^#'
}

# The rows and their graphs, each on one line and sorted, as perf orders ties its own way. It also
# widens a column for rows that it then leaves out.
entries() {
    sed -e '/^#/d' -e 's/ *$//' -e 's/\[\.\.\.\] (inlined)/[...]/' |
        awk '/^ +[0-9.]+%  / { print ""; $1 = $1 } NF { printf "%s~", $0 }' | sort
}

# same_as_perf OPTION...
same_as_perf() {
    perf report --stdio "$@" 2>/dev/null | entries >theirs
    preport "$@" script | entries >ours
    assert_contains "$(<ours)" %
    diff <(tr '~' '\n' <theirs) <(tr '~' '\n' <ours) >&2 || fail "with $*"
}

@test "the table has perf's columns, weighs by period and counts recursion once" {
    assert_equal "$(preport -n -g none samples | tail -n +3)" "\
# Samples: 3 of event 'cycles'
# Event count (approx.): 100
#
# Children      Self       Samples  Command  Shared Object      Symbol
# ........  ........  ............  .......  .................  ..............
#
    80.00%     0.00%             0  app      app                [.] main
    80.00%    30.00%             1  app      app                [.] walk
    50.00%    50.00%             1  app      [kernel.kallsyms]  [k] clear_page
    20.00%    20.00%             1  sh       sh                 [.] main"
}

@test "each sort key, and a limit" {
    assert_equal "$(rows --no-children -s comm samples | xargs)" '80.00%,app 20.00%,sh'
    assert_equal "$(rows --no-children -s pid samples | xargs)" '50.00%,11:app 30.00%,10:app 20.00%,20:sh'
    assert_equal "$(rows --no-children -s cpu samples | xargs)" '50.00%,000 50.00%,001'
    assert_equal "$(rows -s dso --percent-limit 60 samples)" '80.00%,30.00%,app'
    assert_equal "$(rows -s sym samples | head -n 1)" '100.00%,20.00%,[.] main'
    assert_contains "$(rows -s srcline samples)" '80.00%,30.00%,walk.c:2'
}

@test "-K and -U hide one side, whatever the sort keys" {
    assert_equal "$(rows --no-children -U -s sym samples)" '50.00%,[k] clear_page'
    assert_equal "$(rows --no-children -U -s comm samples)" '50.00%,app'
    assert_equal "$(rows --no-children -K -s comm samples | xargs)" '30.00%,app 20.00%,sh'
}

@test "each event has a section" {
    printf 'app 10/10 [000] 5.000004: 7 faults:\n\t1105 main+0x5 (/bin/app)\n\n' >>samples
    assert_matches "$(preport -g none samples)" "event 'cycles'.*event 'faults'.*approx.\): 7.*100.00%   100.00%"
}

@test "the flat and folded graphs list whole chains" {
    assert_equal "$(preport --no-children -s comm -g folded,25,caller,count samples | grep -v '^#')" \
        $'    80.00%  app\n1 main;walk;clear_page\n1 main;walk;walk\n    20.00%  sh'
    assert_equal "$(preport --no-children -s sym -g flat --percent-limit 40 samples | grep -v '^#')" "\
    50.00%  [k] clear_page
           50.00%
                clear_page
                walk
                main"
    run -2 preport -g graph,0.5,3,caller samples
}

@test "a fractal's threshold leaves out the parent's own time" {
    printf '%s\n' 'main 50' 'main;big 40' 'main;small 10' >folded
    assert_contains "$(preport -g fractal,20,caller folded)" '--10.00%--small'
    assert_equal "$(preport -g fractal,21,caller folded | count_lines -e '%--small')" 0
}

@test "folded stacks give the same shares, by symbol" {
    pcollapse --kernel --no-comm samples >folded
    assert_equal "$(rows folded)" "$(rows -s sym samples)"
    assert_equal "$(pcollapse samples | rows -s comm --no-children | xargs)" '80.00%,app 20.00%,sh'
}

@test "bad input is treated as by pcollapse" {
    local input
    gzip -k samples
    : >empty
    { cat samples && echo 'what is this'; } >junk
    for input in samples.gz empty junk; do
        run -1 pcollapse --strict "$input"
        local expected=$status:${output/pcollapse/preport}
        run -1 preport --strict "$input"
        assert_equal "$status:$output" "$expected"
    done
    assert_equal "$(sed 's/$/\r/' junk | rows -q)" "$(rows samples)"
}

@test "tables and call graphs are those of perf report" {
    needs_perf
    cc -O1 -fno-omit-frame-pointer -I"$ROOT/samples" "$FIXTURES/branches.c" -o branches
    perf record -q --no-buildid-cache -g -e cpu-clock:u --sample-cpu -c 1000000 ./branches
    pscript -q --no-inline perf.data >script
    same_as_perf -g none --percent-limit 2 -n
    same_as_perf -g none --percent-limit 2 --no-children --sort pid,dso
    same_as_perf -g none --sort cpu
    same_as_perf --percent-limit 2 -g graph,2,caller
    same_as_perf --percent-limit 2 -g graph,2,callee,function,period
    same_as_perf --percent-limit 2 -g graph,2 --no-children
    same_as_perf --percent-limit 2 -g fractal,9,callee
    same_as_perf --percent-limit 2 -g fractal,9,caller
    same_as_perf --percent-limit 2 -g folded,2,caller,count --no-children
    same_as_perf --percent-limit 2 -g flat,2 --no-children
}

@test "a deep stack is whole under its leaf, and abridged under each function above it" {
    echo "$(seq -f 'step%g' -s ';' 2000);leaf 1" >deep.folded
    preport deep.folded >report
    assert_contains "$(<report)" $'step9\n               [1984 more frames]\n               step1994\n'
    assert_between "$(wc -c <report)" 100000 2000000
    assert_equal "$(awk '/%.* leaf$/ { inside = 1; next } /%/ { inside = 0 } inside && /step/' report | wc -l)" 2000
    echo "$(seq -f 'step%g' -s ';' 127);leaf 1" >shallow.folded
    refute_contains "$(preport shallow.folded)" 'more frames'
}
