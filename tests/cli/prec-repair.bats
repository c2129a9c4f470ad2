#!/usr/bin/env bats
# What the records miss is read from /proc. Until then it is unknown, and never wrong.

load common
load recording
load stacks

teardown() {
    [[ ! -s pid ]] || rm -f "/tmp/perf-$(<pid).map"
    common_teardown
}

# Two programs with their code at the same addresses, under other names.
build_twins() {
    build earlier "$ROOT/samples/split.c" -static -Dknead=stale -Dproof=stale_too
    build later "$ROOT/samples/split.c" -static
}

# lose_exec PREC_ARGUMENT...: the exec of `later` comes while prec is stopped and its rings are full.
lose_exec() {
    cat >launcher.c <<'C'
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>
int stale(void), __real_main(int, char **);
int __wrap_main(int argc, char **argv)
{
    stale();
    kill(getppid(), SIGSTOP);
    if (system(argv[1]) == 0)
        execl("./later", "later", "15", NULL);
    return 1;
}
C
    build_twins
    build earlier "$ROOT/samples/split.c" launcher.c -static -Dknead=stale -Dproof=stale_too -Wl,--wrap=main
    local cpu
    cpu=$(taskset -cp $$ | grep -o '[0-9]*$')
    start_recording "$@" -- taskset -c "$cpu" ./earlier "'$PROGRAMS/remap' 20000 0"
    wait_until pgrep -x -P "$RECORDER" later
    sleep 0.2
    kill -CONT "$RECORDER"
    assert_exits 0 "$RECORDER"
}

# `earlier` runs only `stale`, for 60 ms.
assert_later_is_itself() {
    assert_between "$(weight folded '^later;.*;main;(bake|cool)')" 900 1700
    assert_between "$(weight folded ';stale')" 1 80
    assert_equal "$(weight folded 'stale_too|^earlier;.*;(bake|cool)')" 0
}

@test "after a lost exec the process is read again, and never named as its earlier image" {
    lose_exec
    fold_samples
    assert_later_is_itself
    assert_matches "$(<messages)" '[0-9]+ records of forks, execs and mappings were lost'
    assert_equal "$(weight folded '^:[0-9]+;.*;main;')" 0
}

@test "a recording holds the repair, for pscript and for perf" {
    lose_exec -o recording
    pscript -q recording >samples
    fold_samples
    assert_later_is_itself
    needs_perf
    perf script -i recording 2>/dev/null | pcollapse -q --count >folded
    assert_later_is_itself
}

@test "a flood of samples loses no record of a task" {
    build_twins
    record -m 128K -- sh -c "kill -STOP \$PPID; ./earlier 2; (sleep 0.1; kill -CONT \$PPID) & exec ./later 5"
    assert_between "$(total lost)" 100 500
    refute_contains "$(<messages)" 'records of forks'
    assert_equal "$(weight folded '^:|truncated\];\[unknown')" 0
    assert_between "$(weight folded '^later;.*;main;')" 200 520
}

@test "code that was moved without a record is found" {
    # shellcheck disable=SC2016 # for the inner shell
    record -- sh -c 'echo $$ >pid; echo "10000000 1000 moved_code" >/tmp/perf-$$.map; exec "$0" 1000 moved' \
        "$PROGRAMS/generated"
    assert_between "$(weight folded ';moved_code$')" 600 1100
}

@test "children that are forked during the attach are known" {
    cat >forker.c <<'C'
#include "spin.h"
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>
static void *idle(void *unused) { for (;;) pause(); return unused; }
KEEP void in_child(void) { usleep(300000); spin(3); }
int main(void)
{
    pthread_t thread;
    signal(SIGCHLD, SIG_IGN);
    /* So that the attach takes a while. */
    for (int i = 0; i < 200; i++)
        pthread_create(&thread, NULL, idle, NULL);
    puts("ready");
    for (fflush(stdout);; usleep(4000))
        if (!fork())
            in_child(), _exit(0);
}
C
    build forker forker.c
    start ./forker >said
    wait_until test -s said
    record_user -p $! --duration 0.6
    assert_between "$(weight folded ';main;in_child')" 100 1e9
    assert_equal "$(weight folded '^:|\[unknown\]')" 0
}

