#!/usr/bin/env bats
# pcollapse --from: the stack dumps of other tools, real where the tool is installed.

load common
load folding

DUMPS=$FIXTURES/dumps

@test "bpftrace: a real profile, with its keys in either order and either style" {
    needs_command bpftrace
    bpftrace -e 'BEGIN { exit() }' >/dev/null 2>&1 || skip "bpftrace cannot run here"
    bpftrace -o dump -c "$(type -P dd) if=/dev/zero of=/dev/null bs=1M count=5000" -e '
        profile:hz:997 /pid == cpid/ {
            @usual[kstack, ustack, comm] = count();
            @other[comm, ustack(perf), kstack(perf)] = count();
        }'
    for map in usual other; do
        pcollapse -q --strict --from bpftrace --kernel --event-filter "@$map" dump >"$map"
        assert_share "$map" '^dd;.*;vfs_read_\[k\];' 30 100
        assert_equal "$(weight "$map")" \
            "$(awk '/^@/ { ours = index($0, map) } ours && /\]: / { n += $NF } END { print n }' \
                map="@$map" dump)"
    done
}

@test "bpftrace: other keys become the root, and each map is an event" {
    assert_folds --from bpftrace --kernel "idle 2
ovend;main;knead 5
tray_pool;[unknown];bakery::Oven<int>::heat;read;entry_SYSCALL_64_after_hwframe_[k];read_zero_[k] 7" \
        <"$DUMPS/bpftrace.txt"
    assert_folds --from bpftrace --event-filter @swapped \
        "ovend-4201;main;read;entry_SYSCALL_64_after_hwframe;read_zero 3" <"$DUMPS/bpftrace.txt"
}

@test "bpftrace: a histogram and a stack that was cut off are reported" {
    printf '%s\n' '@h[dd]:' '[4, 8)  9 |@@@|' '@[' ' read+1' ']: 2' '@[' ' write+1' >dump
    run -0 --separate-stderr pcollapse --from bpftrace dump
    assert_equal "$output" "read 2"
    assert_contains "${stderr-}" "dump:1: skipped 3 lines"
}

