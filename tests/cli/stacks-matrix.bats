#!/usr/bin/env bats
# One program, built in many ways: every sample must have exactly the same call path.

load common
load recording
load stacks

PATH_TO_OVEN="$START;main;[^;]*exit;[^;]+;closing_time;fold;fold;fold;rest;shape;oven"

check_paths() {
    echo "built with $COMPILER $*"
    record_user -- ./paths
    # gcc names its copies of a function after it.
    sed -i -E 's/\.(constprop|isra|part)\.[0-9]+//g' folded
    assert_path oven "$PATH_TO_OVEN"
    assert_share folded ';oven;spin' 80 100
}

# check_compiler COMPILER LEVEL
check_compiler() {
    COMPILER=$1
    needs_command "$COMPILER" ld.lld
    for dwarf in -gdwarf-4 -gdwarf-5; do
        build paths.o "$STACKS/paths.c" -c -fPIE "$2" $dwarf
        for linker in -fuse-ld=bfd -fuse-ld=lld; do
            for layout in -pie -no-pie -static; do
                build paths paths.o $linker $layout
                check_paths "$2" $dwarf $linker $layout
                move_debug_info paths paths.debug
                objcopy --add-gnu-debuglink=paths.debug paths
                check_paths "$2" $dwarf $linker $layout, stripped
            done
        done
    done
}

@test "gcc -O0: DWARF 4 and 5, bfd and lld, PIE, non-PIE and static, whole and stripped" {
    check_compiler gcc -O0
}

@test "gcc -O2: the same" {
    check_compiler gcc -O2
}

@test "clang -O0: the same" {
    check_compiler clang -O0
}

@test "clang -O2: the same" {
    check_compiler clang -O2
}

@test "link-time optimisation, collected sections, static PIE, and code that shares a segment" {
    needs_command clang ld.lld
    for COMPILER in gcc clang; do
        for flags in -flto "-ffunction-sections -Wl,--gc-sections" -static-pie \
            -Wl,-z,noseparate-code -Wl,--build-id=none -g1; do
            [[ $COMPILER == gcc ]] || flags+=" -fuse-ld=lld"
            # shellcheck disable=SC2086 # several flags
            build paths "$STACKS/paths.c" $flags
            check_paths "$flags"
        done
    done
}
