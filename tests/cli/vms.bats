#!/usr/bin/env bats
# What Java and node have in common: what is said where they are not read, and deep stacks.

load common
load recording
load stacks
load interpreters
load unprivileged

TRAMPOLINES="the interpreter's entry stands for every function that it runs"

named_percent() {
    sed -n 's/.* \([0-9]*\)\.[0-9]% named frames.*/\1/p' messages
}

@test "node's trampoline is not counted as a name, live or in a recording, and the remedy works" {
    needs_command node
    local program=(node --jitless "$FIXTURES/node/bakery.js" 300)
    record --no-runtimes -- "${program[@]}"
    grep -q Builtins_InterpreterEntryTrampoline samples || skip "this node is stripped"
    assert_contains "$(<messages)" "$TRAMPOLINES"
    assert_between "$(named_percent)" 10 80
    prec --no-runtimes -o recording -- "${program[@]}" 2>messages
    assert_between "$(named_percent)" 10 80
    record -- "${program[@]}"
    refute_contains "$(<messages)" "$TRAMPOLINES"
    assert_between "$(named_percent)" 95 100
}

@test "nor is the interpreter in Java's map" {
    needs_command java javac
    javac -d . "$RUNTIMES/Bakery.java"
    record -- java -Xint -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit Bakery 300
    sed -n 's|.*(\(/tmp/perf-[0-9]*\.map\))$|\1|p' samples | sort -u | xargs -r rm -f
    assert_share folded ';Interpreter;Interpreter' 30 100
    assert_contains "$(<messages)" "$TRAMPOLINES"
}

@test "a VM whose memory may not be read gets a notice, and the remedy works" {
    needs_root
    needs_command node
    cc -shared -fPIC "$RUNTIMES/private.c" -o private.so
    publish private.so "$FIXTURES"/node/{bakery.js,kitchen.js,package.json}
    unprivileged "$PUBLIC/may-sample" user || skip "ordinary users may not sample"
    local program=(env LD_PRELOAD="$PUBLIC/private.so" node "$PUBLIC/bakery.js" 300)
    record_unprivileged -- "${program[@]}"
    assert_contains "$(<messages)" "whose memory this user may not read (sudo would)"
    assert_share folded '[.]js' 0 0
    record -- "${program[@]}"
    assert_share folded "$(frames knead stir)" 20 70
}

@test "a frame that a runtime could not name folds as unknown" {
    printf '%s\n' 'java 1/1 1.000000: 1 cpu-clock:' $'\t2 [unknown] ([java])' \
        $'\t1 Oven.bake (Oven.java) ([java])' '' | pcollapse -q --count >folded
    assert_equal "$(grep -v '^#' folded)" 'java;Oven.bake (Oven.java);[unknown] 1'
}

# assert_deep FUNCTION: most stacks that burn have all its 2,001 calls, and reach their root.
assert_deep() {
    grep -E "$(frames burn)" folded >burning
    awk -F ';' -v name="$1" '{ calls = 0; for (i = 1; i <= NF; i++) calls += index($i, name " (") == 1 }
        calls == 2001 && $2 != "[truncated]" { sub(/.* /, ""); print "whole " $0; next }
        { sub(/.* /, ""); print "cut " $0 }' burning >judged
    assert_share judged '^whole' 60 100
}

@test "a stack that outgrows the copy is whole and named, in node" {
    needs_root
    needs_command node
    cat >deep.js <<'JS'
function burn() { for (const end = Date.now() + 1500; Date.now() < end; ); return 0; }
function dive(depth) { return depth ? dive(depth - 1) + 1 : burn(); }
dive(2000);
JS
    record -F 250 -- node deep.js
    assert_deep dive
}

@test "and in Java" {
    needs_root
    needs_command java javac
    cat >Deep.java <<'JAVA'
class Deep {
    static int burn() { for (long end = System.nanoTime() + 1500000000L; System.nanoTime() < end; ); return 0; }
    static int dive(int depth) { return depth > 0 ? dive(depth - 1) + 1 : burn(); }
    public static void main(String[] arguments) { dive(2000); }
}
JAVA
    javac Deep.java
    record -F 250 -- java Deep
    assert_deep Deep.dive
}
