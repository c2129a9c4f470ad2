#!/usr/bin/env bats
# Python's frames with each kind of target, event and output, and what is said where they lack.

load common
load recording
load stacks
load unprivileged
load interpreters
load python

# start_python ARGUMENT...: and waits until it says that it is ready. $PROGRAM is its id.
start_python() {
    start "$@" >ready
    PROGRAM=$!
    wait_until grep -q ready ready
}

@test "-p attaches to a running program" {
    start_python "$PYTHON" "$SCRIPTS/bakery.py" 1000
    record -p "$PROGRAM" --duration 1.5
    assert_mostly_read
    assert_bakery
}

@test "--tree follows workers that were there, and those that come" {
    # shellcheck disable=SC2016 # for the inner shell
    start_python sh -c '"$0" "$1/bakery.py" 1000 & while :; do "$0" "$1/scenes.py" workers; done' \
        "$PYTHON" "$SCRIPTS"
    start_recording --tree -p "$PROGRAM"
    wait_until has_frames work 50
    stop_recording
    assert_share folded "$(frames bake knead stir)" 5 100
}

has_frames() {
    (($(grep -cE "[ .]$1 [(]" samples) >= $2))
}

# bats test_tags=alone
@test "-a reads every interpreter" {
    needs_system_sampling
    record -a -- "$PYTHON" "$SCRIPTS/bakery.py" 4
    assert_between "$(weight folded "$(frames bake knead stir)")" 50 1000
}

@test "-o keeps names and lines, with the scripts gone, and perf still reads the file" {
    cp "$SCRIPTS"/{bakery,kitchen}.py .
    prec -q -z -o recording -- "$PYTHON" bakery.py 20
    rm bakery.py kitchen.py
    pscript -q --srcline recording | pcollapse -q >folded
    assert_share folded ";stir [^;]*:$PWD/kitchen.py:[0-9]+" 75 100
    pscript recording >samples 2>messages
    fold_samples
    assert_bakery
    needs_perf
    assert_equal "$(perf script -i recording -F tid | wc -l)" "$(total samples)"
}

@test "each file of a series has its own names" {
    prec -q -o recording --switch-output=24K -- "$PYTHON" "$SCRIPTS/bakery.py" 20
    local files=(recording.2*) file
    ((${#files[@]} >= 4))
    for file in "${files[@]:1:${#files[@]}-2}"; do
        pscript -q "$file" | pcollapse -q >folded
        assert_share folded "$(frames stir)" 1 100
        assert_share folded '\[\[python\]\]|\[unknown\]' 0 0
    done
}

@test "--wall and --off-cpu give a wait to the function that waits" {
    local mode
    for mode in --wall --off-cpu; do
        play waits "$mode"
        pcollapse -q samples >folded
        assert_between "$(weight folded "$(frames run nap)")" 290e6 1e10
        assert_between "$(weight folded "$(frames waits join)")" 50e6 1e10
    done
}

@test "and so they do without privilege" {
    publish
    needs_user_space_only
    record_unprivileged --off-cpu -- /usr/bin/python3 -c $'import time\ndef nap(): time.sleep(0.3)\nnap()'
    pcollapse -q samples >folded
    assert_between "$(weight folded ';nap \(')" 290e6 1e10
}

# bats test_tags=alone
@test "long waits have their frames though hundreds of threads block at once" {
    play crowd --off-cpu -m 32M
    pcollapse -q samples | grep -E 'nanosleep|select' >folded
    assert_share folded "$(frames run rest)" 97 100
}

# bats test_tags=alone
@test "and so do they with -a, where no reader is woken for them" {
    needs_system_sampling
    play crowd --off-cpu -a -m 32M
    pcollapse -q samples >folded
    assert_between "$(weight folded "$(frames run rest)")" 300e9 1e13
}

@test "a thread that was asleep before the attach has its frames" {
    start_python "$PYTHON" "$SCRIPTS/asleep.py"
    wait_until is_asleep "$PROGRAM"
    record --wall -p "$PROGRAM" --duration 0.2
    assert_share folded "$(frames '<module>' __init__)(;[^;(]*)*$(frames rests '<lambda>' träumen)" 100 100
}

@test "in a container, where threads have other numbers" {
    needs_namespaces
    record -- unshare --pid --fork --mount-proc "$PYTHON" "$SCRIPTS/scenes.py" threads
    assert_only_under "$(frames first)" "$(frames run first stir)"
    assert_only_under "$(frames threads stir)" "^[^;]*;$START"
}

@test "with a smaller copy, a truncated stack still has all its Python frames" {
    play recursion --call-graph dwarf,2048
    assert_only_under "$(frames stir)" "$(frames '<module>' recursion)"
    assert_share folded "^[^;]*;\[truncated\]$(frames '<module>' recursion descend_through_c)" 30 100
}

@test "where frames cannot be read for the kind of stack or event, prec says what would do" {
    play methods --call-graph fp
    assert_contains "$(<messages)" 'lack their interpreted frames'
    assert_contains "$(<messages)" 'only with the default --call-graph'
    play collect -e page-faults -c 5
    assert_contains "$(<messages)" 'or with -F'
    play collect -e page-faults -F 2000
    assert_share folded "$(frames collect)" 10 100
}

publish_python() {
    publish "$SCRIPTS"/*.py
    needs_user_space_only
    unprivileged "$PYTHON" -c '' || skip "another user may not run this Python"
}

# bats test_tags=alone
@test "without privilege, on overloaded CPUs, a late read is never joined to a native leaf" {
    publish_python
    build_native
    cp native.so "$PUBLIC"
    for _ in $(seq "$((2 * $(nproc)))"); do
        start sh -c 'while :; do :; done'
    done
    record_unprivileged -- env -C "$PUBLIC" "$PYTHON" scenes.py turns
    assert_equal "$(weight folded 'red [(].*;in_blue|blue [(].*;in_red')" 0
    assert_equal "$(weight folded '\[read late\](;.*)?;[^;(]*(;|$)')" 0
    local late
    read -r _ late _ <<<"$(readings)"
    assert_equal "$(weight folded '^[^;]*;\[read late\];')" "$late"
    assert_share folded "$(frames turns)" 50 100
}

@test "a process whose memory may not be read gets native stacks, and the remedy" {
    needs_root
    publish_python
    record_unprivileged -- "$PYTHON" "$PUBLIC/scenes.py" private
    assert_share folded "$(frames stir)" 0 0
    assert_share folded ';_PyEval_EvalFrameDefault' 50 100
    assert_contains "$(<messages)" "may not read that process's memory; run with sudo"
    play private
    assert_share folded "$(frames private stir)" 50 100
}

@test "a process that writes a perf map keeps its names" {
    is_python_from 3.12 || skip "-X perf came with 3.12"
    [[ $(python_says 'sysconfig.get_config_var("PY_HAVE_PERF_TRAMPOLINE")') == 1 ]] ||
        skip "this build has no trampolines"
    record -- "$PYTHON" -X perf "$SCRIPTS/bakery.py" 6
    sed -n 's|.*(\(/tmp/perf-[0-9]*\.map\))$|\1|p' samples | sort -u | xargs -r rm -f
    assert_share folded ';py::stir:' 70 100
    assert_share folded "$(frames stir)" 0 0
}
