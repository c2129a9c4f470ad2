#!/usr/bin/env bats
# Several files as one recording, and windows of time over files, pipes and text.

load common

setup_file() {
    "$PROGRAMS/may-sample" || return 0
    cd "$BATS_FILE_TMPDIR" || return
    date +%s.%N >began
    local name
    for name in c a b; do
        prec -q -o $name.data -- "$SAMPLES/split" 2
    done
    date +%s.%N >ended
}

# In time order, the files are c.data, a.data and b.data.
setup() {
    common_setup
    needs_sampling
    cp "$BATS_FILE_TMPDIR"/* .
}

# times_of ARGUMENT...: the time of each sample that pscript prints.
times_of() {
    pscript --ns -F time "$@" | awk '!/^#/ && NF { sub(/:/, ""); print $1 }'
}

# each_alone FILE...
each_alone() {
    local file
    for file; do
        times_of -q "$file"
    done
}

# assert_prints EXPECTED_TIMES ARGUMENT...: leaves the file messages.
assert_prints() {
    [[ $1 ]] || fail "the test expects no samples" || return
    assert_equal "$(times_of "${@:2}" 2>messages)" "$1"
}

boot_id_offset() {
    grep -abo -m 1 -F -f /proc/sys/kernel/random/boot_id "$1" | awk -F : 'NR == 1 { print $1 }'
}

# overwrite FILE OFFSET: with stdin.
overwrite() {
    dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

# set_date FILE DATE: as if the clock had shown that as the file began.
set_date() {
    local ns byte
    ns=$(date -d "$2" +%s%N)
    for byte in {0..7}; do
        printf '%b' "\\x$(printf %02x $((ns >> 8 * byte & 255)))"
    done | overwrite "$1" $(($(boot_id_offset "$1") - 20))
}

set_other_boot() {
    printf other | overwrite "$1" "$(boot_id_offset "$1")"
}

# clock_of ARGUMENT...: the date in the clock comment, as seconds since 1970.
clock_of() {
    date -d "$(pscript --header-only "$@" | sed -n 's/^# clock : .*date = //p')" +%s.%N
}

@test "several files are one stream, in time order whatever the order of the arguments" {
    assert_prints "$(each_alone c.data a.data b.data)" a.data b.data c.data
    pscript a.data b.data c.data >one
    pscript -i b.data <(cat c.data) - <a.data | cmp - one
    assert_equal "$(count_lines -E '^# (format|clock|event|duration|totals) ' one)" 5
    assert_contains "$(tail -n 1 one)" "samples = $(each_alone ./*.data | wc -l),"
    run -0 --separate-stderr pcollapse one
    # shellcheck disable=SC2154 # run sets it
    refute_contains "$stderr" cut
    run -0 pscript --header-only ./*.data
    assert_equal "$output" "$(sed '/^#$/q' one)"
}

@test "the files of --switch-output lose nothing at their seams, and each says when it began" {
    prec -q -z -o r.data --switch-output=1s -- "$SAMPLES/split" 25
    local files=(r.data.*)
    ((${#files[@]} >= 3))
    assert_prints "$(each_alone "${files[@]}" | sort -n)" "${files[@]}"
    refute_contains "$(<messages)" "r.data"
    assert_equal "$(pscript "${files[@]}" | count_lines '^# clock')" 1
    assert_between "$(clock_of "${files[2]}")" $(($(clock_of "${files[0]}" | cut -d . -f 1) + 1)) 9e9
}

@test "a file given twice, or with its copy, counts once" {
    cp a.data copy.data
    assert_prints "$(each_alone a.data b.data)" a.data b.data ./a.data copy.data
    assert_contains "$(<messages)" "./a.data: given more than once"
    assert_contains "$(<messages)" "copy.data: passed over, as it is a copy of a.data"
}

@test "a file that rotation took is passed over, but a misspelt one fails" {
    : >empty.data
    assert_prints "$(each_alone a.data)" x.data x.data.2026030114300525 a.data empty.data
    assert_equal "$(count_lines 'rotated away' messages)" 2
    run -1 --separate-stderr pscript a.data typo.data
    assert_contains "$stderr" "typo.data: cannot open"
    run -1 pscript x.data x.data.2026030114300525
    assert_contains "$output" "none of the files can be read"
}

@test "a file that was listed as it was being finished is found under its final name" {
    mv b.data x.data.2026030114300525
    assert_prints "$(each_alone a.data x.data.*)" a.data x.data.2026030114300525.part
}

@test "a file that is deleted once pscript has started is still read" {
    local expected
    expected=$(each_alone c.data a.data b.data)
    mkfifo last
    # pscript opens the files in turn, so it has the others by the time that it opens the pipe.
    start bash -c 'exec >last; rm a.data c.data; cat b.data'
    assert_prints "$expected" a.data c.data last
}

@test "more files than descriptors" {
    local i
    for i in {1..80}; do
        cp a.data "many.$i"
        set_date "many.$i" "@$((1772371805 + i))"
    done
    (ulimit -n 64 && pscript -q many.* >all)
    assert_contains "$(tail -n 1 all)" "samples = $((80 * $(each_alone a.data | wc -l))),"
}

@test "damage in one file costs only the rest of that file" {
    truncate -s $(($(stat -c %s a.data) / 2)) a.data
    echo junk >junk.data
    run -1 pscript -q --ns -F time a.data
    echo "$output" >part
    run -1 --separate-stderr pscript --ns -F time ./*.data
    echo "$output" >all
    assert_contains "$stderr" "a.data: damaged at byte offset"
    assert_contains "$stderr" "junk.data: this is not a recording"
    assert_equal "$(count_lines '^ *[0-9]' all)" \
        $(($(each_alone b.data c.data | wc -l) + $(count_lines '^ *[0-9]' part)))
    assert_contains "$(tail -n 1 all)" "# totals"
}

@test "a file outside the window is not read" {
    # Its header and features stay sound, so only reading its records shows the damage.
    head -c 256 /dev/zero | overwrite c.data $(($(stat -c %s c.data) / 2))
    run -1 pscript -q ./*.data
    assert_prints "$(each_alone b.data)" ./*.data --time "$(each_alone b.data | sed -n 1p),"
    run -0 --separate-stderr pscript ./*.data --time +1h,
    assert_matches "$stderr" "none of the files has samples in --time; they go from 2.* to 2"
}

@test "the newest file may still be growing, or its writer killed" {
    start prec -q -o new.data -- "$SAMPLES/split" 200
    has_samples() { pscript -q new.data 2>/dev/null | grep -c spin >/dev/null; }
    wait_until has_samples
    pscript a.data new.data --time -1ms, >running 2>messages
    end_started
    assert_contains "$(<messages)" "new.data: its writer was killed or is still running"
    assert_contains "$(<running)" "split 200"
    assert_contains "$(<running)" "cpu-clock"
    assert_prints "$(each_alone new.data | tail -n 1)" -q new.data a.data --time -0,
    assert_prints "$(each_alone new.data)" -q new.data a.data --time "@$(<ended),"
}

@test "a reader that comes in the middle of a flush waits for its end" {
    needs_command strace
    needs_plain_build
    local data_size_at=48
    pscript a.data >expected
    dd if=a.data of=size bs=1 skip=$data_size_at count=8 status=none
    head -c 8 /dev/zero | overwrite a.data $data_size_at
    # However slow the machine, the file is fresh, and pscript's patience lasts.
    touch -d tomorrow a.data
    start strace -o sleeps -e clock_nanosleep -e inject=clock_nanosleep:delay_exit=50000 \
        pscript -o actual a.data
    local reader=$!
    wait_until grep -qs clock_nanosleep sleeps
    overwrite a.data $data_size_at <size
    wait $reader
    cmp actual expected
}

@test "files with other events have them all announced, and dumped" {
    prec -q -o faults.data -e page-faults -c 1 -- "$SAMPLES/split" 1
    run -0 pscript --header-only ./*.data
    assert_equal "$(count_lines '^# event' <<<"$output")" 2
    refute_contains "$output" "# command"
    run -2 pscript --per-event-dump ./*.data
    pscript -q --per-event-dump -o all ./*.data
    assert_equal "$(each_alone all.page-faults*.dump | wc -l)" "$(each_alone faults.data | wc -l)"
}

@test "files that overlap are both printed, with a notice" {
    prec -q -o outer.data -- sh -c "'$SAMPLES/split' 1; prec -q -o inner.data -- '$SAMPLES/split' 1
        '$SAMPLES/split' 1"
    assert_prints "$(each_alone outer.data inner.data)" inner.data outer.data
    assert_contains "$(<messages)" "inner.data begins before outer.data ends"
}

@test "what is true of every file is said once" {
    local name
    for name in 1 2 3; do
        prec -q -o $name.short --call-graph dwarf,64 -- "$SAMPLES/split" 1
    done
    pscript ./*.short 2>messages >/dev/null
    assert_equal "$(count_lines 'stacks are truncated' messages)" 1
}

@test "setting the clock between files changes their times of day, and not their order" {
    set_date c.data 2026-03-01T12:00:00Z
    set_date a.data 2026-03-01T11:00:00Z
    set_date b.data 2026-03-01T11:30:00Z
    assert_prints "$(each_alone c.data a.data b.data)" ./*.data
    refute_contains "$(<messages)" "another boot"
    assert_prints "$(each_alone c.data a.data b.data)" ./*.data --time -10m,
    pscript --ns ./*.data >text
    assert_equal "$(count_lines '^# clock' text)" 3
    assert_prints "$(each_alone a.data)" ./*.data --time 10:59Z,11:10Z
    assert_prints "$(each_alone a.data)" text --time 10:59Z,11:10Z
}

@test "boots are lined up by time of day" {
    set_date b.data 2026-03-01T12:00:00Z
    set_other_boot b.data
    assert_prints "$(each_alone b.data c.data a.data)" ./*.data
    assert_contains "$(<messages)" "c.data is from another boot or host than ./b.data"
    assert_prints "$(each_alone c.data a.data)" ./*.data --time -10m,
    assert_prints "$(each_alone b.data)" ./*.data --time ,+10m
}

@test "recordings and streams say when they began, in any time zone or time namespace" {
    assert_between "$(clock_of a.data)" "$(<began)" "$(<ended)"
    assert_equal "$(TZ=XXX-9 pscript --header-only a.data)" "$(TZ=UTC pscript --header-only a.data)"
    unshare --time --fork true 2>/dev/null || skip "needs the right to make a time namespace"
    local before after input
    before=$(date +%s.%N)
    unshare --time --monotonic 86400 --fork prec -q -o shifted.data -- "$SAMPLES/split" 1
    unshare --time --monotonic 86400 --fork prec -q -- "$SAMPLES/split" 1 >text
    after=$(date +%s.%N)
    for input in shifted.data text; do
        assert_prints "$(each_alone $input)" $input --time "@$before,@$after"
    done
}

@test "every kind of window selects the same from files, pipes and text" {
    set_date a.data 2026-03-01T23:59:59.9Z
    pscript --ns a.data >text
    local all window expected
    all=$(each_alone a.data | wc -l)
    for window in 50% 25%/2,75%-100% +50ms,+0.15 "-0.1s," +20ms,-20ms 00:00Z,00:01Z \
        ,2026-03-02T01:00+01:00; do
        expected=$(times_of a.data --time $window)
        assert_between "$(wc -l <<<"$expected")" 1 $((all - 1))
        assert_prints "$expected" text --time $window
        assert_prints "$expected" <(cat text) --time $window
        assert_prints "$expected" <(cat a.data) --time $window
    done
}

@test "offsets count from the recording's first sample, whatever else is selected" {
    printf 'a 1 10.0: cpu-clock:\nb 2 11.0: cpu-clock:\nb 2 12.0: cpu-clock:\n' |
        sed 's/\.0:/.000000:/' >text
    assert_prints 11.000000000 text -c b --time ,+1.5
    run -1 pscript text --time 14:30,
    assert_contains "$output" "do not say what time of day"
}

@test "slices and times of day are perf's" {
    needs_perf
    local slice
    for slice in 10% 10%/2 10%/1,10%/10 0%-10%,30%-40% 12.5%/8; do
        assert_prints "$(perf script -i a.data --ns -F time --time $slice | tr -d ' :')" \
            a.data --time $slice
    done
    set_date a.data 2026-03-01T12:00:00Z
    assert_contains "$(TZ=UTC perf script -i a.data -F tod)" "2026-03-01 12:00:00."

    local before
    before=$(date +%s.%N)
    perf record -q --no-bpf-event -N -k mono -e cpu-clock:u -o perf.data "$SAMPLES/split" 1
    perf script --header --ns >text
    assert_prints "$(each_alone perf.data)" ./*.data --time "@$before,"
    assert_prints "$(each_alone perf.data)" text --time "@$before,@$(date +%s.%N)"
}

@test "the files of perf record --switch-output are read as one" {
    needs_perf
    perf record -q --no-bpf-event -N -e cpu-clock:u --switch-output=1s -o perf.data \
        "$SAMPLES/split" 15
    local files=(perf.data.*)
    ((${#files[@]} > 1))
    assert_prints "$(each_alone "${files[@]}")" "${files[-1]}" "${files[@]}"
    assert_prints "$(each_alone "${files[@]}" | tail -n 1)" "${files[@]}" --time -0,
    assert_prints "$(each_alone a.data)" "${files[@]}" a.data --time @1,
    assert_contains "$(<messages)" "with no time of day"
}
