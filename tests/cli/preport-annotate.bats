#!/usr/bin/env bats
# preport --annotate: exact shares from samples that are written here, and then real recordings.

# shellcheck disable=SC2154 # bats sets $stderr
load common

setup() {
    common_setup
    export HOME=$PWD/home
}

# Makes ./oven, with knead at a known size and its lines in oven.c:
#     +0x0 xor (line 2), +0x2 imul and +0x6 call rest (3), +0xb syscall (4), +0xd jne (3), +0xf ret (5)
# $BEFORE and $FIRST are assembled before the function, and in place of its first instruction.
build_oven() {
    [[ $(uname -m) == x86_64 ]] || skip "the code is for x86_64"
    needs_command cc nm readelf
    printf '%s\n' 'void knead(void) {' '  start();' '  fold(); rest();' '  nap();' '}' >oven.c
    cat >oven.s <<END
        .file 1 "$PWD/oven.c"
        .text
        .type rest, @function
rest:   .cfi_startproc
        .loc 1 1
        mov flour(%rip), %eax
        ret
        .cfi_endproc
        .size rest, . - rest
        ${BEFORE-}
        .type knead, @function
knead:  .cfi_startproc
        .loc 1 2
        ${FIRST:-xor %eax, %eax}
        .loc 1 3
1:      imul %rax, %rdx
        call rest
        .loc 1 4
        syscall
        .loc 1 3
        jne 1b
        .loc 1 5
        ret
        .cfi_endproc
        .size knead, . - knead
        .data
        .type flour, @object
flour:  .long 0
        .size flour, 4
END
    cc -g -shared -nostdlib -Wl,--build-id "$@" oven.s -o oven
}

address_of() {
    nm "${2:-oven}" | awk -v name="$1" '$3 == name { print "0x" $1 }'
}

build_id_of() {
    readelf -n "$1" | awk '/Build ID/ { print $3 }'
}

tell_build_id() {
    echo "# object : build id = $(build_id_of oven), path = $PWD/oven"
}

# frame FUNCTION OFFSET: in $OBJECT, whose addresses are $BIAS less than those of the text.
frame() {
    printf '%x %s+0x%x (%s)' $(($(address_of "$1" "${OBJECT:-oven}") + $2 + ${BIAS:-0})) "$1" $(($2)) \
        "$PWD/${OBJECT:-oven}"
}

# sample PERIOD FRAME...
sample() {
    printf 'app 7 100.000000: %s %s:\n' "$1" "${EVENT:-cycles}"
    printf '\t%s\n' "${@:2}"
    echo
}

# knead's own time is 100, and 100 more is below it.
oven_samples() {
    sample 30 "$(frame knead 0x2)"
    sample 30 "$(frame knead 0x2)"
    sample 25 "$(frame knead 0xb)"
    sample 15 "$(frame knead 0xd)"
    sample 100 "$(frame rest 0)" "$(frame knead 0xb)"
}

# shares KIND ARGUMENT...: the shares of the rows of that kind, on one line.
shares() {
    preport -q -t '\t' --annotate "${@:2}" |
        awk -F '\t' -v kind="$1" 'NF > 2 && $(NF - 2) == kind { printf "%s%g", gap, $1; gap = " " }'
}

functions() {
    preport -q --annotate "$@" | sed -n 's/^# Function: //p' | paste -sd '|'
}

@test "a line has the share of all its instructions, and they have their own" {
    build_oven
    { tell_build_id && oven_samples; } >samples
    at() { printf '%x' $(($(address_of knead) + $1)); }
    run -0 --separate-stderr preport --annotate knead -n samples
    assert_equal "$stderr" ""
    assert_equal "$output" "# Function: knead
# Object: $PWD/oven, build id $(build_id_of oven)
# Samples: 4 of 5 of event 'cycles'
# Share of all: 50.00% self, 100.00% with children
#
#     Self   Samples  Line          Source
# $PWD/oven.c
                      oven.c:1      void knead(void) {
      0.00         0  oven.c:2        start();
     75.00         3  oven.c:3        fold(); rest();
     25.00         1  oven.c:4        nap();
      0.00         0  oven.c:5      }
#
#     Self   Samples  Address       Instruction
                      oven.c:2      start();
      0.00         0      $(at 0)          xorl    %eax, %eax
                      oven.c:3      fold(); rest();
     60.00         2      $(at 2)          imulq   %rax, %rdx
      0.00         0      $(at 6)          callq   $(at -7) <rest>
                      oven.c:4      nap();
     25.00         1      $(at 11)          syscall
                      oven.c:3      fold(); rest();
     15.00         1      $(at 13)          jne     $(at 2) <+0x2>
                      oven.c:5      }
      0.00         0      $(at 15)          retq"
    run -0 preport --annotate rest samples
    assert_contains "$output" "$(printf '%%eax  # %x <flour>' "$(address_of flour)")"
}

