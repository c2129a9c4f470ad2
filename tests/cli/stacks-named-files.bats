#!/usr/bin/env bats
# Files that a profiled process names: none can hang prec, or lead it out of the process's root.

load common
load recording
load stacks

NAMED="$START;main;[^;]*exit;[^;]+;closing_time(;fold[^;]*){3}"
INLINED="$NAMED;rest;shape;oven"

# A static program with split DWARF, as image/app and image/paths.dwo. It was compiled in "/".
make_split_image() {
    mkdir image
    build paths.o "$STACKS/paths.c" -c -gsplit-dwarf -fdebug-prefix-map="$PWD=/nowhere"
    build image/app paths.o -static
    mv paths.dwo image
}

@test "a FIFO in place of a .dwo, a debug file or dwz's file is passed over" {
    needs_command dwz
    build paths.o "$STACKS/paths.c" -c -gsplit-dwarf
    build paths paths.o
    rm paths.dwo && mkfifo paths.dwo
    record_user -- ./paths
    assert_path oven "$NAMED;oven"

    build paths "$STACKS/paths.c"
    cp paths twin
    dwz -m shared -M shared paths twin
    rm shared && mkfifo shared
    record_user -- ./paths
    assert_path oven "$NAMED;oven"

    build paths "$STACKS/paths.c" -rdynamic
    move_debug_info paths paths.debug
    objcopy --add-gnu-debuglink=paths.debug paths
    rm paths.debug && mkfifo paths.debug
    record_user -- ./paths
    assert_contains "$(<messages)" 'it is stripped'
}

@test "another build's .dwo beside the program does not hide the one where it was compiled" {
    mkdir objects bin
    (cd objects && build paths.o "$STACKS/paths.c" -c -gsplit-dwarf)
    (cd bin && build paths.o "$ROOT/samples/split.c" -c -gsplit-dwarf)
    build bin/paths objects/paths.o
    record_user -- bin/paths
    assert_path oven "$INLINED"
}

@test "a container's .dwo is found inside it, whether prec starts it or attaches" {
    needs_root
    make_split_image
    record_user -- chroot image /app
    assert_path oven "$INLINED"

    sed 's/spin(40)/spin(60000)/' "$STACKS/paths.c" >long.c
    build paths.o long.c -c -gsplit-dwarf -fdebug-prefix-map="$PWD=/nowhere"
    build image/app paths.o -static
    mv paths.dwo image
    start chroot image /app
    wait_until grep -qx app "/proc/$!/comm"
    record_user -p $! --duration 0.3
    assert_path oven "$INLINED"
}

@test "no link leads from a container to a .dwo outside it" {
    needs_root
    make_split_image
    mv image/paths.dwo outside.dwo
    local target
    for target in "$PWD/outside.dwo" ../outside.dwo "/proc/$$/cwd/outside.dwo"; do
        ln -sfn "$target" image/paths.dwo
        record_user -- chroot image /app
        assert_path oven "$NAMED;oven"
    done
    # The same link means a file in the container.
    mkdir -p "image$PWD"
    cp outside.dwo "image$PWD"
    ln -sfn "$PWD/outside.dwo" image/paths.dwo
    record_user -- chroot image /app
    assert_path oven "$INLINED"
}

@test "nor to a debug file, and the host's file at the same path is not taken for it" {
    needs_root
    mkdir -p "image$PWD"
    build app "$STACKS/paths.c" -static
    move_debug_info app app.debug
    objcopy --add-gnu-debuglink=app.debug app "image$PWD/app"
    record_user -- chroot image "$PWD/app"
    assert_share folded oven 0 0
    ln -s "../../../../../../../../../../../../..$PWD/../${PWD##*/}/kept" "image$PWD/app.debug"
    mv app.debug kept
    record_user -- chroot image "$PWD/app"
    assert_share folded oven 0 0
    cp kept "image$PWD"
    record_user -- chroot image "$PWD/app"
    assert_path oven "$INLINED"
}

@test "a container's /tmp that is a link stays inside it" {
    needs_namespaces
    needs_x86_64
    mkdir -p "image$PWD/real" real
    ln -s "$PWD/real" image/tmp
    build image/jit "$STACKS/jit.c" -static
    echo '0 7fffffffffffffff from_the_host' >real/perf-1.map
    record_user -- unshare --mount --pid --fork chroot image /jit map
    assert_path runtime_call "$START;main;enter;first;runtime_call"
}

# swap_dump COMMAND: it puts something else at $DUMP after the JIT has mapped it, and before prec looks.
swap_dump() {
    needs_x86_64
    build jit "$STACKS/jit.c"
    rm -f jit-*.dump
    # shellcheck disable=SC2016 # for the inner shell
    record_user -- sh -c 'kill -STOP $PPID; ./jit dump; DUMP=$(echo jit-*.dump); eval "$0"; kill -CONT $PPID' "$1"
    assert_equal "$(weight folded ';(first|second);')" 0
}

# shellcheck disable=SC2016
@test "a jitdump gets the checks of a perf map" {
    swap_dump 'rm $DUMP; mkfifo $DUMP'
    assert_contains "$(<messages)" 'map was not read, as it is not a regular file'
    swap_dump 'mv $DUMP real; ln -s real $DUMP'
    assert_contains "$(<messages)" 'map was not read, as it is not a regular file'
    swap_dump 'cp $DUMP copy; mv copy $DUMP'
    needs_root
    swap_dump 'chown 65534 $DUMP'
    assert_contains "$(<messages)" 'map was not read, as it belongs to another user'
}
