#!/usr/bin/env bats
# The project as a packager sees it: building, installing and packing.

load common

project_make() {
    make -s -C "$ROOT" BUILD="$BUILD" --assume-old="$BUILD/libraries.ok" \
        "${COMMAND_FILES[@]}" "$@"
}

setup() {
    common_setup
    # The commands are built already, perhaps with flags that this make does not know.
    mapfile -t COMMAND_FILES < <(commands | sed "s|^|--assume-old=$BUILD/bin/|")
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
