#!/usr/bin/env bats
# How pdiff matches functions across builds and runs.
# shellcheck disable=SC2016 # dollars are part of the names

load common

# assert_matched OLD NEW SHOWN
assert_matched() {
    echo "app;$1 5" >old
    echo "app;$2 6" >new
    assert_equal "$(pdiff old new)" "app;$3 5 6"
}

assert_apart() {
    echo "app;$1 5" >old
    echo "app;$2 6" >new
    assert_equal "$(pdiff old new | wc -l) for $1" "2 for $1"
}

@test "tiers and marks are one function" {
    assert_matched 'JS:~f /a.js:1:2' 'JS:*f /a.js:1:2' 'JS:f /a.js:1:2'
    assert_matched 'LazyCompile:*f /a.js:1' 'JS:^f /a.js:1' 'JS:f /a.js:1'
    assert_matched 'JS:~f /a.js:1:2' 'JS:*f /a.js:7:4' 'JS:*f /a.js:7:4'
    assert_matched 'Oven.bake_[j]' 'Oven.bake_[i]' Oven.bake
    assert_matched 'Oven.bake_[0]' 'Oven.bake_[j]' Oven.bake
    assert_matched 'JS:~f_[j]' 'JS:+f_[j]' 'JS:f_[j]'
    assert_matched 'void [A] B::f()[QuickJitted]' 'void [A] B::f()[OptimizedTier1]' 'void [A] B::f()'
}

@test "clones and hashes are one function" {
    for suffix in .isra.0 .constprop.1.isra.2 .part.3 .cold .cold.1 .lto_priv.0 .llvm.123 \
        .__uniq.456 ' [clone .isra.0] [clone .cold]' ::h0123456789abcdef; do
        assert_matched "knead$suffix" knead knead
    done
    assert_matched 'bake;bake.part.0;bake' 'bake;bake' 'bake;bake'
    assert_matched 'f.isra.0_[k]' 'f_[k]' 'f_[k]'
    assert_matched 'A$$Lambda$14/0x0000000800c03000.run' 'A$$Lambda/0x00007f0a1c001218.run' 'A$$Lambda.run'
    assert_matched 'A$$Lambda$1/1831932724.run' 'A$$Lambda$2/99.run' 'A$$Lambda.run'
}

@test "a renumbered function takes its new name" {
    for name in 'f::{lambda(int)#N}::operator()' 'f::$_N::operator()' 'f::{closure#N}' \
        'A.lambda$main$N' 'A$N.run' main.f.funcN main.f.funcN.1 'A+<>c::<F>b__N_0' '[app+0x1N0]' \
        '[app <55N0>]' 0x7fN0 'f:a.c:N' '<anonymous> (a.js:N:7)'; do
        assert_matched "${name/N/2}" "${name/N/3}" "${name/N/3}"
    done
}

@test "other functions stay apart" {
    assert_apart sha1 sha256
    assert_apart step_1 step_2
    assert_apart fusion.17 fusion.18
    assert_apart Oven.coldStart OvenStart
    assert_apart read 'read_[k]'
    assert_apart '[a+0x10]' '[b+0x10]'
    assert_apart 'A.lambda$f$0' 'A.lambda$g$0'
    assert_apart 'JS:*f /a.js:1:2' 'JS:*f /b.js:1:2'
}

@test "threads lose their numbers and ids" {
    printf '%s;run 1\n' app-41/41 app-41/42 pool-1-thread-2 C2_CompilerThre >old
    printf '%s;run 3\n' app-77/77 pool-2-thread-1 C1_CompilerThre >new
    assert_equal "$(pdiff old new | paste -sd ,)" \
        'C1_CompilerThre;run 0 3,C2_CompilerThre;run 1 0,app;run 2 3,pool-thread;run 1 3'
}

@test "a profile that is compared with itself keeps its names" {
    printf '%s 1\n' 'w-1;f' 'w-1;f.cold' 'w-2;JS:*g' 'w-2;JS:~g' >old
    assert_equal "$(pdiff old old)" "$(sed 's/$/ 1/' old)"
}

@test "lambdas whose numbers held stay apart, and those that shifted are followed" {
    printf 'app;lambda$f$%s\n' '0 5000' '1 1000' >old
    printf 'app;lambda$f$%s\n' '0 1000' '1 5000' >new
    run -3 pdiff --fail-slower 10% -o both old new
    assert_contains "$output" '): lambda$f$1,'
    printf 'app;lambda$f$%s\n' '0 50' '1 5000' '2 1000' >new
    run -0 pdiff -q --fail-slower 10% --fail-over 5% old new
    assert_equal "$output" "$(printf 'app;lambda$f$%s\n' '0 0 50' '1 5000 5000' '2 1000 1000')"
    printf 'app;lambda$f$%s\n' '0 100' '1 5000' '2 200' >old
    printf 'app;lambda$f$%s\n' '1 100' '2 5000' '3 200' >new
    assert_equal "$(pdiff old new)" "$(printf 'app;lambda$f$%s\n' '1 100 100' '2 5000 5000' '3 200 200')"
}

@test "the unnamed functions of a rebuilt binary are not new, and the one that grew is named" {
    printf 'app;[app+0x10];[app+0x%s\n' '20] 7000' '30] 3000' '40] 1' >old
    printf 'app;[app+0x18];[app+0x%s\n' '28] 3050' '38] 6900' '48] 2' >new
    run -0 pdiff -q --fail-slower 10% --fail-over 5% old new
    assert_equal "$output" "$(printf 'app;[app+0x18];[app+0x%s\n' '...] 1 2' '28] 3000 3050' '38] 7000 6900')"
    printf 'app;[app+0x18];[app+0x%s\n' '28] 10000' '38] 6900' >new
    run -3 pdiff --fail-slower 10% -o both old new
    assert_contains "$output" 'grew from 3,000 to 10,000 (+70.0% of the old total, noise 2.7%): [app+0x28],'
}

@test "addresses that differ in every run are summed" {
    mkdir old new
    for run in 1 2 3; do
        echo "app;0x7f1$run 900" >old/$run
        echo "app;0x7f2$run 910" >new/$run
    done
    assert_equal "$(pdiff old new)" 'app;0x... 900 910'
}

@test "a real stripped program passes after a rebuild has moved its functions" {
    needs_sampling
    for alignment in 16 4096; do
        cc -O2 -s -falign-functions=$alignment "$ROOT/samples/split.c" -o app
        prec -q -- ./app 3 | pcollapse >"$alignment.folded"
    done
    refute_contains "$(cat 16.folded)" "$(grep -om 1 '\[app+0x[0-9a-f]*000\]' 4096.folded | tail -n 1)"
    pdiff --fail-slower 20% --fail-over 20% -o both 16.folded 4096.folded
}
