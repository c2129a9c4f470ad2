#!/usr/bin/env bats
# Names and inlined calls from every place that debug info is kept.

load common
load recording
load stacks

NAMED="$START;main;[^;]*exit;[^;]+;closing_time(;fold[^;]*){3}"
INLINED="$NAMED;rest;shape;oven"

setup() {
    common_setup
    needs_sampling
    export HOME=$PWD
    build paths "$STACKS/paths.c"
}

# replay ARGUMENT...: as record, for pscript and the file `recording`.
replay() {
    pscript "$@" recording >samples 2>messages || fail "$(<messages)"
    fold_samples
}

# Leaves paths, sharing its debug info with a twin through the file $1, which it knows as $2.
share_with_dwz() {
    needs_command dwz
    cp paths twin
    mkdir -p "$(dirname "$1")"
    dwz -m "$1" -M "$2" paths twin
    rm twin
}

serves() {
    grep -qs "$1" served
}

# Serves the folder `store`. debuginfod listens on every interface, so it gets a network that has
# only loopback, and the commands join it there.
start_debuginfod() {
    needs_command debuginfod ip
    needs_namespaces
    start unshare --net sh -c 'ip link set lo up && exec debuginfod -vvvv -F -d :memory: store' >served 2>&1
    SERVER=$!
    for file in store/*; do
        wait_until serves "recorded buildid=.*/$file"
    done
    export DEBUGINFOD_URLS=http://127.0.0.1:8002 DEBUGINFOD_CACHE_PATH=$PWD/cache no_proxy=127.0.0.1
    # shellcheck disable=SC2317 # record and replay call them
    prec() { nsenter --net --target "$SERVER" prec "$@"; }
    # shellcheck disable=SC2317
    pscript() { nsenter --net --target "$SERVER" pscript "$@"; }
}

@test "a debug file is found by its build id" {
    move_debug_info paths "root/$(debug_path paths)"
    prec -q -e cpu-clock:u -F 4000 -o recording -- ./paths
    replay --symfs root
    assert_path oven "$INLINED"
}

@test "a debuglink leads beside the program, into .debug, and under /usr/lib/debug" {
    move_debug_info paths kept
    objcopy --add-gnu-debuglink=kept paths
    prec -q -e cpu-clock:u -F 4000 -o recording -- ./paths
    mkdir -p .debug "root/usr/lib/debug/$PWD"
    local from=.
    for folder in .debug "root/usr/lib/debug/$PWD"; do
        mv "$from/kept" "$folder"
        from=$folder
        replay --symfs root
        assert_path oven "$INLINED"
    done
}

@test "with no build id, a debuglink is believed only if its checksum is right" {
    build paths "$STACKS/paths.c" -Wl,--build-id=none
    move_debug_info paths paths.debug
    objcopy --add-gnu-debuglink=paths.debug paths
    record_user -- ./paths
    assert_path oven "$INLINED"
    echo >>paths.debug
    record_user -- ./paths
    assert_share folded oven 0 0
}

@test "compressed sections are read, or the notice says that they were not" {
    for method in zlib zlib-gnu; do
        objcopy --compress-debug-sections=$method paths packed
        record_user -- ./packed
        assert_path oven "$INLINED"
    done
    objcopy --compress-debug-sections=zstd paths packed || skip "objcopy has no zstd"
    record_user -- ./packed
    ldd "$BUILD/bin/prec" | awk '/libelf/ { print $3 }' | xargs readelf -d >libelf
    if grep -q libzstd libelf; then
        assert_path oven "$INLINED"
    else
        assert_path oven "$NAMED;oven"
        assert_contains "$(<messages)" "cannot decompress"
    fi
}

@test "dwz's shared file is found by a relative path, and under --symfs" {
    cp paths whole
    share_with_dwz common/shared common/shared
    record_user -- ./paths
    assert_path oven "$INLINED"

    mv whole paths
    share_with_dwz root/usr/lib/debug/.dwz/bakery /usr/lib/debug/.dwz/bakery
    prec -q -e cpu-clock:u -F 4000 -o recording -- ./paths
    replay --symfs root
    assert_path oven "$INLINED"
}

@test "another build's shared file is not believed, and the notice names the one needed" {
    share_with_dwz shared shared
    mv paths kept
    build paths "$ROOT/samples/split.c"
    rm shared
    share_with_dwz shared shared
    record_user -- ./kept
    assert_path oven "$NAMED;oven"
    assert_contains "$(<messages)" "its debug info needs shared"
}

@test "MiniDebugInfo names a stripped program" {
    needs_command xz
    move_debug_info paths mini
    objcopy --strip-debug mini
    xz mini
    objcopy --add-section .gnu_debugdata=mini.xz paths
    record_user -- ./paths
    assert_path oven "$NAMED;oven"
}

@test "split DWARF gives inlined calls, and names stay without it" {
    needs_command clang
    for compiler in gcc clang; do
        export COMPILER=$compiler
        for dwarf in -gdwarf-4 -gdwarf-5; do
            build paths.o "$STACKS/paths.c" -c -gsplit-dwarf $dwarf
            build paths paths.o
            record_user -- ./paths
            assert_path oven "$INLINED"
        done
    done
    rm paths.dwo
    record_user -- ./paths
    assert_path oven "$NAMED;oven"
}

@test "debuginfod gives the debug files of objects that were hit, and is asked for no others" {
    echo 'int unused(void) { return 1; }' >unused.c
    # Without the start-up code of the C library, nothing in it runs.
    build libunused.so unused.c -shared -fPIC -s -nostdlib
    build paths "$STACKS/paths.c" -Wl,--no-as-needed "$PWD/libunused.so"
    share_with_dwz store/shared /nowhere/shared
    move_debug_info paths store/paths.debug
    start_debuginfod
    record_user -- ./paths
    assert_path oven "$INLINED"
    wait_until serves "GET /buildid/$(build_id paths)/debuginfo"
    refute_contains "$(<served)" "$(build_id libunused.so)"

    build unknown "$ROOT/samples/split.c" -s
    record_user -- ./unknown 1
    assert_contains "$(<messages)" "no server in DEBUGINFOD_URLS gave its debug file"
}

@test "debuginfod gives pscript a program that is not on this machine, to unwind and name" {
    needs_perf
    perf record -q -N -e cpu-clock:u -F 2000 --call-graph dwarf -o recording ./paths
    mkdir store
    mv paths store
    start_debuginfod
    replay
    assert_path oven "$INLINED"
}

@test "in a stripped library, a function's samples fall together and take no neighbour's name" {
    cat >library.c <<'C'
#include "spin.h"
__asm__(".text; .globl sizeless; .type sizeless, %function; sizeless: ret");
static KEEP void hidden(void) { spin(100); }
void run(void) { hidden(); sink++; }
C
    build library.so library.c -shared -fPIC -fno-toplevel-reorder
    address=$(nm library.so | sed -n 's/^0*\(.*\) t hidden$/\1/p')
    strip library.so
    record_user -- "$PROGRAMS/lives" load=./library.so
    assert_share folded ";load;run;\[library.so\+0x$address\]$" 90 100
    assert_matches "$(<messages)" "frames have no name in $PWD/library.so: it is stripped; install its debug package"

    build library.so library.c -shared -fPIC -fno-toplevel-reorder -s -fno-asynchronous-unwind-tables
    record_user -- "$PROGRAMS/lives" load=./library.so
    assert_share folded ';\[library.so\]$' 90 100
}
