#!/usr/bin/env bats
# Where PHP's frames stand in a stack, and what they are called.

load common
load recording
load stacks
load interpreters
load php

@test "functions have their true shares, with the loop left out and the start-up code kept" {
    record -- "$PHP" -n "$SCRIPTS/bakery.php" 20
    assert_mostly_read
    assert_only_under "$(frames stir)" ";$START$NATIVES;php_execute_script[^;]*;[{]main[}] [(]bakery.php[)];"
    assert_only_under "$(frames knead)" ';Shop\\Oven::knead [(]src/Oven.php[)]'
    assert_equal "$(weight woven ';execute_ex|;ZEND_|;zif_')" 0
    assert_contains "$(<samples)" '([php])'
    assert_bakery
}

@test "--no-runtimes gives the native stacks" {
    record --no-runtimes -- "$PHP" -n "$SCRIPTS/bakery.php" 5
    assert_share folded '[.]php' 0 0
    assert_share folded ';execute_ex' 80 100
}

@test "closures, anonymous classes, included files, eval and magic methods are told apart" {
    play names
    local name cast=';Play\\Cast::names [(]scenes.php[)];'
    for name in "Play..?Cast::$CLOSURE [(]scenes.php:$(line_of 'first closure' scenes.php)" \
        "Play..?Cast::$CLOSURE [(]scenes.php:$(line_of 'second closure' scenes.php)" \
        "class@anonymous::run [(]scenes.php:$(line_of 'anonymous class' scenes.php)" \
        "[{]eval[}] [(]scenes.php:$(line_of 'eval(' scenes.php)" \
        '[{]main[}] [(]src/included.php' 'Play.Cast::__call [(]scenes.php' 'Play.Cast::__get [(]scenes.php'; do
        assert_only_under ";${name}[)]" "$cast$name" 30
    done
    assert_equal "$(weight folded '[(:]/')" 0
}

@test "a file is named from its library, or from where it parts with the main script" {
    mkdir -p site/public site/vendor/mill site/src
    cp "$SCRIPTS/src/kitchen.php" site/vendor/mill
    cp "$SCRIPTS/src/included.php" site/src
    echo '<?php require "site/vendor/mill/kitchen.php"; require "site/src/included.php";' \
        >site/public/index.php
    record -- "$PHP" -n site/public/index.php
    assert_only_under "$(frames stir)" \
        ';[{]main[}] [(]index.php[)];[{]main[}] [(]src/included.php[)];stir [(]mill/kitchen.php[)]'
}

@test "--srcline gives each caller's line, and the leaf's although its frame has an older one" {
    record --srcline -- "$PHP" -n "$SCRIPTS/bakery.php" 6
    assert_only_under "$(frames knead)" \
        "::bake [^;]*:$SCRIPTS/src/Oven.php:$(line_of 'calls knead' src/Oven.php);"
    grep -E "$(frames stir)" folded >stirring
    assert_share stirring ";stir [^;]*kitchen.php:$(line_of 'the hot line' src/kitchen.php)(;|\$)" 60 100
}

@test "internal functions that take turns every few microseconds have their true callers" {
    play turns
    assert_only_under ';PHP_MD5Update' "$(frames turns red);md5;" 50
    assert_only_under ';PHP_SHA1Update' "$(frames turns blue);sha1;" 50
}

@test "code that is freed leaves no name to what takes its place" {
    play reuse
    assert_only_under ';PHP_MD5Update' 'red.php[)];md5;' 50
    assert_only_under ';PHP_SHA1Update' 'tan.php[)];sha1;' 50
}

@test "a callback is above the function that calls it, whether it is in PHP or in C" {
    play callbacks
    assert_only_under "$(frames compare)" "$(frames callbacks);usort$NATIVES$(frames compare)"
    assert_only_under ';strnatcmp_ex' "$(frames callbacks);usort$NATIVES;strnatcmp;"
    assert_equal "$(weight woven ';strnatcmp;.*sort')" 0
}

@test "what a callback frees as it returns is above the function that called it" {
    play leaving
    assert_only_under "$(frames leaving);usort" ";php_execute_script[^;]*$MAIN$(frames leaving)" 200
    assert_only_under "$(frames __destruct)" ";usort$NATIVES;zend_objects_destroy_object$NATIVES$(frames __destruct)"
    assert_mostly_read
}

@test "generators are above those that yield from them, and below an iterator that they do" {
    play generators --srcline
    assert_only_under "$(frames inner work)" "$(frames generators outer middle inner work)"
    assert_only_under "$(frames inner work)" "middle [^;]*:$(line_of delegates scenes.php);"
    assert_only_under "$(frames current)" "$(frames generators conveyor)$NATIVES$(frames current)"
}

@test "a fiber has a whole stack of its own" {
    play fibers
    assert_only_under "$(frames apprentice)" "^[^;]*$NATIVES$(frames apprentice)" 50
    assert_only_under "$(frames fibers work)" ";$START" 50
    assert_mostly_whole
}

@test "recursion is whole a thousand deep, and through C" {
    play recursion
    assert_only_under "$(frames descend work)" "$(frames recursion)(;Play.descend [^;]*){1000};Play.work"
    assert_only_under "$(frames descend_through_c stir)" \
        "$MAIN$(frames recursion)(;Play.descend_through_c [^;]*;array_map){299};[^;]*;stir" 100
}

@test "with a smaller copy, a truncated stack still has all its PHP frames" {
    play recursion --call-graph dwarf,2048
    assert_share folded "^[^;]*;\[truncated\]$MAIN$(frames recursion descend_through_c)" 50 100
}

@test "handlers of warnings and of shutdown are above what calls them" {
    play warnings
    assert_only_under "$(frames handle)" "$(frames warnings)$NATIVES;zend_error[^;]*$NATIVES$(frames handle)" 50
    assert_only_under "$(frames farewell)" ";php_request_shutdown$NATIVES$(frames farewell)" 50
}

@test "a regular expression's JIT code is in a whole stack, and is not waited for" {
    [[ $(php_says PCRE_JIT_SUPPORT) ]] || skip "this PCRE has no JIT"
    play patterns
    assert_only_under ';\[JIT code\]' "$(frames patterns);preg_match;" 200
    assert_mostly_whole
    refute_contains "$(<messages)" JIT
}

@test "an internal function that is called with no frame has one, for as long as it runs" {
    play frameless
    assert_only_under ';php_pcre_match_impl' "$(frames frameless);preg_match;" 50
    assert_share woven "$(frames frameless)\$" 10 100
    assert_share woven ';preg_match$' 0 2
}

@test "code from either of opcache's JITs has its frames, in whole stacks" {
    local mode
    for mode in tracing function; do
        use_opcache jit="$mode" jit_buffer_size=16M
        [[ $("$PHP" -n "${SETTINGS[@]}" -r 'echo opcache_get_status()["jit"]["on"] ?? "";') ]] ||
            skip "this PHP has no JIT"
        record -- "$PHP" -n "${SETTINGS[@]}" "$SCRIPTS/bakery.php" 15
        assert_mostly_whole
        assert_share folded ";php_execute_script[^;]*$MAIN" 80 100
        refute_contains "$(<messages)" JIT
        assert_bakery
        play callbacks
        assert_only_under "$(frames compare)" "$(frames callbacks);usort$NATIVES$(frames compare)"
    done
}
