#!/usr/bin/env bats
# The one rule for named outputs: OUTPUT FILES in pflame(7).
# Run as root, a mistake here could replace a node of /dev, so every link and device is our own.
# shellcheck disable=SC2086 # a filter is a command with its arguments

load common
load faults

FILTERS=('pscript samples' 'pcollapse samples' 'pflame folded' 'pdiff folded folded'
    'preport samples' 'pcalls calls' 'pexport --format pprof samples')
SQLITE='pexport --format sqlite samples'
STRANGER=4321

setup() {
    common_setup
    umask 022
    many_samples 3 >samples
    many_calls 3 >calls
    pcollapse samples >folded
    ln -s /proc/self/fd/1 stdout
    ln -s /proc/self/fd fd
}

# make_device NAME MAJOR MINOR
make_device() {
    { mknod "$1" c "$2" "$3" && : >"$1"; } 2>/dev/null || skip "cannot make a device here"
}

# plant NAME...: as if another user had made them.
plant() {
    chown -h "$STRANGER:$STRANGER" "$@"
}

make_shared_folder() {
    needs_root
    mkdir -m 1777 shared
}

assert_recording() {
    run -0 pscript "$1"
    refute_contains "$output" damaged
    assert_contains "$output" knead
}

@test "links stay, and the file at their end is replaced or made" {
    local filter
    mkdir links files
    ln -s links/second first
    ln -s ../files/out links/second
    for filter in "${FILTERS[@]}" "$SQLITE"; do
        $filter -o expected
        rm -f files/out
        $filter -o first
        cmp files/out expected
        echo earlier >files/out
        $filter -o first
        cmp files/out expected
        assert_equal "$(readlink first links/second | xargs)" 'links/second ../files/out'
        assert_equal "$(ls -A files)" out
    done
}

@test "a failure leaves a link's target as it was" {
    echo earlier >target
    ln -s target link
    run -1 pcollapse -o link samples missing
    assert_equal "$(<./link)" earlier
    assert_equal "$(echo target*)" target
}

@test "a name for a descriptor writes where the descriptor stands" {
    local filter name
    ln -s stdout indirect
    for filter in "${FILTERS[@]}"; do
        { echo earlier && $filter && echo later; } >expected
        for name in stdout indirect fd/1 /proc/thread-self/fd/1; do
            echo earlier >log
            { $filter -o "$name" && echo later; } >>log
            cmp log expected
        done
        { echo earlier >&5 && $filter -o fd/5 && echo later >&5; } 5>log
        cmp log expected
        { echo earlier && $filter -o stdout && echo later; } | cmp - expected
    done
    [[ -L stdout && -L indirect ]]
}

@test "a descriptor that is closed, or open only to read, is refused" {
    local number
    cp samples input
    run -1 pcollapse -o fd/0 <input
    assert_contains "$output" 'fd/0: cannot write: Bad file descriptor'
    cmp input samples
    for number in 3 4 5 6; do
        run -1 bash -c "exec 3>&- 4>&- 5>&- 6>&-; pcollapse samples -o fd/$number"
        assert_contains "$output" "fd/$number: cannot write"
    done
}

@test "another process's descriptor is appended to" {
    echo earlier >log
    start sleep 60 7>>log
    wait_until test -e "/proc/$!/fd/7"
    pcollapse samples -o "/proc/$!/fd/7"
    assert_equal "$(<log)" "earlier"$'\n'"$(<folded)"
    [[ log -ef /proc/$!/fd/7 ]]
}

@test "a FIFO is written in place" {
    local filter
    mkfifo fifo
    ln -s fifo link
    for filter in "${FILTERS[@]}"; do
        start $filter -o link
        cat fifo >received
        wait "$!"
        $filter | cmp - received
        [[ -p fifo && -L link ]]
    done
}

@test "a device is written in place, by prec too" {
    needs_sampling
    make_device null 1 3
    make_device full 1 7
    ln -s null link
    pcollapse samples -o link
    prec -q -o link -- true
    run -1 pcollapse samples -o full
    assert_contains "$output" 'full: cannot write: No space left'
    run -1 $SQLITE -o link
    assert_equal "$(stat -c '%F %a' null)" 'character special file 644'
    assert_equal "$(echo null* link*) $(readlink link)" 'null link null'
}