@test "--children charges the call, the system call or the instruction that faulted, once" {
    build_oven
    local kernel='ffffffff81000010 enter+0x10 ([kernel.kallsyms])'
    {
        sample 10 "$(frame rest 0)" "$(frame knead 0xb)"
        sample 20 "$(frame rest 0)" "$(frame knead 0xa)" "$(frame knead 0xb)"
        sample 45 "$kernel" "$(frame knead 0xd)"
        sample 25 "$kernel" "$(frame knead 0x2)"
    } >samples
    run -1 preport --annotate knead samples
    assert_equal "$output" "preport: knead has no samples of its own; --children shows what its calls cost"
    assert_equal "$(shares instruction knead --children samples)" "0 25 30 45 0 0"
    assert_equal "$(shares line knead --children samples)" "0 55 45 0"
}

@test "--percent-limit leaves out cold stretches, and says what they held" {
    FIRST='.fill 20, 1, 0x90' build_oven
    { sample 4 "$(frame knead 1)" && sample 96 "$(frame knead 20)"; } >samples
    run -0 preport -q --annotate knead --percent-limit 5 samples
    assert_equal "$(count_lines ' nop$' <<<"$output")" 3
    assert_contains "$output" $'Instruction\n      4.00  ...\n'
    assert_matches "$output" $'jne [^\n]*\n +[.]{3}$'
    assert_equal "$(shares instruction knead --percent-limit 5 samples)" 96
}

@test "each event has a listing" {
    build_oven
    { oven_samples && EVENT=faults sample 1 "$(frame knead 0)"; } >samples
    assert_equal "$(shares line knead samples)" "0 75 25 0 100 0 0 0"
    assert_contains "$(preport -q --annotate knead samples)" "# Samples: 1 of 1 of event 'faults'"
}

@test "samples without chains have addresses at run time, of any number of processes" {
    build_oven
    {
        echo "app 7 1.000000: 3 cycles: $(BIAS=0x7f0012345000 frame knead 0x2)"
        echo "app 8 1.100000: 1 cycles: $(BIAS=0x55aa00321000 frame knead 0xb)"
    } >samples
    assert_equal "$(shares instruction knead samples)" "0 75 0 25 0 0"
    sed 's/+0x[0-9a-f]*//' samples >no-offsets
    assert_equal "$(shares instruction knead no-offsets)" "0 75 0 25 0 0"
    BEFORE=nop build_oven
    run -1 preport --annotate knead samples
    assert_contains "$output" "it does not have knead where the samples do"
}

@test "a chain has offsets in the file, which need not be addresses" {
    build_oven -Wl,-Ttext-segment=0x200000
    BIAS=-0x200000 oven_samples >samples
    assert_equal "$(shares instruction knead samples)" "0 60 0 25 15 0"
}

@test "another build is refused, with both ids, and a copy of the right one is found" {
    build_oven
    { tell_build_id && oven_samples; } >samples
    mkdir kept && cp oven kept
    FIRST='xor %ecx, %ecx' build_oven
    run -1 --separate-stderr preport --annotate knead -o listing samples
    assert_contains "$stderr" "the one that ran has build id $(build_id_of kept/oven), but the file here has $(build_id_of oven);"
    assert_contains "$stderr" "--symfs FOLDER"
    [[ ! -e listing ]]
    run -0 preport --annotate knead --symfs kept samples
    assert_contains "$output" "%eax, %eax"

    rm oven
    run -1 preport --annotate knead samples
    assert_contains "$output" "$PWD/oven: cannot open: No such file or directory;"
    local id
    id=$(build_id_of kept/oven)
    install -D kept/oven "$HOME/.debug/.build-id/${id:0:2}/${id:2}/elf"
    assert_equal "$(shares line knead samples)" "0 75 25 0"
}

