#!/usr/bin/env bats
# Source lines with full paths, from prec and pscript through every filter.

load common
load recording
load stacks

# write_unit FILE FUNCTION: line 2 of the file takes all the function's time.
write_unit() {
    mkdir -p "${1%/*}"
    printf '%s\n' "void $2(void) {" \
        'for (volatile long i = 0; i < 50000000; i++) continue; /* hot */' '}' >"$1"
}

write_main() {
    printf '%s\n' 'void first(void), second(void);' 'int main(void) {' 'first();' 'second();' '}' \
        >main.c
}

# build_twins FLAG...: `app`, from a/util.c and b/util.c, each compiled in a different way.
build_twins() {
    write_unit a/util.c first
    write_unit b/util.c second
    write_main
    (cd a && "${COMPILER:-cc}" -g -c "$@" util.c -o ../a.o)
    (cd a && "${COMPILER:-cc}" -g -c "$@" ../b/./util.c -o ../b.o)
    "${COMPILER:-cc}" -g "$@" main.c a.o b.o -o app
}

assert_twins() {
    assert_contains "$(<folded)" ";main:$PWD/main.c:3;first:$PWD/a/util.c:2 "
    assert_contains "$(<folded)" ";main:$PWD/main.c:4;second:$PWD/b/util.c:2 "
}

pprof() {
    go tool pprof "$@" 2>&1
}

# lined STACK...: folded text that announces its lines.
lined() {
    printf '%s\n' '# pflame event="cpu-clock" lines="paths" unit="samples"' "$@"
}

@test "two files of one name stay apart, with DWARF 4 and 5, split or not" {
    local flags
    for flags in -gdwarf-{4,5}{,\ -gsplit-dwarf}; do
        # shellcheck disable=SC2086 # several flags
        build_twins $flags
        record_user --srcline -- ./app
        assert_twins
    done
}

@test "so they do from clang" {
    needs_command clang
    local flags
    for flags in -gdwarf-{4,5}{,\ -gsplit-dwarf}; do
        # shellcheck disable=SC2086 # several flags
        COMPILER=clang build_twins $flags
        record_user --srcline -- ./app
        assert_twins
    done
}

@test "a folder that the build made relative is not joined twice" {
    build_twins -fdebug-prefix-map="$PWD"=./pkg
    record_user --srcline -- ./app
    assert_contains "$(<folded)" ';first:pkg/a/util.c:2 '
    assert_contains "$(<folded)" ';second:pkg/b/util.c:2 '
}

@test "pscript announces lines with --srcline, and -F +srcline stays as perf has it" {
    build_twins
    prec -q -o recording -- ./app
    pscript --srcline recording | pcollapse >folded
    assert_twins
    pscript -F +srcline recording >short
    pscript -F +srcline --full-source-path recording >full
    assert_equal "$(count_lines '^  /\|^# lines\|^# object' short)" 0
    assert_equal "$(count_lines '^# lines\|^# object' full)" 0
    assert_equal "$(count_lines -x '  util.c:2' short)" "$(count_lines -x "  $PWD/[ab]/util.c:2" full)"
    assert_contains "$(pcollapse full)" ';main;first '
    assert_contains "$(pcollapse --srcline short)" ';main:main.c:3;first:util.c:2 '
}

@test "preport gives each line a row, from samples and from folded stacks, unless told not to" {
    build_twins
    record_user --srcline -- ./app
    local input
    for input in samples folded; do
        run -0 preport -g none --no-children "$input"
        assert_matches "$output" "first +$PWD/a/util.c:2"
        assert_matches "$output" "second +$PWD/b/util.c:2"
        run -0 preport -s sym "$input"
        refute_contains "$output" util.c
    done
    assert_contains "$(preport --live samples)" "$PWD/a/util.c:2"
}

@test "pscript passes announced lines on, and says when text has none" {
    build_twins
    record_user --srcline -- ./app
    pscript --srcline samples 2>messages | cmp - samples
    assert_equal "$(<messages)" ''
    record_user -- ./app
    pscript --srcline samples 2>messages | cmp - samples
    assert_contains "$(<messages)" 'give --srcline to prec'
}

@test "no path confuses either text" {
    local odd=$'x; y: 1.000000: cycles: (discriminator \e[0m\xff\n'
    write_unit "$odd/util.c" first
    write_unit 'face it/b.c' second
    write_main
    cc -g -c "$odd/util.c"
    cc -g -c -fdebug-prefix-map="$PWD"=. 'face it/b.c'
    cc -g main.c util.o b.o -o app
    record_user --srcline -- ./app
    pcollapse --strict --count samples >folded
    assert_equal "$(weight folded)" "$(total samples)"
    assert_contains "$(<folded)" \
        ";first:$PWD/"'x\x3b y\x3a\x201.000000\x3a\x20cycles\x3a\x20(discriminator \x1b[0m\xff\x0a/util.c:2 '
    assert_contains "$(<folded)" ';second:face\x20it/b.c:2 '
    assert_contains "$(pdiff folded folded)" ';main;first '
}