@test "a folder, a loop of links and a missing folder are named" {
    mkdir folder
    ln -s loop loop
    ln -s missing/out astray
    run -1 pcollapse samples -o folder
    assert_contains "$output" 'folder: cannot write: Is a directory'
    run -1 pcollapse samples -o folder/
    assert_contains "$output" 'folder/: cannot write: Is a directory'
    run -1 pcollapse samples -o loop
    assert_contains "$output" 'loop: cannot write: Too many levels'
    run -1 pcollapse samples -o astray
    assert_contains "$output" 'astray: cannot write: No such file'
    [[ -L loop && -L astray ]]
}

@test "the longest name is written" {
    local name
    name=$(printf '%0255d' 0)
    pcollapse samples -o "$name"
    cmp "$name" folded
}

@test "what a killed process of the same id left behind is no obstacle" {
    bash -c 'echo left >"out.$$-0.part"; exec pcollapse samples -o out'
    cmp out folded
    assert_equal "$(cat out.*.part)" left
}

@test "a replaced file keeps its mode, and a new one obeys the umask" {
    local mode
    (umask 027 && pcollapse samples -o out)
    assert_equal "$(stat -c %a out)" 640
    for mode in 600 666 444; do
        chmod "$mode" out
        pcollapse samples -o out
        assert_equal "$(stat -c %a out)" "$mode"
    done
}

@test "a replaced file keeps its owner, or else gives the new group nothing more" {
    needs_root
    needs_command setpriv
    install -m 640 -o "$STRANGER" -g "$STRANGER" folded out
    pcollapse samples -o out
    assert_equal "$(stat -c '%u:%g %a' out)" "$STRANGER:$STRANGER 640"
    setpriv --bounding-set -chown pcollapse samples -o out
    assert_equal "$(stat -c '%u:%g %a' out)" '0:0 600'
}

@test "a replaced file keeps its ACL" {
    needs_command python3
    # user::rw-, user:4321:rw-, group::---, mask::rw-, other::---
    local acl=0200000001000600ffffffff02000600e110000004000000ffffffff10000600ffffffff20000000ffffffff
    local file='"out", "system.posix_acl_access"'
    touch out
    python3 -c "import os; os.setxattr($file, bytes.fromhex('$acl'))" || skip "no ACLs here"
    pcollapse samples -o out
    assert_equal "$(python3 -c "import os; print(os.getxattr($file).hex())")" "$acl"
}

