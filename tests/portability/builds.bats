#!/usr/bin/env bats
# Other people's machines: one with nothing installed, musl's headers, and a packager's flags.
# Other Debian releases are in tests/systems.

load ../cli/common

setup_file() {
    env -u MAKEFLAGS make -s -j"$(nproc)" -C "$ROOT" static BUILD="$BUILD/tests" CFLAGS=-O0
}

# in_empty_root COMMAND...: beside only the static commands, and what any container has.
in_empty_root() {
    mkdir -p root/{proc,sys,tmp}
    cp -n "$BUILD"/tests/static/bin/* root
    # shellcheck disable=SC2016 # the inner shell expands it
    unshare -m sh -c 'mount --rbind /proc root/proc && mount --rbind /sys root/sys &&
        exec env -i "$(command -v chroot)" root "$@"' - "$@"
}

@test "the static commands record, name, fold and draw in an empty root" {
    needs_root
    needs_sampling
    unshare -m true || skip "cannot make a mount namespace"
    mkdir root
    cc -O2 -g -static "$ROOT/samples/split.c" -o root/split
    in_empty_root /prec -z -o /perf.data -- /split 2
    in_empty_root /pscript /perf.data >samples
    in_empty_root /pcollapse <samples >folded
    assert_contains "$(<folded)" ';main;bake;knead;spin '
    assert_equal "$(<folded)" "$(pscript root/perf.data | pcollapse)"
    assert_equal "$(in_empty_root /pflame <folded)" "$(pflame <folded)"
    assert_contains "$(in_empty_root /preport <samples)" knead
    in_empty_root /pexport --format sqlite -o /profile.db <samples
    assert_equal "$(sqlite3 root/profile.db "select name from symbols where name = 'knead'")" knead
    assert_contains "$(in_empty_root /pcollapse --from speedscope <"$FIXTURES/profiles/py-spy.json")" \
        "$(pcollapse --from speedscope <"$FIXTURES/profiles/py-spy.json")"
    assert_contains "$(in_empty_root /pstat -e task-clock -- /split 1 2>&1)" task-clock
}

@test "the static prec samples the heap of a program that is not static" {
    needs_sampling
    assert_contains "$("$BUILD/tests/static/bin/prec" -q --heap -c 1 -- sort </dev/null | pcollapse)" ';malloc '
}

@test "and says that it has no debuginfod" {
    needs_sampling
    cc -O2 -s "$ROOT/samples/split.c" -o split
    DEBUGINFOD_URLS="file://$PWD" "$BUILD/tests/static/bin/prec" -- ./split 1 >samples 2>messages
    assert_contains "$(<messages)" "DEBUGINFOD_URLS is set, but this build leaves debuginfod out"
}

@test "a build with no SQLite says so, leaves no file, and exports the other formats" {
    echo '#define HAS_SQLITE 0' >built_in.h
    cc -D_GNU_SOURCE -I. -I"$ROOT/lib" "$ROOT/lib/export/database.c" "$BUILD/cmd/pexport.o" \
        "$BUILD"/lib{cli,pflame}.a -pthread -lyajl -lz -lm -o pexport
    printf 'bakery 7 1.000000: 1000 cpu-clock:\n\t1000 knead (/bin/bakery)\n\n' >samples
    run -1 ./pexport --format sqlite -o profile.db samples
    assert_contains "$output" "this build leaves SQLite out; install libsqlite3-dev"
    [[ ! -e profile.db ]]
    assert_contains "$(./pexport --format trace samples)" knead
}

@test "every source compiles against musl's headers" {
    needs_command musl-gcc
    mkdir include
    ln -s /usr/include/{linux,asm-generic,"$(cc -dumpmachine)"/asm,elfutils,capstone,yajl,lzma} \
        /usr/include/{libelf,gelf,dwarf,zstd,zstd_errors,lzma,xxhash,sqlite3,zlib,zconf,intel-pt}.h \
        /usr/include/libdeflate.h /usr/include/libiberty/*.h include
    cd "$ROOT"
    printf '%s\n' lib/*/*.c cmd/*.c cmd/*/*.c | xargs -P"$(nproc)" -n 40 musl-gcc -fsyntax-only \
        -std=gnu11 -D_GNU_SOURCE -DGENERATED='""' -Wall -Werror -Ilib -Icmd -I"$BUILD/generated" \
        -isystem "$OLDPWD/include"
}

# bats test_tags=alone
@test "the tarball builds with a packager's flags, and without git, node or Python" {
    git -C "$ROOT" rev-parse HEAD >/dev/null 2>&1 || skip "this is not a git checkout"
    needs_command readelf
    make -s -C "$ROOT" BUILD="$BUILD" dist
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
