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

# bats test_tags=alone
@test "the tarball builds with a packager's flags, and without git, node or Python" {
    git -C "$ROOT" rev-parse HEAD >/dev/null 2>&1 || skip "this is not a git checkout"
    needs_command readelf
    [[ ! ${SANITIZER_REPORTS:-} ]] || skip "it builds and runs commands that have no sanitizer"
    project_make dist
    tar -xf "$BUILD"/pflame-*.tar.gz --strip-components 1
    mkdir absent
    for tool in git node npm python python3 perl; do
        printf '#!/bin/sh\ntouch %q\nexit 127\n' "$PWD/used-$tool" >"absent/$tool"
    done
    chmod +x absent/*

    env -i PATH="$PWD/absent:$PATH" CC='cc -frecord-gcc-switches' LDFLAGS=-Wl,-z,now \
        CFLAGS='-O0 -flto -fstack-protector-all' make -s -j"$(nproc)" install PREFIX="$PWD/usr"
    assert_equal "$(find . -name 'used-*')" ''
    assert_contains "$(readelf -d usr/bin/pflame)" BIND_NOW
    assert_contains "$(readelf -W --dyn-syms usr/bin/pflame)" __stack_chk_fail
    assert_contains "$(readelf -WS usr/bin/pflame)" .GCC.command.line
    rm -r build lib
    assert_contains "$(echo 'main;knead 1' | usr/bin/pflame)" addEventListener
}