@test "where the build changes midway, each has its own samples" {
    build_oven
    { tell_build_id && oven_samples; } >samples
    mkdir kept && cp oven kept
    BEFORE=nop build_oven
    { tell_build_id && sample 10 "$(frame knead 0)"; } >>samples
    run -0 --separate-stderr preport --annotate knead samples
    assert_contains "$stderr" "the one that ran has build id $(build_id_of kept/oven)"
    assert_contains "$output" "# Not listed: $PWD/oven: the one that ran"
    assert_equal "$(shares line knead samples)" "100 0 0 0"
    assert_equal "$(shares line knead --symfs kept samples)" "0 75 25 0 100 0 0 0"
}

@test "a stream's build ids do not vouch for the next stream" {
    build_oven
    { tell_build_id && oven_samples && echo '# totals : samples = 5, lost = 0' && oven_samples; } >samples
    run -0 preport --annotate knead samples
    assert_contains "$output" "the samples have no build ids"
}

@test "without a build id, it says once that nothing is verified" {
    build_oven
    { oven_samples && EVENT=faults oven_samples; } >samples
    run -0 --separate-stderr preport --annotate knead samples
    assert_equal "$stderr" "preport: the samples have no build ids to verify that the code shown is what ran; prec --srcline and pscript --srcline add them"
    build_oven -Wl,--build-id=none
    oven_samples >samples
    run -0 --separate-stderr preport --annotate knead samples
    assert_contains "$stderr" "$PWD/oven: it has no build id to verify"
}

@test "without a build id, a function that has moved, changed or been renamed is refused" {
    build_oven
    oven_samples >samples
    { echo '# lines : paths' && sample 1 "$(frame knead 2)"$'\n'"  $PWD/oven.c:4"; } >other-line
    run -1 preport --annotate knead other-line
    assert_matches "$output" "it has line 3 at [0-9a-f]+, where the samples have line 4"
    objcopy --redefine-sym knead=bake oven
    run -1 preport --annotate knead samples
    assert_contains "$output" "is not the one that ran: it does not have knead where the samples do"
    BEFORE=nop build_oven
    run -1 preport --annotate knead samples
    assert_contains "$output" "it does not have knead where the samples do"
    FIRST='xor %rax, %rax' build_oven
    run -1 preport --annotate knead samples
    assert_contains "$output" "in the middle of an instruction of its knead"
}

@test "without a build id, another name for the same function is no disagreement" {
    BEFORE='.globl mix; .type mix, @function; .set mix, knead' build_oven
    { oven_samples && sample 1 "$(frame mix 0)"; } >samples
    assert_equal "$(shares line knead samples)" "0 75 25 0"
    assert_equal "$(shares line mix samples)" "100 0 0 0"
}

@test "without a build id, a file that is newer than the samples is refused unless vouched for" {
    build_oven
    { echo '# clock : time = 99.000000000, date = 2020-01-01T00:00:00.000000000Z' && oven_samples; } >samples
    run -1 preport --annotate knead samples
    assert_contains "$output" "written after it ran; record again, or if it is the same, say so with --symfs /"
    assert_equal "$(shares line knead --symfs / samples)" "0 75 25 0"
    touch -d 2019-12-31 oven
    assert_equal "$(shares line knead samples)" "0 75 25 0"
}

@test "a stripped object has instructions, and lines once its debug file is there" {
    needs_command objcopy
    build_oven
    local unnamed
    unnamed=$(printf '[oven+0x%x]' "$(address_of knead)")
    { tell_build_id && oven_samples; } >named
    sed "s/ knead+/ $unnamed+/" named >samples
    objcopy --only-keep-debug oven oven.debug.away
    cp oven.debug.away oven.debug
    objcopy --strip-all --add-gnu-debuglink=oven.debug oven
    assert_equal "$(shares line knead named)" "0 75 25 0"
    rm oven.debug
    run -0 --separate-stderr preport --annotate "$unnamed" samples
    assert_contains "$stderr" "$PWD/oven: no source lines, as it has no debug info"
    assert_equal "$(shares instruction "$unnamed" samples)" "0 60 0 25 15 0"
}

