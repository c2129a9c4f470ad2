#!/usr/bin/env bats
# Split DWARF: packages of .dwo files, and what is said when neither is there.

load common
load recording
load stacks

NAMED="$START;main;[^;]*exit;[^;]+;closing_time(;fold[^;]*){3}"
INLINED="$NAMED;rest;shape;oven"

# build_split FLAG...: `app`, of two units. The one that is sampled is not the first.
build_split() {
    echo 'int unused(int n) { return n * 3; }' >first.c
    build first.o first.c -c -gsplit-dwarf "$@"
    build paths.o "$STACKS/paths.c" -c -gsplit-dwarf "$@"
    build app first.o paths.o "$@"
}

# pack PACKER: replaces the .dwo files with app.dwp.
pack() {
    "$1" -o app.dwp ./*.dwo
    rm ./*.dwo
}

assert_inlined() {
    record_user -- "$@"
    assert_path oven "$INLINED"
    assert_equal "$(count_lines '\.dw[op]' messages)" 0
}

# assert_reported TEXT COMMAND...: the inlined calls are absent, and one notice has that text.
assert_reported() {
    record_user -- "${@:2}"
    assert_path oven "$NAMED;oven"
    assert_equal "$(count_lines '\.dwo' messages)" 1
    assert_contains "$(<messages)" "$1"
}

@test "a package from binutils' dwp gives inlined calls, compressed or not" {
    needs_command dwp
    build_split -gdwarf-4
    pack dwp
    assert_inlined ./app
    objcopy --compress-debug-sections app.dwp
    assert_inlined ./app
}

@test "so does one from llvm-dwp, of DWARF 4 or 5" {
    needs_command clang llvm-dwp
    local version
    for version in 4 5; do
        COMPILER=clang build_split -gdwarf-$version
        pack llvm-dwp
        assert_inlined ./app
    done
}

@test "a package gives the same source lines as the .dwo files" {
    needs_command clang llvm-dwp
    COMPILER=clang build_split
    prec -q -e cpu-clock:u -o recording -- ./app >/dev/null
    pscript -F +srcline recording >expected
    grep -q 'paths\.c:[0-9]* (inlined)' expected
    pack llvm-dwp
    pscript -F +srcline recording | diff expected -
}

@test "clang's split DWARF that stays in the object files" {
    needs_command clang
    COMPILER=clang build_split -gsplit-dwarf=single
    [[ ! -e paths.dwo ]]
    assert_inlined ./app
}

@test "Rust's split-debuginfo, packed and unpacked" {
    needs_command rustc
    local how
    for how in packed unpacked; do
        mkdir $how
        rustc -O -g -C split-debuginfo=$how "$RUNTIMES/bakery.rs" -o $how/bakery
        record_user -- $how/bakery 100
        assert_share folded ';bakery::stock;.*;bakery::stock::[{]+closure' 5 100
    done
}

@test "the package of a stripped program is found beside its debug file" {
    needs_command dwp
    build_split -gdwarf-4
    pack dwp
    move_debug_info app .debug/app.debug
    objcopy --add-gnu-debuglink=.debug/app.debug app
    mv app.dwp .debug
    assert_inlined ./app
}

@test "missing .dwo files are reported once, and either remedy works" {
    needs_command dwp
    build_split -gdwarf-4
    mkdir away
    mv ./*.dwo away
    assert_reported "paths.dwo is missing; put this build's .dwo files back, or its package at $PWD/app.dwp" ./app
    mv away/*.dwo .
    assert_inlined ./app
    pack dwp
    assert_inlined ./app
}

@test "putting them back also mends a recording that was made without them" {
    build_split
    mkdir away
    mv ./*.dwo away
    prec -q -e cpu-clock:u -F 4000 -o without -- ./app
    pscript without >samples 2>messages
    assert_contains "$(<messages)" "paths.dwo is missing"
    mv away/*.dwo .
    pscript without >samples 2>messages
    fold_samples
    assert_path oven "$INLINED"
}

@test "another build's .dwo or package is not used" {
    needs_command dwp
    build_split -gdwarf-4
    sed 's/shape/mould/' "$STACKS/paths.c" >other.c
    build paths.o other.c -c -gsplit-dwarf -gdwarf-4
    assert_reported 'paths.dwo is not of this build' ./app
    pack dwp
    assert_reported 'paths.dwo is missing, and the .dwp lacks it' ./app
}

@test "a package that is cut short, or a FIFO, is passed over" {
    needs_command dwp
    build_split -gdwarf-4
    pack dwp
    truncate -s 500 app.dwp
    assert_reported 'paths.dwo is missing' ./app
    rm app.dwp && mkfifo app.dwp
    assert_reported 'paths.dwo is missing' ./app
}

@test "a container's package is found inside it, and no link leads to one outside" {
    needs_root
    needs_command dwp
    build_split -gdwarf-4 -static
    pack dwp
    mkdir image
    mv app image
    local target
    for target in "$PWD/app.dwp" ../app.dwp; do
        ln -sfn "$target" image/app.dwp
        assert_reported 'paths.dwo is missing' chroot image /app
    done
    mv app.dwp image
    assert_inlined chroot image /app
}
