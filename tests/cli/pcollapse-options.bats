#!/usr/bin/env bats
# The options of pcollapse, and the names that it gives frames.

load common
load folding

KERNEL='[kernel.kallsyms]'

@test "--pid and --tid add ids to the root" {
    sample ovend 5 main | assert_folds --pid "ovend-4201;main 5"
    sample ovend 5 main | assert_folds --tid "ovend-4201/4202;main 5"
    assert_folds --tid "$FIXTURES/samples/no-final-blank.txt" \
        $'ovend-?/4801;main;cool 2000\novend-?/4801;main;knead 1000'
}

@test "--no-comm leaves the thread out" {
    { sample ovend 1 main && sample till 2 main; } | assert_folds --no-comm "main 3"
}

@test "--merge-threads makes numbered threads one root" {
    for name in worker-1 worker-22 "worker 3" 404; do
        sample "$name" 1 main
    done | assert_folds --merge-threads $'404;main 1\nworker;main 3'
}

@test "--kernel marks the image under any file name, and modules" {
    for object in "$KERNEL" /boot/vmlinux-6.1.0 /usr/lib/debug/boot/vmlinux-6.1.0-9-amd64 vmlinux \
        '[ext4]' /lib/modules/6.1.0/kernel/fs/xfs/xfs.ko{,.xz,.zst}; do
        sample ovend 1 "fault|$object" main | assert_folds --kernel "ovend;main;fault_[k] 1"
    done
}

@test "--kernel leaves user code alone" {
    for object in '[vdso]' '[unknown]' '[heap]' /opt/vmlinux-tools/bin/scan /opt/a.kotlin/lib.so; do
        sample ovend 1 "now|$object" | assert_folds --kernel "ovend;now 1"
    done
}

@test "--jit marks code from a perf map, and --all both kinds" {
    sample node 1 "fault|$KERNEL" "JS:*bake|/tmp/perf-4201.map" main >input
    assert_folds input "node;main;JS:*bake;fault 1"
    assert_folds --jit input "node;main;JS:*bake_[j];fault 1"
    assert_folds --all input "node;main;JS:*bake_[j];fault_[k] 1"
}

@test "--inlined marks inlined calls" {
    sample ovend 1 "fold+0x2|inlined" knead | assert_folds --inlined "ovend;knead;fold_[i] 1"
    assert_folds --inlined "$FIXTURES/samples/srcline-inlined.txt" \
        "ovend;_start;main;knead;fold_once_[i] 3000"
}

@test "an unnamed frame takes its object's name, and with --addrs its address" {
    sample ovend 1 "[unknown]|/usr/lib/libz.so.1" "[unknown]|[unknown]" >input
    assert_folds input "ovend;[unknown];[libz.so.1] 1"
    assert_folds --addrs input "ovend;[unknown <2400>];[libz.so.1 <2400>] 1"
}

@test "--srcline keeps lines apart" {
    pcollapse --srcline "$FIXTURES/samples/srcline-inlined.txt" >folded
    assert_equal "$(weight folded ';main:ovend.c:12;knead:dough.c:58;fold_once:dough.h:7$')" 1000
    assert_equal "$(weight folded ';fold_once:dough.h:9$')" 2000
}

@test "only a function's own argument list is cut, and --signatures keeps it" {
    sample ovend 1 "Oven::operator()(int) const" "(anonymous namespace)::mix(char (&) [4])" \
        "main.(*Oven).Bake" "Ptr::operator->()" >input
    assert_folds input "ovend;Ptr::operator->;main.(*Oven).Bake;(anonymous namespace)::mix;Oven::operator() 1"
    sample ovend 1 "heat(int, bool)" | assert_folds --signatures "ovend;heat(int, bool) 1"
}

@test "object paths may hold spaces and parentheses" {
    for object in "/opt/my app/ovend" "/opt/app (copy)/ovend" "/opt/ovend (deleted)" "/opt/a)b/ovend" \
        "/opt/a (b/ovend"; do
        sample ovend 1 "knead(int)+0x1c|$object" | assert_folds --signatures "ovend;knead(int) 1"
    done
    sample ovend 1 "[unknown]|/opt/app (2)/lib z.so" | assert_folds "ovend;[lib z.so] 1"
}

@test "Java names are tidied as stackcollapse-perf.pl does" {
    sample java 1 "Lorg/bakery/Oven;::heat(I)V|/tmp/perf-1.map" |
        assert_folds "java;org/bakery/Oven:::heat 1"
}

@test "--short drops template arguments" {
    { sample ovend 1 "std::vector<int>::push_back" && sample ovend 2 "std::vector<Tray<2> >::push_back"; } |
        assert_folds --short "ovend;std::vector::push_back 3"
}

@test "--count weighs each sample 1" {
    { sample ovend 500 main && sample ovend 7 main; } | assert_folds --count "ovend;main 2"
}

@test "--skip-after drops a function's callers, and may be repeated" {
    { sample ovend 1 knead bake main && sample ovend 2 fan cool main && sample ovend 4 main; } |
        assert_folds --skip-after bake --skip-after cool $'bake;knead 1\ncool;fan 2\novend;main 4'
}

