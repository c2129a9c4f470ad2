#!/usr/bin/env bats
# The project as a packager and a reviewer see it: installing, the manuals, and the layering.

load common

commands() {
    basename -s .c "$ROOT"/cmd/*.c
}

project_make() {
    env -u MAKEFLAGS -u MAKELEVEL make -s -C "$ROOT" BUILD="$BUILD" --assume-old="$BUILD/libraries.ok" \
        "${COMMAND_FILES[@]}" "$@"
}

setup() {
    common_setup
    # The commands are built already, perhaps with flags that this make does not know.
    mapfile -t COMMAND_FILES < <(commands | sed "s|^|--assume-old=$BUILD/bin/|")
}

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
    rows=$(awk -F ' *[|] *' '$2 ~ /^[a-z]+$/ && $2 != "folder" { gsub(/,|nothing/, "", $4); print $2, $4 }' \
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
    run readelf -d "$BUILD/bin/pcollapse" "$BUILD/bin/pflame"
    assert_contains "$output" libc.so
    assert_equal "$(grep NEEDED <<<"$output" | grep -vE '\[(lib(c|m|[a-z]*san|gcc_s)\.so|ld-)')" ''
}

@test "install honours DESTDIR and PREFIX, and uninstall leaves no file" {
    project_make install DESTDIR="$PWD/a root" PREFIX=/opt/p
    local prefix="a root/opt/p" command
    for command in $(commands); do
        assert_contains "$("$prefix/bin/$command" --version)" "$command (pflame)"
        [[ -s $prefix/share/man/man1/$command.1 && -s $prefix/share/bash-completion/completions/$command ]]
    done
    [[ -s $prefix/share/man/man5/pflame-folded.5 && -s $prefix/share/zsh/site-functions/_pflame ]]
    project_make uninstall DESTDIR="$PWD/a root" PREFIX=/opt/p
    assert_equal "$(find 'a root' -type f)" ''
}

@test "the Debian package names its libraries, and the pipeline runs from it" {
    needs_command dpkg-shlibdeps
    needs_sampling
    project_make deb
    assert_matches "$(dpkg-deb -f "$BUILD"/pflame_*.deb Depends)" 'libdw1.*libelf1.*libzstd1'
    dpkg-deb -x "$BUILD"/pflame_*.deb root
    root/usr/bin/prec -q -- "$SAMPLES/split" 2 | root/usr/bin/pcollapse | root/usr/bin/pflame >out.svg
    assert_contains "$(cat out.svg)" '<title>knead ('
}

@test "bash completes options and their values" {
    # shellcheck source=/dev/null
    source "$ROOT/cmd/install/completion.bash"
    COMP_WORDS=(pflame --flam) COMP_CWORD=1
    _pflame_complete pflame --flam pflame
    assert_equal "${COMPREPLY[*]}" --flamechart
    COMP_WORDS=(pcollapse --from j) COMP_CWORD=2
    _pflame_complete pcollapse j --from
    assert_equal "${COMPREPLY[*]}" jstack
}