# in_foreign_proc COMMAND...: runs it as pid 1 of a namespace whose /proc is its parent's. There,
# the next pids are those of other programs.
in_foreign_proc() {
    needs_namespaces
    # shellcheck disable=SC2016 # for the inner shell
    unshare --pid --fork --mount-proc sh -c 'for i in 1 2 3 4; do sleep 60 & done; unshare --pid --fork "$@"; exit' - "$@"
}

@test "a /proc of another pid namespace is not believed" {
    in_foreign_proc sh -c "'$SAMPLES/split' 100 & sleep 0.1; prec -p \$! --duration 0.4 >samples"
    fold_samples
    assert_share folded "^split;$START;main;" 99 100
}

@test "without the right to mount its own, an attach is refused and a command is still recorded" {
    needs_root
    local limited='setpriv --bounding-set=-sys_admin'
    run -1 in_foreign_proc sh -c "'$SAMPLES/split' 100 & $limited prec -p \$! --duration 0.4"
    assert_matches "$output" '/proc is missing, or is that of another pid namespace.*unshare --mount-proc'
    in_foreign_proc sh -c "$limited prec -- '$SAMPLES/split' 3 >samples"
    fold_samples
    assert_share folded "^split;$START;main;" 97 100

    in_foreign_proc unshare --mount-proc sh -c "'$SAMPLES/split' 100 & $limited prec -p \$! --duration 0.4 >samples"
    fold_samples
    assert_share folded "^split;$START;main;" 97 100
}

# bats test_tags=alone
@test "tasks outside the pid namespace are not taken for one program, or for the idle task" {
    needs_namespaces
    needs_system_sampling
    start sh -c "while :; do '$SAMPLES/split' 1; done >/dev/null"
    unshare --pid --fork --mount-proc prec -a --duration 0.5 >samples 2>messages
    fold_samples
    assert_between "$(weight folded '^:0;\[truncated\]')" 100 1e9
    assert_equal "$(weight folded '^swapper|knead|proof')" 0
    assert_contains "$(<messages)" "outside the recorder's pid namespace"
}

@test "a time namespace loses no samples, whichever way its clock is set" {
    unshare --time --fork true 2>/dev/null || skip "needs the right to make a time namespace"
    local offset
    for offset in -3 86400; do
        unshare --time --monotonic $offset --fork prec -q -m 1M --wall -- "$SAMPLES/split" 6 >samples
        pcollapse -q samples >folded
        assert_between "$(weight folded ';main;.*spin')" 0.55e9 10e9
        assert_between "$(total lost)" 0 30
    done
    start sleep 1000
    wait_until is_asleep $!
    unshare --time --monotonic 86400 --fork prec -q --off-cpu -p $! --duration 0.3 | pcollapse -q >folded
    assert_between "$(weight folded)" 0.25e9 3e9
}

@test "reading /proc again keeps what the records know better: the file behind moved text" {
    needs_x86_64
    cat >mover.c <<'C'
#include "spin.h"
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
extern char __executable_start[], etext[];
KEEP void work(void) { spin(600); }
int main(void)
{
    char *text = __executable_start + 4096;
    size_t size = (size_t)(etext - text + 4095) & ~(size_t)4095;
    char *copy = mmap(NULL, size, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mremap(memcpy(copy, text, size), size, size, MREMAP_MAYMOVE | MREMAP_FIXED, text);
    /* So many new mappings have it read again. */
    for (long i = 0; i < 600; i++)
        mmap((char *)0x7000000000 + 8192 * i, 4096, PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    work();
    return 0;
}
C
    build mover mover.c -Wl,-z,separate-code
    record -- "$PROGRAMS/clocked" all ./mover
    assert_between "$(weight folded "$START;main;work")" 500 $(($(<all) * 105 / 100))
}