@test "a source that is missing or newer is reported, and the lines stay" {
    build_oven
    oven_samples >samples
    touch -d tomorrow oven.c
    run -0 preport --annotate knead samples
    assert_contains "$output" "$PWD/oven.c: the source is newer than the code that ran"
    mkdir -p "copy/$PWD" && mv oven.c "copy/$PWD"
    run -0 preport --annotate knead samples
    assert_contains "$output" "$PWD/oven.c: cannot read the source: No such file or directory"
    assert_contains "$output" $'75.00  oven.c:3\n'
    run -0 preport --annotate knead --symfs copy samples
    assert_contains "$output" "75.00  oven.c:3        fold(); rest();"
    mkfifo oven.c
    run -0 preport --annotate knead samples
    assert_contains "$output" "$PWD/oven.c: cannot read the source"
}

@test "source is safe for a terminal, whatever its line ends" {
    build_oven
    oven_samples >samples
    printf '\357\273\277one\r\n\ttwo\t2\r\n\033[2J\377 caf\303\251\r\n' >oven.c
    run -0 preport -q --annotate knead samples
    assert_contains "$output" $'oven.c:1      one\n'
    assert_contains "$output" $'oven.c:2              two     2\n'
    assert_contains "$output" 'oven.c:3      \x1b[2J\xff café'$'\n'
    assert_contains "$output" $'25.00  oven.c:4\n'
}

@test "an instruction that Capstone lacks or misreads does not put the next out of step" {
    FIRST='kmovd %k1, %eax; rdpkru; vpxorq -64(%rdi,%rdx), %ymm17, %ymm17' build_oven
    sample 1 "$(frame knead 15)" >samples
    assert_equal "$(shares instruction knead samples)" "0 0 0 100 0 0 0 0"
    refute_contains "$(preport -q --annotate knead samples)" %xmm2
}

@test "aarch64 code is disassembled on any machine" {
    needs_command clang ld.lld nm readelf
    printf '%s\n' '__attribute__((noinline)) static void rest(void) { __asm__ volatile("yield"); }' \
        'void knead(long n) {' '  while (n--) rest();' '}' >oven.c
    clang --target=aarch64-linux-gnu -O1 -g -shared -nostdlib -fuse-ld=lld oven.c -o oven
    local bias
    bias=$(readelf -lW oven | awk '$1 == "LOAD" && / E / { print $2 " - " $3 }')
    BIAS=$((bias)) && sample 1 "$(frame knead 4)" >samples
    run -0 preport -q --annotate knead samples
    assert_matches "$output" "100.00 +$(printf %x $(($(address_of knead) + 4))) "
    assert_matches "$output" "bl +$(printf %x "$(address_of rest)") <rest>"
    assert_matches "$output" '(cbn?z +x[0-9]+,|b\.[a-z]+) +[0-9a-f]+ <\+0x[0-9a-f]+>'
    assert_contains "$output" "oven.c:3        while (n--) rest();"
    sample 1 "$(frame knead 6)" >samples
    run -1 preport --annotate knead samples
    assert_contains "$output" "in the middle of an instruction"
}

# Folded stacks with lines, in which each name given has a tenth more than the last.
folded_with() {
    local name weight=10
    echo '# pflame event="cycles" unit="events" lines="paths"'
    for name; do
        echo "app;$name:/src/a.c:1 $((weight++))"
    done
}

@test "a name may lack its arguments, templates, suffix and scopes; the hottest comes first" {
    folded_with 'a::Tray<int>::put(int)' 'a::Tray<long>::put(long)' 'a::Tray<int>::~Tray()' \
        'b::knead' knead knead.isra.0.cold knead@plt 'main.(*Oven).Bake' 'main.Sum[go.shape.int]' \
        'c::sort::<u8>' 'lock@@LIB_2' 'JS:*rise /srv/oven.js:1:13' >stacks
    assert_equal "$(functions put stacks)" 'a::Tray<long>::put(long)|a::Tray<int>::put(int)'
    assert_equal "$(functions 'Tray<int>::put' stacks)" 'a::Tray<int>::put(int)'
    assert_equal "$(functions 'a::Tray::put(long)' stacks)" 'a::Tray<long>::put(long)'
    assert_equal "$(functions knead stacks)" 'knead.isra.0.cold|knead'
    assert_equal "$(functions '[.] b::knead (inlined)' stacks)" 'b::knead'
    assert_equal "$(functions Bake stacks)" 'main.(*Oven).Bake'
    assert_equal "$(functions Sum stacks)" 'main.Sum[go.shape.int]'
    assert_equal "$(functions sort stacks)" 'c::sort::<u8>'
    assert_equal "$(functions lock stacks)" 'lock@@LIB_2'
    assert_equal "$(functions rise stacks)" 'JS:*rise /srv/oven.js:1:13'
    run -1 preport --annotate main stacks
    run -1 preport --annotate Tray stacks
}

