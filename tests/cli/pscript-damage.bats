#!/usr/bin/env bats
# Real recordings that were cut, spoilt or never finished.

load common
load scripting

# header_word FILE OFFSET
header_word() {
    od -An -tu8 -j "$2" -N 8 "$1" | tr -d ' '
}

times_of() {
    pscript -F time --ns "$1" 2>messages | grep -v '^#'
}

@test "a cut file gives its first samples, the offset and status 1" {
    perf_record whole -e page-faults -c 1 --per-thread -T "$PROGRAMS/faults" 1000
    times_of whole >all
    local middle=$(($(header_word whole 40) + $(header_word whole 48) * 3 / 4))
    head -c "$middle" whole >part
    run -1 pscript -F time --ns -o some part
    assert_matches "$output" 'part: damaged at byte offset ([0-9]+)'
    assert_between "${BASH_REMATCH[1]}" $((middle - 200)) "$middle"
    assert_between "$(grep -vc '^#' some)" 200 1000
    grep -v '^#' some | diff - <(head -n "$(grep -vc '^#' some)" all)

    head -c -100 whole >part
    run -1 pscript -F time --ns -o some part
    grep -v '^#' some | diff - all
}

@test "a recording whose perf was killed gives its samples and a warning" {
    start perf record -q -N --no-bpf-event -e cpu-clock -m 2 -o data "$SAMPLES/split" 600 >/dev/null
    has_samples() {
        (($(count_samples data 2>/dev/null) >= 100))
    }
    wait_until has_samples
    end_started
    fold_recording data
    assert_contains "$(<messages)" "its writer was killed"
    assert_share folded '^split;(knead|proof|cool)' 70 100
}

@test "a stream that ends in perf's messages gives its samples and a warning" {
    perf record -e cpu-clock --no-bpf-event -o - "$PROGRAMS/family" >clean 2>said
    cat clean said >mixed
    times_of mixed | diff - <(pscript -q -F time --ns clean | grep -v '^#')
    assert_contains "$(<messages)" "after byte $(wc -c <clean), which looks like perf's own messages"
}

@test "a recording with no samples says so" {
    perf_record data -e cpu-clock -c 1000000000 true
    run -0 pscript data
    assert_contains "$output" "data: it holds no samples"
}

@test "spoilt bytes never crash it" {
    needs_tracepoints kmem:kmalloc
    perf_record - -e kmem:kmalloc,sched:sched_switch -g sleep 0.01 >whole
    local formats marks='0%/(,": .' size status
    formats=$(grep -abo 'name: kmalloc' whole | cut -d: -f1)
    size=$(wc -c <whole)
    spoil() {
        printf %s "${marks:RANDOM%${#marks}:1}" | dd of=data bs=1 seek="$1" conv=notrunc status=none
    }
    RANDOM=1
    for round in {1..60}; do
        cp whole data
        spoil $((formats + RANDOM % 3000))
        spoil $((formats + RANDOM % 1000))
        spoil $(((RANDOM << 15 | RANDOM) % size))
        pscript -q --kallsyms /dev/null --symfs . data >/dev/null 2>&1 && status=0 || status=$?
        ((status <= 1)) || fail "status $status in round $round"
    done
}