@test "pprof finds the sources, and has the build ids" {
    needs_command go
    mkdir 'a: b;c'
    cd 'a: b;c'
    build_twins
    record_user --srcline -- ./app
    pexport --format pprof samples >../samples.pb.gz
    pexport --format pprof folded >../folded.pb.gz
    cd "$BATS_TEST_TMPDIR"
    local profile
    for profile in {samples,folded}.pb.gz; do
        run -0 pprof -list '^second$' "$profile"
        assert_contains "$output" "second in $PWD/a: b;c/b/util.c"
        assert_matches "$output" '[1-9][0-9.ms]* +2:for .* hot'
    done
    assert_contains "$(pprof -raw samples.pb.gz)" "/app $(build_id 'a: b;c/app') [FN][FL][LN][IN]"
}

@test "a program that is rebuilt during the run has each of its build ids" {
    build_twins -O1
    cp app other
    build_twins
    local ids=("$(build_id app)" "$(build_id other)")
    record_user --srcline -- sh -c './app; mv other app; ./app'
    assert_equal "$(sed -n "s|^# object : build id = \(.*\), path = $PWD/app$|\1|p" samples | xargs)" \
        "${ids[*]}"
}

@test "Go's own table gives paths" {
    needs_command go
    printf '%s\n' 'package main' 'var sum int' 'func main() {' \
        'for i := 0; i < 300000000; i++ { sum += i }' '}' >hot.go
    go build -ldflags='-s -w' -o app hot.go
    record_user --srcline -- ./app
    assert_contains "$(<folded)" ";main.main:$PWD/hot.go:4 "
}

@test "JIT code has the lines of its jitdump" {
    needs_command node
    printf '%s\n' 'function hot(x) {' 'x = x | 1;' \
        'for (let i = 0; i < 3e5; i++) x = (Math.imul(x, x) % 1000003 + i) | 0;' 'return x;' '}' \
        'for (let i = 0; i < 300; i++) hot(i);' >hot.mjs
    record_user --srcline -- node --perf-prof --no-turbo-inlining hot.mjs
    grep -E ';[^;]*\*'"'?"'hot [^;]*$' folded >optimized
    assert_share optimized ":$PWD/hot.mjs:3\$" 90 100
}

@test "pflame draws a function as one frame, unless the heading is left out" {
    lined 'app;f:/a.c:1;g:/b.c:7_[k] 3' 'app;f:/a.c:2;g:/b.c:8_[k] 1' >folded
    printf '%s\n' '# pflame event="cpu-clock" unit="samples"' 'app;f;g_[k] 4' >plain
    # The lines are in what only the viewer reads.
    picture() { pflame "$@" | sed -n '/^<g id="picture">/,/^<metadata>/p'; }
    assert_contains "$(picture folded)" '<title>f (4 samples'
    cmp <(picture folded) <(picture plain)
    cmp <(picture --flamechart folded) <(picture --flamechart plain)
    cmp <(picture --base g folded) <(picture --base g plain)
    assert_contains "$(pcollapse --from folded --bare folded | pflame)" 'f:/a.c:2 (1 samples'
}

@test "pdiff compares functions, wherever their lines have moved" {
    lined 'app;f:/old/a.c:1 3' 'app;f:/old/a.c:2 1' >old
    lined 'app;f:/new/a.c:11 5' >new
    assert_equal "$(pdiff old new)" $'# pflame event="cpu-clock" unit="samples"\napp;f 4 5'
}

@test "a name that only looks as if it had a line stays whole" {
    printf '%s\n' '# producer : prec' '# lines : paths' 'a:/b:1 1 1.000000: 1 cpu-clock:' \
        $'\t10 TRACE::/x.lua:12 (/tmp/perf-1.map)' '  ??:0' \
        $'\t20 JS:*f /x.js:1:16 (/tmp/perf-1.map)' '  ??:0' $'\t30 ns::g (/app)' '  g.c:5' |
        pcollapse >folded
    assert_contains "$(<folded)" $'\na:/b:1:??:0;ns::g:./g.c:5;JS:*f /x.js:1:16;TRACE::/x.lua:12:??:0 1'
    assert_equal "$(pdiff --bare folded folded)" 'a:/b:1;ns::g;JS:*f /x.js:1:16;TRACE::/x.lua:12 1 1'
}

@test "--skip-after and --recursion go by functions, and keep the lines" {
    lined 'app;main:/m.c:1;f:/a.c:2;f:/a.c:2;f:/a.c:5;g:/a.c:9 1' >folded
    assert_equal "$(pcollapse --from folded --recursion folded)" \
        "$(lined 'app;main:/m.c:1;f:/a.c:5;g:/a.c:9 1')"
    assert_equal "$(pcollapse --from folded --skip-after f folded)" "$(lined 'f:/a.c:5;g:/a.c:9 1')"
}
