#!/usr/bin/env bats
# pcollapse --from pprof: the real profiles of Go, rbspy and pexport, and odd ones made here.

load common
load folding

# Leaves Go's profiles of a real program in the current folder.
profile_go() {
    needs_command go
    local made=$BATS_FILE_TMPDIR/go
    if [[ ! -d $made ]]; then
        mkdir "$made"
        (cd "$made" && go build -o profiles "$FIXTURES/go/profiles.go" && ./profiles)
    fi
    cp "$made"/*.{gz,txt} .
}

# assert_as_pprof PROFILE UNIT FUNCTION [TYPE]: the total, and that of the function, are pprof's.
assert_as_pprof() {
    pcollapse -q --strict --from pprof ${4:+-e "$4"} "$1" >folded
    go tool pprof -top -nodefraction=0 -unit="$2" ${4:+-sample_index="$4"} "$1" >top
    assert_equal "$(weight folded)" "$(sed -n 's/.* of \([0-9]*\)[a-zA-Z]* total$/\1/p' top)"
    assert_equal "$(weight folded "(^|;)$3(;|\$)")" \
        "$(awk '$6 == name { printf "%.0f\n", $4 }' name="$3" top)"
}

# These print a protocol buffer as escapes for printf %b.
varint() {
    local value=$1
    for (( ; value < 0 || value > 127; value = value >> 7 & (1 << 57) - 1)); do
        printf '\\x%02x' $((value & 127 | 128))
    done
    printf '\\x%02x' "$value"
}

number() {
    varint $(($1 << 3)) && varint "$2"
}

message() {
    local IFS=
    local body="${*:2}"
    local bytes=${body//\\x??/.}
    varint $(($1 << 3 | 2)) && varint "${#bytes}" && printf %s "$body"
}

# Location 1 is stir inlined in knead, and 2 is unnamed in libc.so.6.
setup_file() {
    TABLES=$(
        message 1 "$(number 1 1 && number 2 2)"
        message 3 "$(number 1 9000000000 && number 5 3)"
        message 4 "$(number 1 1 && message 4 "$(number 1 8 && number 2 3)")" \
            "$(message 4 "$(number 1 7 && number 2 12)")"
        message 4 "$(number 1 2 && number 2 9000000000 && number 3 4096)"
        message 5 "$(number 1 7 && number 2 4 && number 4 6)"
        message 5 "$(number 1 8 && number 3 5 && number 4 6)"
    )
    export TABLES
}

# made UNIT SAMPLE_FIELD...: a profile of one sample.
made() {
    local text strings=("" naps "$1" /lib/libc.so.6 knead stir /src/oven.c comm 'tray\x0apool' pid)
    printf %b "$(for text in "${strings[@]}"; do message 6 "$text"; done)" "$(message 2 "${@:2}")" "$TABLES"
}

@test "Go's CPU profile has pprof's weights, its inlined calls and its lines" {
    profile_go
    assert_as_pprof cpu.pb.gz ns main.knead
    assert_equal "$(head -n 1 folded)" '# pflame event="cpu-clock" period="10000000" unit="ns"'
    assert_matches "$(pflame folded)" 'main\.knead \([0-9]+ ms'
    assert_matches "$(pcollapse --from pprof --inlined --srcline cpu.pb.gz)" \
        'lines="paths".*;main\.knead:/[^;]*/profiles\.go:23;main\.stir:/[^;]*/profiles\.go:17_\[i\]'
    assert_equal "$(weight <(pcollapse --from pprof --count cpu.pb.gz))" $(($(weight folded) / 10000000))
    run -2 pcollapse --from pprof --count -e cpu cpu.pb.gz
}

@test "Go's heap profiles have pprof's default type, and any other by name or number" {
    profile_go
    assert_as_pprof heap.pb.gz B main.stock
    assert_contains "$(head -n 1 folded)" 'event="inuse_space"'
    assert_matches "$(pflame folded)" 'main\.stock \(6\.5[0-9] MB'
    assert_as_pprof allocs.pb.gz B main.stock
    assert_contains "$(head -n 1 folded)" 'event="heap"'
    assert_as_pprof heap.pb.gz minimum main.stock alloc_objects
    pcollapse --from pprof -e 0 heap.pb.gz | cmp - folded

    run -0 --separate-stderr pcollapse --from pprof heap.pb.gz
    assert_contains "${stderr-}" "took the sample type inuse_space; --event-filter picks another: alloc_objects,"
    run -1 pcollapse --from pprof -e cpu heap.pb.gz
    assert_contains "$output" "the profile has alloc_objects, alloc_space, inuse_objects, inuse_space"
}

@test "so have Go's block, mutex and goroutine profiles" {
    profile_go
    assert_as_pprof block.pb.gz ns main.queue.func1
    assert_as_pprof mutex.pb.gz ns main.queue.func1
    assert_as_pprof mutex.pb.gz minimum main.queue.func1 contentions
    assert_as_pprof goroutine.pb.gz minimum main.main
}

