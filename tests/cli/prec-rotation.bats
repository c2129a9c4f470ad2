#!/usr/bin/env bats
# prec --switch-output, --switch-max-files and --max-size.

load common
load recording
load faults

FINISHED='data.2???????????????'

finished_files() {
    compgen -G "$FINISHED" | sort || true
}

has_finished() {
    (($(finished_files | wc -l) >= $1))
}

has_samples() {
    pscript -q "$1" 2>/dev/null | grep '^[^#]' >/dev/null
}

# record_on_small_disk KIB ARGUMENT...: records to disk/data, and has nothing else on that disk.
# TSan would fill it at the start, with 512 KiB that it keeps in $TMPDIR.
record_on_small_disk() {
    on_small_disk "$1" env TMPDIR="$PWD" prec -o disk/data "${@:2}"
}

# fold_each [PCOLLAPSE_OPTION]...: reads each finished file alone, into the file folded.
fold_each() {
    local file
    for file in $(finished_files); do
        pscript "$file" >samples 2>warnings
        refute_contains "$(<warnings)" 'it had written'
        if (($(total samples) > 0)); then pcollapse -q "$@" samples; fi
    done >folded
}

@test "each file opens alone, and together they hold every sample once" {
    run -0 prec -o data --switch-output=200ms -- "$SAMPLES/split" 10
    local taken
    taken=$(sed -n 's/^prec: \([0-9]*\) samples.*/\1/p' <<<"$output")
    has_finished 5
    assert_equal "$(echo data*)" "$(finished_files | xargs)"
    fold_each --count
    assert_equal "$(weight folded)" "$taken"
    assert_share folded '^split;_start;.*;main;' 97 100
}

@test "files are named as perf names them, after the local time, and are private" {
    local before after name
    before=$(TZ=XXX-9 date +%Y%m%d%H%M%S00)
    TZ=XXX-9 prec -q -o data --switch-output -- true
    after=$(TZ=XXX-9 date +%Y%m%d%H%M%S99)
    name=$(echo data*)
    assert_between "${name#data.}" "$before" "$after"
    assert_equal "$(stat -c %a "$name")" 600
}

@test "perf reads a later file, with its commands and names" {
    needs_perf
    needs_kernel_sampling
    for compress in -q -z; do
        prec -q "$compress" -o data --switch-output=200ms --duration 1 -- \
            dd if=/dev/zero of=/dev/null bs=64k
        perf script -i "$(finished_files | sed -n 3p)" >samples
        pcollapse -q samples >folded
        assert_share folded '^dd;.*;vfs_read' 30 100
        refute_contains "$(grep -v '^#' folded | cut -d ';' -f 1)" :
        rm data.*
    done
}

@test "a later file knows a program that has since been deleted by its build id" {
    cp "$SAMPLES/split" copy
    prec -q -o data --switch-output=200ms -- ./copy 8
    local id
    id=$(readelf -n copy | sed -n 's/.*Build ID: //p')
    od -An -v -tx1 "$(finished_files | sed -n 3p)" | tr -d ' \n' | grep "$id" >/dev/null
}

@test "each file carries the names of a program that has since been deleted" {
    cp "$SAMPLES/split" copy
    prec -q -o data --switch-output=200ms -- ./copy 8
    rm copy
    has_finished 4
    fold_each
    assert_share folded ';main;(bake|cool)' 97 100
}

@test "a later file names a process by its command line" {
    prec -q --argv -o data --switch-output=200ms -- "$SAMPLES/split" 8
    pscript -q "$(finished_files | sed -n 3p)" | pcollapse >folded
    assert_share folded '^split[{]8[}];' 100 100
}

@test "a wait is split at each seam, and an idle target's files still come on time" {
    needs_kernel_sampling
    for mode in --off-cpu --wall; do
        prec -q "$mode" -o data --switch-output=250ms -- sleep 1.5
        has_finished 6
        fold_each
        assert_between "$(weight folded nanosleep)" 1490000000 1800000000
        pscript -q "$(finished_files | sed -n 4p)" | pcollapse >folded
        assert_equal "$(weight folded nanosleep)" 250000000
        rm data.*
    done
}

@test "a file is finished on time even if nothing at all is sampled" {
    start sleep 100
    start_recording -o data --switch-output=100ms -p $!
    wait_until has_finished 3
}

@test "SIGUSR2 starts a new file, and the command does not get it" {
    start_recording -o data --switch-output -- "$SAMPLES/split" 10000
    for count in 1 2 3; do
        wait_until has_samples data
        kill -USR2 "$RECORDER"
        wait_until has_finished "$count"
    done
    kill -TERM "$RECORDER"
    assert_exits 143 "$RECORDER"
    assert_equal "$(finished_files | wc -l)" 4
    fold_each
    assert_share folded ';main;' 90 100
}

@test "SIGUSR2 does nothing where it was not asked for" {
    # shellcheck disable=SC2016 # for the inner shell
    local signaller=(sh -c 'kill -USR2 $PPID; sleep 0.3; exit 7')
    run -7 prec -- "${signaller[@]}"
    run -7 pstat -- "${signaller[@]}"
    run -7 prec -o plain -- "${signaller[@]}"
    run -7 prec -o data --switch-output=1d -- "${signaller[@]}"
    assert_equal "$(finished_files | wc -l)" 1
}

