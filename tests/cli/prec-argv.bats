#!/usr/bin/env bats
# prec --argv: processes go by their command lines and titles.

load common
load recording

SPIN='while :; do :; done'
# shellcheck disable=SC2016 # for the shell that is profiled
COUNT='i=0; while [ $((i += 1)) -lt 200000 ]; do :; done'
PADDING=................................

# The names of the threads in samples text, each once.
thread_names() {
    pscript -q -F comm "$1" | sed '/^#/d; s/^ *//; s/ $//' | sort -u
}

@test "a build shows which file each compiler and assembler took" {
    mkdir a b
    seq -f 'int f%g(int n) { return n * n; }' 400 | tee a/util.c >b/util.c
    printf 'all: a/util.o b/util.o\n' >Makefile
    record --argv -F 4000 -- make -s -j2 CC=gcc CFLAGS='-O1 -g -MMD'
    assert_contains "$(<samples)" $'\n# threads : argv\n'
    local root
    for root in {'cc1{a','cc1{b'}'/util.c}' {'as{a','as{b'}'/util.o}'; do
        assert_contains "$(<folded)" $'\n'"$root;"
    done
    assert_share folded '^cc1;' 0 1
}

@test "without it no argument is printed" {
    record -- env "$SAMPLES/split" 2
    assert_equal "$(count_lines '{2}\|^# threads' samples)" 0
}

@test "brief processes have their names, and never another's or an earlier image's" {
    cp "$(type -P env)" first
    cp "$(type -P echo)" second
    # shellcheck disable=SC2016 # for the inner shells
    prec -q --argv -F 10000 -- sh -c \
        'for i in $(seq 200); do sh -c "exec ./first ./second \$\$"; done' >samples 2>/dev/null
    awk '/^first\{/ { split($2, id, "/"); wrong += $1 != "first{second_" id[1] "}" }
         /^second\{/ { split($2, id, "/"); wrong += $1 != "second{" id[1] "}"; named++ }
         /^second / { unnamed++ }
         END { print wrong + 0, named + 0, unnamed + 0 }' samples >counts
    local wrong named unnamed
    read -r wrong named unnamed <counts
    assert_equal "$wrong" 0
    assert_between "$named" "$((unnamed + 50))" 1e9
}

# bats test_tags=alone
@test "processes that were there before are named with -p, --tree and -a" {
    needs_system_sampling
    printf '%s\n' "$SPIN" >spin.sh
    start sh -c 'sh spin.sh child & exec sh spin.sh parent'
    local parent=$!
    wait_until pgrep -g "$parent" -fx 'sh spin.sh parent'
    wait_until pgrep -g "$parent" -fx 'sh spin.sh child'
    record --argv -p "$parent" --duration 0.5
    assert_equal "$(thread_names samples)" 'sh{spin.sh_parent}'
    record --argv -p "$parent" --tree --duration 0.5
    assert_equal "$(thread_names samples | xargs)" 'sh{spin.sh_child} sh{spin.sh_parent}'
    record --argv -a --duration 0.5
    assert_contains "$(thread_names samples)" 'sh{spin.sh_child}'
}

@test "a recording keeps the names, for pscript and for perf" {
    needs_perf
    prec -q --argv -o recording -- sh -c "'$SAMPLES/split' 1; '$SAMPLES/split' 2"
    pscript recording >samples
    assert_contains "$(<samples)" $'\n# command : sh -c '
    assert_contains "$(<samples)" $'\n# threads : argv\n'
    assert_contains "$(thread_names samples | xargs)" 'split{1} split{2}'
    assert_equal "$(perf script -i recording -F comm | sed 's/^ *//; s/ $//' | sort -u)" \
        "$(thread_names samples)"
}

@test "so does each file of a rotated one" {
    prec -q --argv -o part --switch-output=1s -- "$SAMPLES/split" 25
    local files=(part.*)
    pscript "${files[1]}" >samples
    assert_equal "$(thread_names samples)" 'split{25}'
    assert_contains "$(pscript --header-only "${files[@]}")" $'\n# threads : argv\n'
}

@test "a title is followed as it changes" {
    record --argv -- "$PROGRAMS/titled" steady "$PADDING"
    local step
    for step in mixing baking; do
        grep ";${step}[.; ]" folded >part
        assert_share part "^titled[{]ann_${step}[}];" 75 100
        assert_share part "^titled([{]ann(_$step)?[}])?;" 99 100
    done
}

@test "of one that changes faster than it is read, the steady part is used" {
    record --argv -- "$PROGRAMS/titled" restless "$PADDING"
    assert_share folded '^titled[{]ann[}];' 40 100
}

@test "a wait has the title that was set just before it" {
    needs_kernel_sampling
    prec -q --argv --off-cpu -- "$PROGRAMS/titled" asleep "$PADDING" | pcollapse | grep nanosleep >folded
    assert_share folded '^titled[{]ann_resting[}];' 99 100
}

@test "no argument confuses the filters, awk or a terminal" {
    printf '%s\n' "$COUNT" >s
    record --argv -- sh s $'1 2.000000: 3 x:' $'\n#\t;\e[2J\xff{}' 42
    local name='sh{s_1_2.000000:_3_x:_\x0a#\x09:\x1b[2J\xff()_42}'
    assert_equal "$(thread_names samples)" "$name"
    assert_equal "$(awk '/^sh/ { print NF, $1 }' samples | sort -u)" "6 $name"
    local fields
    for fields in +pid comm,event,ip,sym comm,tid,ip,sym; do
        pscript -F "$fields" samples | pcollapse -q --strict --count >folded
        assert_equal "$(grep -v '^#' folded | cut -d ';' -f 1 | sort -u)" "$name"
        assert_equal "$(weight folded)" "$(total samples)"
    done
}

@test "threads keep their own names, by which they are selected and merged" {
    printf '%s 1 1.000000: 1 cpu-clock:\n\t10 f (/app)\n\n' 'pool 1{app_7}' 'pool 2{app_7}' \
        'pool 1{app_8}' '# x{app_with_a_long_title}' >samples
    assert_equal "$(pscript -c 'pool 1' samples | pcollapse | xargs)" \
        'pool_1{app_7};f 1 pool_1{app_8};f 1'
    assert_equal "$(pscript -c 'pool 1{app_8}' samples | pcollapse)" 'pool_1{app_8};f 1'
    local merged='#_x{app_with_a_long_title};f 1 pool{app_7};f 2 pool{app_8};f 1'
    assert_equal "$(pcollapse --merge-threads samples | xargs)" "$merged"
    assert_equal "$(pcollapse samples | pcollapse --from folded --merge-threads | xargs)" "$merged"
}

@test "a thread that renames itself keeps its process's title" {
    printf '%s\n' 'printf "my{own}" >/proc/$$/comm' "$COUNT" >s
    record --argv -- sh s
    assert_share folded '^my[{]own[}][{]sh_s[}];' 90 100
}