@test "a difference is refused, and so are unlike profiles together and Go's text forms" {
    profile_go
    go tool pprof -proto -sample_index=delay -diff_base block.pb.gz mutex.pb.gz >difference
    run -1 pcollapse -q --from pprof difference
    assert_contains "$output" "negative values, as a difference has; fold each of the two profiles"
    pdiff <(pcollapse --from pprof block.pb.gz) <(pcollapse --from pprof mutex.pb.gz) >compared
    run -1 pcollapse --from pprof cpu.pb.gz heap.pb.gz
    assert_contains "$output" "unlike units"
    for text in heap block mutex goroutine traceback; do
        run -1 pcollapse --from pprof "$text.txt"
        assert_contains "$output" "debug=0"
    done
}

@test "rbspy's profile folds as its speedscope file of the same run does" {
    run -0 pcollapse --from pprof --bare "$FIXTURES/profiles/rbspy.pb.gz"
    assert_contains "$output" ";bake (bakery.rb);knead (bakery.rb);stir (kitchen.rb);"
    assert_equal "$output" "$(pcollapse --from speedscope --bare "$FIXTURES/profiles/rbspy.json")"
}

@test "what pexport writes comes back the same: time, bytes and wakers" {
    local event
    for event in cpu-clock heap off-cpu; do
        {
            printf '# ========\n# producer : prec 1\n# ========\n'
            EVENT=$event sample "tray pool" 7 'stir|inlined' 'Oven::knead(int)' main
            EVENT=$event sample ovend 5 '<module> (oven.py)|[python]' '[unknown]|/lib/libc.so.6'
            EVENT=$event sample ovend 3 lock main 'hog|[waker]' unlock serve
        } >samples
        pcollapse --inlined samples >folded
        pexport --format pprof samples | pcollapse --from pprof --inlined | diff - folded
        pcollapse samples >folded
        pexport --format pprof folded | pcollapse --from pprof | diff - folded
    done
}

@test "gzip may be absent, in several members, or around several profiles" {
    local whole=$FIXTURES/profiles/rbspy.pb.gz size
    pcollapse --from pprof "$whole" >once
    zcat "$whole" >plain
    pcollapse --from pprof <plain | cmp - once
    for size in 1 6 200; do
        { head -c "$size" plain | gzip && tail -c "+$((size + 1))" plain | gzip; } |
            pcollapse --from pprof | cmp - once
    done
    cat "$whole" "$whole" | pcollapse --from pprof | cmp - <(pcollapse --from pprof "$whole" plain)
    assert_equal "$(weight <(pcollapse --from pprof "$whole" plain))" $((2 * $(weight once)))
    run -1 pcollapse --from pprof <(cat plain plain)
    assert_contains "$output" "give each as a file of its own"
}

@test "a profile that is cut short or damaged is refused" {
    local whole=$FIXTURES/profiles/rbspy.pb.gz size
    for size in 5 100 -1; do
        run -1 pcollapse --from pprof <(head -c "$size" "$whole")
        assert_contains "$output" "cut short"
    done
    for size in 100 400 -3; do
        run -1 pcollapse --from pprof <(zcat "$whole" | head -c "$size")
        assert_contains "$output" "cut short"
    done
    run -1 pcollapse --from pprof <(head -c -8 "$whole" && echo 12345678)
    assert_contains "$output" "gzip data is damaged"
    run -1 pcollapse --from pprof <(made count "$(number 1 3)" "$(number 2 1)")
    assert_contains "$output" "a location or function is missing"
    run -1 pcollapse --from pprof <(made count "$(number 1 1)")
    assert_contains "$output" "one value of each type"
    run -1 pcollapse --from pprof <(made seconds "$(number 1 1)" "$(number 2 $((1 << 60)))")
    assert_contains "$output" "more than 64 bits"
    run -1 pcollapse --from pprof <(made count "$(number 1 1)" "$(number 2 0)")
    assert_contains "$output" "the profile has no samples of naps"
}

@test "fields may be packed or not, a location unnamed, and a label the thread" {
    made count "$(message 1 "$(varint 1)" "$(varint 2)")" "$(message 2 "$(varint 5)")" |
        assert_folds --from pprof --bare '[libc.so.6];knead;stir 5'
    made count "$(number 1 1)" "$(number 2 5)" "$(number 1 2)" \
        "$(message 3 "$(number 1 7)" "$(number 2 8)")" "$(message 3 "$(number 1 9)" "$(number 3 42)")" |
        assert_folds --from pprof --bare --addrs --pid --srcline \
            'tray\x0apool-42;[libc.so.6 <1000>];knead:/src/oven.c:12;stir:/src/oven.c:3 5'
}

@test "each unit becomes ours, and one that we lack stays" {
    local unit ours weight
    while read -r unit ours weight; do
        made "$unit" "$(number 1 1)" "$(number 2 5)" |
            assert_folds --from pprof "# pflame event=\"naps\" unit=\"$ours\""$'\n'"knead;stir $weight"
    done <<'END'
microseconds ns 5000
ms ns 5000000
seconds ns 5000000000
kilobytes bytes 5120
count events 5
loaves loaves 5
END
}