@test "an unknown name gets near ones, or else the hottest" {
    folded_with 'Oven<int>::knead(int)' kneading bake >stacks
    run -1 preport --annotate proof stacks
    assert_equal "$output" "preport: no sample is in a function named 'proof'; the hottest are 'bake', 'kneading', 'Oven::knead', 'app'"
    run -1 preport --annotate knea stacks
    assert_contains "$output" "near names are 'kneading', 'Oven::knead'"
    run -1 preport --annotate bkae stacks
    assert_contains "$output" "near names are 'bake'"
    assert_equal "$(functions Oven::knead stacks)" 'Oven<int>::knead(int)'
}

@test "interpreted, JIT, kernel and folded functions have only lines, or the reason for none" {
    printf '%s\n' 'def knead():' '    fold()' '    rest()' >oven.py
    local each name frame
    for each in 'interpreter|1f Oven.knead (oven.py) ([python])' "JIT's code|7f00 knead+0x1 (/tmp/perf-7.map)" \
        'kernel|ffffffff81000010 knead+0x10 ([kernel.kallsyms])'; do
        name=${each%|*} frame=${each#*|}
        {
            printf '# %s\n' 'producer : prec' 'format : pflame-samples 1' 'lines : paths' 'event : name = cycles, unit = events'
            sample 3 "$frame"$'\n'"  $PWD/oven.py:2"
            sample 1 "$frame"$'\n'"  $PWD/oven.py:3"
            echo '# totals : samples = 2, lost = 0'
        } >samples
        run -0 preport --annotate knead samples
        assert_matches "$output" "# No instructions, as [^#]*$name"
        assert_contains "$output" "75.00  oven.py:2         fold()"
        assert_equal "$(pcollapse samples | shares line knead)" "75 25"
        run -1 preport --annotate knead <(sample 1 "$frame")
        assert_matches "$output" "no instructions, as .*$name.* no source lines for it; .*--srcline"
    done
    run -1 preport --annotate knead <<<'app;knead 1'
    assert_contains "$output" "folded stacks have no addresses"
}

@test "a host that perf calls inlined is not given to its caller's object" {
    build_oven
    sample 1 '5000 knead+0x2 (inlined)' "$(frame rest 0)" >samples
    run -1 preport --annotate knead samples
    assert_contains "$output" "the input names no file for it"
}

@test "wrong usage" {
    run -2 preport --annotate '' /dev/null
    run -2 preport --annotate knead --live /dev/null
    run -2 preport --annotate knead -s sym /dev/null
    run -2 preport --symfs . /dev/null
    run -1 preport --annotate knead --symfs absent /dev/null
    assert_contains "$output" "absent: cannot open"
}

# Two loops of the same cost a round, 3 to 1, the first of them inlined. It runs for a second.
build_loops() {
    needs_command cc
    cat >loops.c <<'END'
#include <time.h>
static volatile unsigned long sink;
static inline __attribute__((always_inline)) void fold(unsigned long n) {
    for (unsigned long i = 0; i < n; i++) sink += i * i; /* inner */
}
__attribute__((noinline)) void knead(void) {
    fold(3000000); /* hot */
    for (unsigned long i = 0; i < 1000000; i++) sink += i * i; /* warm */
}
int main(void) {
    while (clock() < CLOCKS_PER_SEC) knead();
}
END
    cc -O2 -falign-loops=64 -g "$@" loops.c -o loops
}

# share_of_line TEXT PATTERN
share_of_line() {
    PATTERN=$2 awk '$0 ~ ENVIRON["PATTERN"] && !found++ { print $1 }' <<<"$1"
}

@test "a recording's lines have the shares that awk finds, and inlined code says whose it is" {
    needs_sampling
    build_loops
    prec -q --srcline -- ./loops >samples
    local expected
    expected=$(pcollapse samples | awk '/;knead:[^;]*:7(;fold:[^;]*)? [0-9]+$/ { hot += $NF }
        /;knead:[^;]*(;fold:[^;]*)? [0-9]+$/ { all += $NF } END { printf "%.2f", 100 * hot / all }')
    run -0 --separate-stderr preport --annotate knead samples
    # A busy machine may lose samples, for awk and preport alike.
    assert_equal "$(sed '/lost while recording/d' <<<"$stderr")" ""
    assert_equal "$(share_of_line "$output" '/[*] hot')" "$expected"
    assert_matches "$output" '[0-9] +loops.c:4 +\[inlined fold\] for '

    run -0 preport --annotate fold samples
    assert_contains "$output" $'# Function: fold\n# Inlined into: knead\n'
    assert_between "$(share_of_line "$output" '/[*] inner')" 99 100
    refute_contains "$output" '/* warm'
    run -0 preport --annotate main --children samples
    assert_between "$(share_of_line "$output" '<knead>')" 90 100
    assert_percent_or_retry "$expected" 60 88
}

@test "programs that are not PIE, or that lld laid out, with chains and without" {
    needs_sampling
    needs_command ld.lld
    local flag method
    for flag in -no-pie -fuse-ld=lld; do
        build_loops "$flag"
        for method in dwarf none; do
            prec -q --call-graph "$method" -- ./loops >samples
            run -0 preport -q --annotate knead samples
            assert_percent_or_retry "$(share_of_line "$output" '/[*] hot')" 60 88
        done
    done
}

@test "static functions of one name are listed apart" {
    needs_sampling
    needs_command cc
    local name
    for name in one two; do
        echo "static __attribute__((noinline)) void spin(long n) { for (volatile long i = 0; i < n;) i++; }
              void $name(long n) { spin(n); }" >$name.c
    done
    echo '#include <time.h>
          void one(long), two(long);
          int main(void) { while (clock() < CLOCKS_PER_SEC / 2) one(1000000), two(9000000); }' >main.c
    cc -O1 -g main.c one.c two.c -o app
    prec -q --srcline -- ./app >samples
    run -0 preport --annotate spin samples
    assert_equal "$(grep "^# $PWD" <<<"$output" | sort)" "# $PWD/one.c"$'\n'"# $PWD/two.c"
}

@test "overloads and cold parts are told apart, and an inlined function from its namesake" {
    needs_sampling
    needs_command g++
    cat >app.cc <<'END'
#include <time.h>
static volatile long sink;
#define SPIN(n) for (long i = 0; i < (n); i++) sink = sink + 1
__attribute__((noinline)) void knead(int n) { SPIN(n); }
__attribute__((noinline)) void knead(long n) { SPIN(n); }
__attribute__((cold, noinline)) void rare() { sink = 1; }
inline void fold(long n) { SPIN(n); } // plain
namespace tray { inline void fold(long n) { SPIN(2 * n); } } // scoped
__attribute__((noinline)) void bake(long n) { fold(n), tray::fold(n); if (sink) rare(), fold(n), rare(); }
int main(int argc, char **) {
    while (clock() < CLOCKS_PER_SEC / 2) knead(argc << 20), knead(long(argc) << 20), bake(argc << 20);
}
END
    g++ -O2 -g -freorder-blocks-and-partition app.cc -o app
    prec -q --srcline -- ./app >samples
    assert_equal "$(functions knead samples | tr '|' '\n' | sort)" $'knead(int)\nknead(long)'
    run -0 preport --annotate fold -t '|' samples
    assert_contains "$output" "// plain"
    refute_contains "$output" "// scoped"
    nm app >symbols
    grep -q 'bake.*cold' symbols || skip "this compiler makes no cold parts"
    run -0 preport --annotate bake samples
    assert_contains "$output" "# Function: bake(long) [clone .cold]"
    assert_contains "$output" "<bake.cold"
}

@test "each instruction has the share that perf annotate gives it" {
    needs_perf
    needs_command objdump
    build_loops
    perf record -q -g -e cpu-clock -o perf.data ./loops
    perf annotate -i perf.data --stdio knead |
        awk '$2 == ":" && $3 ~ /^[0-9a-f]+:$/ && $1 > 0 { print $1, $3 }' >expected
    [[ -s expected ]]
    local command
    for command in 'perf script' 'perf script -G' 'pscript --srcline'; do
        $command -i perf.data | preport -q --annotate knead -t '\t' |
            awk '$2 == "instruction" && $1 > 0 { print $1, $3 ":" }' >actual
        assert_equal "$(<actual)" "$(<expected)"
    done
}
