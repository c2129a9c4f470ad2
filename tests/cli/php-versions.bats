#!/usr/bin/env bats
# Which builds of PHP are read, and by what layout.

load common
load recording
load stacks
load interpreters
load php

@test "the layout is that of the version's own headers" {
    local flags
    read -ra flags <<<"$(php_config --includes)"
    assert_layout php "$PHP" -D_GNU_SOURCE "${flags[@]}"
    assert_contains "$(<found)" "version $(php_version)"
}

# copy_php [REGEX REPLACEMENT]: as ./php, stripped, and with that change to its bytes.
copy_php() {
    strip "$PHP" -o php
    # shellcheck disable=SC2016 # for PHP
    (($# == 0)) || "$PHP" -n -d memory_limit=-1 -r \
        'file_put_contents("php", preg_replace($argv[1], $argv[2], file_get_contents("php")));' "$@"
    LIBRARIES=LD_LIBRARY_PATH=$(php_config --prefix)/lib
}

@test "a stripped build has the same frames, even above the cold part of its loop" {
    copy_php
    record -- env "$LIBRARIES" ./php -n "$SCRIPTS/scenes.php" warnings
    assert_mostly_read
    assert_only_under "$(frames handle)" "$MAIN$(frames warnings)$NATIVES;zend_error[^;]*$NATIVES$(frames handle)" 50
}

# assert_notice TEXT: ./php gets that, and native stacks.
assert_notice() {
    record -- env "$LIBRARIES" ./php -n "$SCRIPTS/bakery.php" 4
    assert_contains "$(<messages)" "$1, so its stacks have only native frames"
    assert_share folded '[.]php' 0 0
    assert_share folded ';execute_ex' 70 100
}

@test "a version that is not known gets a notice" {
    copy_php '/API20\d\d(\d{4},NTS)/' "API2099\$1"
    assert_notice 'this PHP is none of the versions from 8.1 to 8.5'
}

@test "a build for threads gets a notice" {
    copy_php '/(API20\d{6}),NTS/' "\$1,TS "
    assert_notice "this PHP $(php_version) is built for threads (ZTS)"
}