@test "dtrace: frames keep their module, and offsets merge" {
    # shellcheck disable=SC2016 # the backquotes are dtrace's
    assert_folds --from dtrace '0x401136;libc.so.1`__read;genunix`read;unix`mutex_enter 12
[unknown] 2
ovend;ovend`main;ovend`bakery::Oven<int>::heat;libc.so.1`__read 7' <"$DUMPS/dtrace.txt"
}

debug() {
    needs_command gdb
    gdb -batch -nx -ex 'set debuginfod enabled off' "$@" >dump 2>&1
    grep -q '^#0' dump || skip "gdb cannot run programs here"
}

@test "gdb: real backtraces, among other commands" {
    c++ -g -I"$ROOT/samples" "$ROOT/tests/programs/oven.cc" -o oven
    debug -ex 'break cpu_ms' -ex run -ex bt -ex 'bt full' -ex 'frame 1' -ex up ./oven
    assert_folds --from gdb \
        "main;(anonymous namespace)::Timer::operator();bakery::Oven<int>::heat;spin;cpu_ms 2" <dump
}

@test "gdb: a real dump of all threads" {
    debug -ex 'break in_thread' -ex run -ex 'thread apply all bt' "$PROGRAMS/family"
    pcollapse --strict --from gdb dump >folded
    assert_equal "$(weight folded '^family;')" 2
    assert_equal "$(weight folded ';in_thread$')" 1
}

@test "gdb: signals, unnamed frames, wrapped lines and colours" {
    local expected="ovend;main;bakery::Oven<int>::heat 1
tray_pool;[unknown];[libc.so.6];label;<signal handler called>;on_timer 1"
    assert_folds --from gdb "$expected" <"$DUMPS/gdb.txt"
    sed -E 's/(0x[0-9a-f]+|main|label)/\x1b[33m\1\x1b[m/g' "$DUMPS/gdb.txt" |
        assert_folds --from gdb "$expected"
}

@test "jstack: real dumps, of which the running threads are kept" {
    needs_command java jstack
    cat >Oven.java <<'JAVA'
public class Oven {
    static volatile long loaves;
    static void bake() { System.out.println("hot"); for (;;) loaves++; }
    public static void main(String[] arguments) throws Exception {
        Thread tray = new Thread(Oven::bake, "tray-1");
        tray.start();
        tray.join();
    }
}
JAVA
    start java Oven.java >said
    wait_until grep -q hot said
    jstack -l "$!" >dump
    jstack "$!" >>dump
    pcollapse -q --strict --from jstack dump >folded
    assert_equal "$(weight folded '^tray-1;java.lang.Thread.run;.*Oven.bake')" 2
    assert_equal "$(weight folded '^Finalizer;|^Reference_Handler;')" 0
    pcollapse --from jstack --event-filter all dump >folded
    assert_equal "$(weight folded '^main;.*;Oven.main')" 2
}

@test "jstack: states are events, and a deadlock report adds nothing" {
    assert_folds --from jstack \
        "ForkJoinPool-1-worker-1;java.lang.VirtualThread.runContinuation;jdk.internal.vm.Continuation.run 1" \
        <"$DUMPS/jstack.txt"
    assert_folds --from jstack --event-filter BLOCKED --tid --srcline \
        "tray-1-?/4202;java.lang.Thread.run:Thread.java:1583;org.example.Oven.load:Oven.java:30 1" \
        <"$DUMPS/jstack.txt"
}

@test "every format folds alike with CRLF and without indentation" {
    for format in bpftrace dtrace gdb jstack; do
        sed 's/^[ \t]*//; s/$/\r/' "$DUMPS/$format.txt" |
            assert_folds --from "$format" "$(pcollapse -q --from "$format" "$DUMPS/$format.txt")"
    done
}

@test "the wrong format is a failure" {
    for format in bpftrace dtrace gdb; do
        run -1 pcollapse --from "$format" "$DUMPS/jstack.txt"
        assert_contains "$output" "not from $format"
    done
}

@test "dtrace: frames with no module are frames, and a key is a root wherever it is" {
    # shellcheck disable=SC2016 # the backquotes are dtrace's
    printf '%s\n' '' '              Interpreter' '              java/lang/Thread.run()V' '                4' \
        '  node' '              knead at /a.js line 3' '              << entry >>' '                5' '' \
        '              libc.so.1`read+0x15' '              main+0x2b' '  oven 2                  6' |
        assert_folds --from dtrace --strict 'java/lang/Thread.run;Interpreter 4
node;<< entry >>;knead at /a.js line 3 5
oven_2;main;libc.so.1`read 6'
}

# ends STATE DUMP: the thread and the leaf of each stack. The dumps are real ones, less some threads.
ends() {
    pcollapse -q --bare --strict --from jstack --event-filter "$1" "$DUMPS/$2" | sed 's/;.*;/;/' | paste -sd ,
}

@test "jstack: a mounted virtual thread stands on its carrier" {
    assert_equal "$(ends RUNNABLE java-25-jstack.txt)" 'ForkJoinPool-1-worker-2;Shop.knead 1'
    assert_matches "$(pcollapse -q --from jstack "$DUMPS/java-25-jstack.txt")" \
        ';java.util.concurrent.ForkJoinWorkerThread.run;.*;jdk.internal.vm.Continuation.run;jdk.internal.vm.Continuation.enter;.*;Shop.bake;'
}

@test "jstack: a dump to a file has each virtual thread once, as text or JSON, with no modules" {
    for dump in java-25-file.txt java-25-file.json; do
        assert_equal "$(ends RUNNABLE $dump)" '[virtual];Shop.knead 1'
        assert_equal "$(ends BLOCKED $dump)" 'tray_"2";Shop.nap 1'
        assert_equal "$(ends TIMED_WAITING $dump)" \
            'resting;java.lang.VirtualThread.parkNanos 1,tray-1;java.lang.Thread.sleepNanos0 1'
    done
}

@test "jstack: where there are no states, they are told from the stacks, with a notice" {
    assert_equal "$(ends RUNNABLE java-21-file.txt)" '[virtual];Shop.knead 1,tray_"2";Shop.nap 1'
    run -0 pcollapse --from jstack "$DUMPS/java-21-file.txt"
    assert_equal "$(count_lines 'has no states' <<<"$output")" 1
}

@test "jstack: the dumps of JMX and jhsdb" {
    for dump in java-17-jmx.txt java-17-jhsdb.txt; do
        assert_equal "$(ends RUNNABLE $dump)" 'baker;Shop.knead 1'
        assert_equal "$(ends BLOCKED $dump)" 'tray_"2";Shop.nap 1'
    done
    assert_contains "$(pcollapse -q --from jstack --event-filter WAITING "$DUMPS/java-17-jmx.txt")" 'door;[truncated];'
}
