# For the php-*.bats files. Load it after interpreters.
# shellcheck disable=SC2034 # the variables are for the files that load this one

SCRIPTS=$FIXTURES/php
MAIN=';[{]main[}] [(][^;]*'
CLOSURE='[{]closure[}]'
# Any native frames, and internal functions.
NATIVES='(;[^;(]*)*'

setup() {
    common_setup
    needs_sampling
    needs_command "$PHP"
}

php_says() {
    "$PHP" -n -r "echo $1;"
}

php_version() {
    php_says 'PHP_MAJOR_VERSION . "." . PHP_MINOR_VERSION'
}

php_config() {
    "$(dirname "$PHP")/php-config" "$@"
}

# play SCENE [OPTION]...: records that function of scenes.php, with any $SETTINGS.
play() {
    record "${@:2}" -- "$PHP" -n "${SETTINGS[@]}" "$SCRIPTS/scenes.php" "$1"
}

# use_opcache [SETTING]...: sets $SETTINGS.
use_opcache() {
    SETTINGS=(-dopcache.{enable_cli=1,file_update_protection=0} "${@/#/-dopcache.}")
    [[ $(php_says 'extension_loaded("Zend OPcache")') ]] || SETTINGS+=(-dzend_extension=opcache)
}

# line_of TEXT FILE
line_of() {
    grep -nF "$1" "$SCRIPTS/$2" | cut -d : -f 1
}

assert_mostly_whole() {
    assert_share folded '^[^;]*;\[truncated\]' 0 3
}