@test "--recursion folds direct repeats only" {
    sample main 1 fold fold turn fold fold main | assert_folds --recursion "main;main;fold;turn;fold 1"
}

@test "--ordered keeps time order and merges only neighbours" {
    for leaf in proof proof knead proof; do
        sample ovend 1 "$leaf"
    done | assert_folds --ordered $'ovend;proof 2\novend;knead 1\novend;proof 1'
}

@test "stacks are otherwise sorted bytewise" {
    { sample a 1 x b && sample a 1 b.c && sample a 1 b && sample a 1 B && sample a 1 bé; } |
        assert_folds $'a;B 1\na;b 1\na;b.c 1\na;b;x 1\na;bé 1'
}

@test "--inline and --context are accepted, with a notice" {
    for option in --inline --context; do
        sample ovend 1 main | assert_folds "$option" "ovend;main 1" 2>messages
        assert_contains "$(<messages)" pscript
    done
}

@test "the heading comes with prec's samples, and --bare omits it" {
    assert_matches "$(pcollapse "$ROOT/samples/split.samples.txt" | head -n 1)" '^# pflame .*unit="ns"$'
    refute_contains "$(pcollapse --bare "$ROOT/samples/split.samples.txt")" '#'
}

@test "-j N gives the same output for any N, from a file or a pipe" {
    awk 'BEGIN { for (i = 0; i < 100000; i++)
                     printf "w%d 1 1.000000: %d cycles:\n\t%x f%d (/a)\n\t20 g%d (/a)\n\n", i % 3, i + 1, i, i % 211, i % 7 }' >input
    cat input input >twice
    pcollapse -j 1 twice >expected
    assert_equal "$(weight expected)" 10000100000
    for threads in 2 7; do
        pcollapse -j "$threads" twice | cmp - expected
        cat input input | pcollapse -j "$threads" | cmp - expected
    done
    pcollapse --ordered -j 4 twice | cmp - <(pcollapse --ordered -j 1 twice)
}

# Ids take one, two and four bytes, and each thread has more stacks than it keeps to itself.
@test "very many stacks and names fold alike on any number of threads" {
    awk 'BEGIN { for (i = 0; i < 210000; i++) {
                     leaf = i % 3 ? i % 499 : i % 70001
                     printf "w 1 1.000000: 1 cycles:\n\t1 f%d (/a)\n\t2 f%d (/a)\n\n", leaf, i % 601
                     weights["w;f" i % 601 ";f" leaf]++
                 }
                 for (stack in weights)
                     print stack, weights[stack] >"unsorted" }' >input
    LC_ALL=C sort unsorted >expected
    for threads in 1 2; do
        pcollapse -j "$threads" input | cmp - expected
    done
}

@test "memory depends on the stacks, not on the input's length or its addresses" {
    needs_command time
    awk 'BEGIN { for (i = 0; i < 1500000; i++)
                     printf "w 1 1.000000: 1 cycles:\n\t%x knead+0x%x (/opt/bakery/bin/ovend)\n\n", i, i }' |
        command time -f %M -o peak pcollapse -j 2 >folded
    assert_equal "$(<folded)" "w;knead 1500000"
    assert_between "$(<peak)" 1 65536
}

@test "-o writes the file whole or not at all" {
    sample ovend 1 main | pcollapse -o folded
    run -1 pcollapse -o folded /dev/null
    assert_equal "$(<folded)" "ovend;main 1"
    assert_equal "$(echo folded*)" folded
}

@test "a write error is a failure" {
    sample ovend 1 main >input
    run -1 pcollapse -o /proc/self/fd/5 input 5>/dev/full
    assert_contains "$output" "No space left on device"
}

@test "wrong usage exits 2" {
    for option in --frobnicate -j0 -jx --from=tea --skip-after; do
        run -2 pcollapse "$option"
    done
}

@test "--from folded adds up like stacks" {
    printf 'a;b 1\na;c 0.5\n' >first
    printf 'a;c 2\r\nz y;x 7 3' >second
    assert_folds --from folded first second $'a;b 1\na;c 2.5\nz y;x 7 3'
}

@test "--from folded applies a naming option" {
    assert_folds --from folded --short 'ovend;Tray::fill 1' <<<'ovend;Tray<int>::fill 1'
}

@test "--from folded keeps a heading, and refuses unlike units" {
    pcollapse "$ROOT/samples/split.samples.txt" >clock
    pcollapse --from folded clock | cmp - clock
    printf '# pflame event="page-faults" unit="faults"\na 1\n' >faults
    run -1 pcollapse --from folded clock faults
    assert_matches "$output" 'faults.*unlike units'
}

@test "many stacks come out in the order of their bytes, whatever their names start with" {
    awk 'BEGIN { split("f f2 f.x f< f: g", names, " "); srand(1)
                 for (i = 0; i < 30000; i++) {
                     stack = "app"
                     for (depth = i % 3 * 40; depth > 0; depth--) stack = stack ";shared"
                     for (depth = int(rand() * 8); depth > 0; depth--) stack = stack ";" names[1 + int(rand() * 6)]
                     print stack, 1
                 } }' >stacks
    pcollapse --from folded --bare stacks | cut -d ' ' -f 1 >ours
    cut -d ' ' -f 1 stacks | LC_ALL=C sort -u | cmp - ours
}