@test "a size ends a file" {
    prec -q -o data --switch-output=20K -- "$SAMPLES/split" 10
    has_finished 4
    for file in $(finished_files | head -n -1); do
        assert_between "$(stat -c %s "$file")" 20480 30000
    done
}

@test "a size that the mappings alone exceed makes no endless stream of files" {
    for compress in -q -z; do
        start sleep 100
        prec -q "$compress" -o data --switch-output=1B -p $! --duration 1
        assert_between "$(finished_files | wc -l)" 1 3
        rm data.*
    done
}

@test "--switch-max-files keeps the latest, and deletes nothing else" {
    touch data.txt data.123 data.20200101000000000 other.2020010100000000
    mkdir data.1999010100000000
    prec -q -o data --switch-output=100ms --switch-max-files 3 -- \
        sh -c "'$SAMPLES/split' 5; exec sleep 0.7"
    assert_equal "$(finished_files | wc -l)" 3
    fold_each
    assert_equal "$(weight folded '^split')" 0
    ls -d data.txt data.123 data.20200101000000000 other.2020010100000000 data.1999010100000000
}

@test "the file in progress survives kill -9, and restarts take no more of the disk" {
    start "$SAMPLES/split" 10000
    local target=$!
    for _ in 1 2 3 4; do
        rm -f ready
        start_recording -o data --switch-output --switch-max-files 2 -p "$target" -- \
            sh -c 'touch ready; exec sleep 100'
        wait_until test -e ready
        wait_until has_samples data
        kill -KILL "$RECORDER"
        assert_exits 137 "$RECORDER"
    done
    assert_equal "$(echo data* | wc -w)" 3
    for file in data*; do
        pscript -q "$file" | pcollapse >folded
        assert_share folded ';main;' 90 100
    done
}

@test "a file that was left at a seam joins the series, and a finished recording is kept aside" {
    prec -q -o data -- true
    cp data data.2020010100000000.part
    cp data before
    prec -q -o data --switch-output -- true
    cmp before data.old
    cmp before data.2020010100000000
}

@test "a second recorder of the same series is refused before its command starts" {
    start_recording -o data --switch-output -- sleep 100
    wait_until test -s data
    run -1 prec -o data --switch-output -- touch started
    assert_contains "$output" 'another process is recording to it'
    [[ ! -e started ]]
}

@test "recording goes on when its files are deleted" {
    start_recording -o data --switch-output --switch-max-files 1 -- sleep 100
    wait_until test -s data
    rm data
    kill -USR2 "$RECORDER"
    wait_until test -s data
    kill -USR2 "$RECORDER"
    wait_until has_finished 1
    assert_contains "$(<messages)" 'data was moved or deleted'
}

@test "when the next file cannot be made, the command runs on" {
    mkdir folder
    run -1 prec -o folder/data --switch-output=200ms -- sh -c \
        'until [ -e folder/data ] && rm -r folder; do :; done; sleep 1; touch survived'
    assert_contains "$output" 'folder/data: cannot write'
    [[ -e survived ]]
}

@test "when the disk fills up, the command runs on and the finished files are whole" {
    needs_small_disk
    # A file is finished only when it has its names, so the disk must not fill before two have.
    # shellcheck disable=SC2016 # for the inner shell
    local await_two='for _ in $(seq 60); do set -- disk/data.*[0-9]; [ $# -ge 2 ] && break; sleep 1; done'
    run -1 record_on_small_disk 256 --switch-output=20K -- \
        sh -c "'$SAMPLES/split' 6; $await_two; '$SAMPLES/split' 30; touch survived"
    assert_contains "$output" 'No space left'
    [[ -e survived ]]
    cd left
    has_finished 2
    fold_each
}

@test "a disk that is too small for the run holds its last files" {
    needs_small_disk
    # With room for all the files that may wait for their names.
    run -0 record_on_small_disk 1024 -F 8000 --switch-output=20K --switch-max-files 2 -- \
        "$SAMPLES/split" 25
    assert_between "$(sed -n 's/^prec: \([0-9]*\) samples,.*/\1/p' <<<"$output")" 12000 30000
}

@test "--max-size stops the recording and the command, and the file is whole" {
    run -0 prec -o data --max-size 50K -- "$SAMPLES/split" 10000
    assert_contains "$output" 'data has reached --max-size'
    assert_between "$(stat -c %s data)" 51200 400000
    run -0 pscript data
    refute_contains "$output" 'it had written'
}

@test "wrong uses of rotation are refused" {
    run -2 prec --switch-output -- true
    run -2 prec --max-size 1M -- true
    run -2 prec -o data --switch-max-files 2 -- true
    for when in '' 5 0s 1ms 0K 1.5M 1T s often 99999999999999G; do
        run -2 prec -o data --switch-output="$when" -- true
    done
    run -2 prec -o data --max-size 100 -- true
    run -1 prec -o /proc/self/fd/5 --switch-output -- touch started 5>file
    assert_contains "$output" "give -o a file's name"
    [[ ! -e started && ! -e data ]]
}
