#!/usr/bin/env bats
# PHP's frames under FPM, embedded, and with each kind of target, event and output.

load common
load recording
load stacks
load unprivileged
load interpreters
load php

# start_php ARGUMENT...: and waits until it says that it is ready. $PROGRAM is its id.
start_php() {
    start "$PHP" -n "$@" >ready
    PROGRAM=$!
    wait_until grep -q ready ready
}

@test "-p attaches to a running program" {
    start_php "$SCRIPTS/bakery.php" 1000
    record -p "$PROGRAM" --duration 1.5
    assert_mostly_read
    assert_bakery
}

@test "-o keeps names and lines, and those of JIT code" {
    prec -q -o recording -- "$PHP" -n "$SCRIPTS/scenes.php" patterns
    pscript --srcline recording 2>messages | pcollapse -q >folded
    assert_share folded "patterns [^;]*:$SCRIPTS/scenes.php:[0-9]+;preg_match" 70 100
    refute_contains "$(<messages)" JIT
}

@test "--wall and --off-cpu give a wait to the function that waits" {
    local mode
    for mode in --wall --off-cpu; do
        play waits "$mode"
        pcollapse -q samples >folded
        assert_between "$(weight folded "$(frames waits nap);usleep;")" 290e6 1e10
    done
}

@test "a program that was asleep before the attach has its frames" {
    start_php "$SCRIPTS/scenes.php" asleep
    wait_until is_asleep "$PROGRAM"
    record --wall -p "$PROGRAM" --duration 0.2
    assert_share folded "$MAIN$(frames asleep);sleep;" 100 100
}

@test "in a container" {
    needs_namespaces
    record -- unshare --pid --fork --mount-proc "$PHP" -n "$SCRIPTS/bakery.php" 4
    assert_share folded "$(frames bake knead stir)" 30 80
}

# start_server: with one worker, which drops privilege if it can, and ends after 25 requests.
start_server() {
    local fpm
    fpm=$(dirname "$PHP")/../sbin/php-fpm
    [[ -x $fpm ]] || fpm+=$(php_version)
    [[ -x $fpm ]] || skip "this PHP has no FPM"
    publish
    cp -r "$SCRIPTS"/{site,src} "$PUBLIC"
    chmod -R a+rX "$PUBLIC"
    printf '%s\n' '[global]' "error_log = $PWD/log" '[site]' "listen = $PUBLIC/socket" \
        'user = 65534' 'group = 65534' 'pm = static' 'pm.max_children = 1' 'pm.max_requests = 25' >fpm.conf
    start "$fpm" -n "${SETTINGS[@]}" --nodaemonize --fpm-config fpm.conf
    PROGRAM=$!
    wait_until grep -qs 'ready to handle' log
}

# ask ROUNDS: for each page in turn.
ask() {
    "$PHP" -n "$SCRIPTS/site/client.php" "$PUBLIC/socket" "$1" "$PUBLIC" /site/{red,tan}.php
}

has_frames() {
    ask 5
    (($(count_lines 'Tan::tan' samples) >= 300))
}

assert_pages_are_told_apart() {
    start_recording --tree -p "$PROGRAM"
    wait_until has_frames
    stop_recording
    assert_only_under ';PHP_MD5Update' ';[{]main[}] [(]site/red.php[)];Red::red [(]site/red.php[)];md5;' 100
    assert_only_under ';PHP_SHA1Update' ';[{]main[}] [(]site/tan.php[)];Tan::tan [(]site/tan.php[)];sha1;' 100
    assert_mostly_read
    assert_mostly_whole
}

@test "under FPM, each request has its own names although it is compiled where the last one was" {
    start_server
    assert_pages_are_told_apart
}

@test "under FPM with opcache and its JIT" {
    use_opcache jit=tracing jit_buffer_size=16M
    start_server
    assert_pages_are_told_apart
}

@test "embedded in a program that has a copy of its globals, and a thread that runs no PHP" {
    local library flags
    library=$(php_config --prefix)/lib/libphp$(php_version).so
    [[ -e $library ]] || skip "this PHP has no library"
    read -ra flags <<<"$(php_config --includes)"
    cc -w -O2 -fomit-frame-pointer -pthread "${flags[@]}" \
        "$SCRIPTS/embedding.c" "$library" -o embedding
    # A truncated stack does not show that it has no interpreter.
    record --call-graph dwarf,2048 -- ./embedding "$SCRIPTS/bakery.php" 10
    assert_between "$(weight folded "$MAIN$(frames bake knead stir)")" 100 1000
    assert_between "$(weight folded ';\[truncated\];stay_native')" 100 2000
    assert_equal "$(weight folded '[.]php.*;stay_native')" 0
}