@test "another user's link or FIFO in a shared folder is refused" {
    local command name
    make_shared_folder
    echo precious >victim
    ln -s ../victim shared/link
    ln -s ../absent shared/dangling
    mkfifo shared/fifo
    plant shared/*
    ln -s shared/link ours
    for command in "${FILTERS[@]}" "$SQLITE" {pstat,prec}" --duration 0.1 -p $$"; do
        for name in shared/{link,dangling,fifo} ours; do
            run -1 $command -o "$name"
            assert_matches "$output" "$name: cannot write: (shared/.* is another user's|Permission denied)"
        done
    done
    assert_equal "$(<victim) $(echo victim* absent* shared/*)" \
        'precious victim absent* shared/dangling shared/fifo shared/link'
    pcollapse samples -o shared/another
}

@test "a link in a shared folder is followed if it is ours, or the folder's owner's" {
    make_shared_folder
    ln -s ../first shared/ours
    ln -s ../second shared/owners
    plant shared shared/owners
    pcollapse samples -o shared/ours
    pcollapse samples -o shared/owners
    cmp first folded
    cmp second folded
}

@test "another user's file in a shared folder gives that user nothing" {
    make_shared_folder
    install -m 666 -o "$STRANGER" samples shared/out
    ln shared/out kept
    pcollapse samples -o shared/out
    assert_equal "$(stat -c '%u %a' shared/out)" '0 644'
    cmp kept samples
}

@test "a link that the kernel will not follow is not followed" {
    needs_root
    needs_small_disk
    on_small_disk 64 mount -o remount,nosymfollow disk || skip "no nosymfollow mounts"
    run -1 on_small_disk 64 sh -c \
        'ln -s ../victim disk/link; mount -o remount,nosymfollow disk; pcollapse samples -o disk/link'
    assert_contains "$output" 'disk/link: cannot write'
    [[ ! -e victim ]]
}

@test "a folder that is swapped meanwhile does not redirect the output" {
    local filter
    mkfifo feed
    for filter in pcollapse 'pexport --format sqlite'; do
        $filter samples -o expected
        rm -rf folder moved elsewhere
        mkdir folder elsewhere
        start $filter feed -o folder/out
        wait_until compgen -G 'folder/*.part'
        mv folder moved
        ln -s elsewhere folder
        cat samples >feed
        wait "$!"
        cmp moved/out expected
        assert_equal "$(ls -A elsewhere)" ''
    done
}

@test "dumps, the palette map and pstat follow the rule" {
    ln -s dump out.cycles.dump
    pscript -q --per-event-dump -o out samples
    pcollapse dump | cmp - folded
    ln -s colours palette.map
    pflame --cp folded >graph.svg
    assert_contains "$(<colours)" 'main->rgb('
    [[ -L out.cycles.dump && -L palette.map ]]

    needs_sampling
    echo earlier >log
    pstat -e page-faults -o stdout -- true >>log
    assert_matches "$(<log)" '^earlier.*page-faults'
}

@test "a database refuses a descriptor and a FIFO at once" {
    local name
    mkfifo fifo
    echo earlier >log
    for name in fd/5 fifo; do
        run -1 timeout 20 $SQLITE -o "$name" 5>>log
        assert_contains "$output" "$name: a database needs a regular file; give -o the name of one"
    done
    assert_equal "$(<log)" earlier
}

@test "prec keeps a link, and its target as .old" {
    needs_sampling
    mkdir files
    ln -s files/data link
    prec -q -o link -- true
    echo earlier >files/data
    prec -q -o link -- "$SAMPLES/split" 1
    assert_recording files/data
    assert_equal "$(<files/data.old)" earlier
    assert_equal "$(echo link*) $(readlink link) $(stat -c %a files/data)" 'link files/data 600'
}

@test "prec does not replace a .old that is no regular file" {
    needs_sampling
    echo earlier >data
    mkfifo data.old
    run -1 prec -o data -- touch ran
    assert_contains "$output" 'cannot keep it as data.old, which is not a regular file; remove one'
    [[ -p data.old && ! -e ran && $(<data) == earlier ]]
    rm data
    prec -q -o data -- true
    [[ -p data.old ]]
}

@test "prec records to stdout if it is an empty file, and keeps the program's output out of it" {
    needs_sampling
    # shellcheck disable=SC2016 # for the inner shell
    { prec -q -o stdout -- sh -c '"$0" 1; echo from the program' "$SAMPLES/split" && echo later; } \
        >data 2>messages
    assert_recording data
    assert_contains "$(<messages)" 'from the program'
    assert_equal "$(stat -c %a data) $(echo stdout*)" '600 stdout'
    [[ -L stdout ]]
}

@test "prec refuses what cannot hold a recording before the program starts" {
    needs_sampling
    local case
    mkfifo fifo
    echo earlier >log
    for case in '-o fifo' '-o stdout | cat' '-o stdout >>log' '-o stdout 1<>log' '-o fd/5 5>>empty' \
        '-o fd/5 5>empty 2>&5 || { cat empty; false; }'; do
        run -1 bash -o pipefail -c "record() { timeout 20 prec \"\$@\" -- touch ran; }; record $case"
        assert_matches "$output" 'a recording needs a (regular file|file to itself)'
        [[ ! -e ran ]]
    done
    assert_equal "$(<log) $(stat -c %a log) $(echo ./*.old)" 'earlier 644 ./*.old'
    [[ -p fifo && -L stdout ]]
}

@test "prec refuses a terminal before the program starts" {
    needs_sampling
    needs_command script
    run -1 script -qec 'prec -o stdout -- touch ran' typescript
    assert_contains "$output" 'a recording needs a regular file'
    [[ ! -e ran ]]
}
