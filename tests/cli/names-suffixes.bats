#!/usr/bin/env bats
# Two builds of a program fold to the same names, whatever the compiler added to its symbols.

load common
load recording
load stacks

# Two files, each with a static function called knead that the other file's code ends up calling.
write_sources() {
    local part
    for part in left right; do
        cat >$part.c <<C
#include "spin.h"
static KEEP void knead(int ms) { spin(ms); sink += sizeof "$part"; }
void $part(int ms) { knead(ms); sink++; }
C
    done
    echo 'void left(int), right(int); int main(int n, char **v) { left(30 * n); right(31 * n); }' >main.c
}

# assert_plain_names SUFFIX_REGEX FLAG...: such a build has that suffix in its samples, and not once folded.
assert_plain_names() {
    build app main.c left.c right.c "${@:2}"
    record_user -- ./app
    grep -qE " knead$1\+0x" samples || fail "no knead$1 in:" "$(nm app | grep knead)"
    assert_share folded ';knead;' 80 100
    assert_share folded ';knead[^;]' 0 0
}

@test "what clang's LTO adds to a C name is not folded" {
    needs_command clang ld.lld
    write_sources
    COMPILER=clang assert_plain_names '\.llvm\.[0-9]+' -flto=thin -fuse-ld=lld
    COMPILER=clang assert_plain_names '\.[0-9]+' -flto -fuse-ld=lld
}

@test "nor what gcc's adds" {
    write_sources
    COMPILER=gcc assert_plain_names '\.lto_priv\.[0-9]+' -flto
}

@test "nor with argument lists, and a JIT's numbers stay" {
    printf '%s\n' 'app 7 1.000000: 1 cpu-clock:' \
        $'\t10 fusion.17+0x1 (/tmp/perf-7.map)' \
        $'\t20 Oven::heat(int) [clone .__uniq.31] [clone .llvm.1009] [clone .cold]+0x1 (/app)' \
        $'\t30 bake.isra.0.llvm.1009+0x1 (/app)' '' >samples
    assert_equal "$(pcollapse --bare --count --signatures samples)" \
        'app;bake.isra.0;Oven::heat(int) [clone .cold];fusion.17 1'
}
