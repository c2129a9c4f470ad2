#!/usr/bin/env bats
# The project as a reviewer sees it: the manuals, and the layering.

load common

@test "every option of --help is in the command's manual" {
    local command option count=0
    for command in $(commands); do
        for option in $("$command" --help | sed -n 's/^  \(-., \|    \)--\([a-z-]*\).*/\2/p'); do
            grep -qE "Fl -$option( |$)" "$ROOT/man/$command.1" || fail "$command.1 lacks --$option"
            count=$((count + 1))
        done
    done
    ((count > 100))
}

@test "includes follow the table in lib/README.md" {
    local rows
    rows=$(awk -F ' *[|] *' 'NF == 5 && $2 ~ /^[a-z]+$/ && $2 != "folder" { gsub(/,|nothing/, "", $4); print $2, $4 }' \
        "$ROOT/lib/README.md")
    assert_equal "$(cut -d ' ' -f 1 <<<"$rows" | sort)" "$(cd "$ROOT/lib" && printf '%s\n' */ | tr -d / | sort)"

    declare -A reach
    local folder direct each
    while read -r folder direct; do
        reach[$folder]=" $folder "
        for each in $direct; do
            reach[$folder]+=${reach[$each]}
        done
        while read -r each; do
            assert_contains "${reach[$folder]}" " $each " || fail "lib/$folder includes $each"
        done < <(sed -n 's|^#include "\([a-z]*\)/.*|\1|p' "$ROOT/lib/$folder"/*.[ch] | sort -u)
    done <<<"$rows"
}

@test "pcollapse and pflame need only the C library" {
    needs_command readelf
    run -0 readelf -d "$BUILD/bin/pcollapse" "$BUILD/bin/pflame"
    assert_contains "$output" libc.so
    assert_equal "$(grep NEEDED <<<"$output" | count_lines -vE '\[(lib(c|m|[a-z]*san|gcc_s)\.so|ld-)')" 0
}

@test "that holds too where make setup installs their archives after make has started" {
    # shellcheck disable=SC2016 # for the script that is written
    printf '%s\n' '#!/bin/sh' 'case $1 in -print-file-name=*) [ -e "$0.ready" ] || exec echo "${1#*=}" ;; esac' \
        'exec cc "$@"' >compiler
    chmod +x compiler
    run -0 env -u MAKEFLAGS make -C "$ROOT" -n BUILD="$PWD/build" CC="$PWD/compiler" \
        --eval "archives: ; +touch $PWD/compiler.ready" archives "$PWD/build/bin/pflame"
    assert_matches "${lines[*]: -2}" "/libz[.]a .*-o $PWD/build/bin/pflame"
}
