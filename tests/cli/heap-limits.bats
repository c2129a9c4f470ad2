#!/usr/bin/env bats
# --heap and --leaks do the program no harm, and say what they could not count.

load common
load recording
load unprivileged
load heap

ADVICE='-e page-faults shows'

# assert_advice_works COMMAND...: which runs the scene "touch".
assert_advice_works() {
    assert_contains "$(<messages)" "$ADVICE"
    prec -q -e page-faults -c 1 -- "$@" | pcollapse -q >folded
    (($(weight folded ';touch(;|$)') >= 90))
}

# start_flood OPTION...: returns when prec has taken the first samples.
start_flood() {
    start_recording "$@" "${EVERY[@]}" -- "$ALLOCATIONS" flood
    wait_until test -e ready
}

@test "the command keeps its input, output, status and preloaded libraries" {
    run -7 prec -q --heap -o heap.data -- sh -c 'cat; exit 7' <<<rye
    assert_equal "$output" rye
    needs_plain_build
    run -0 env LD_PRELOAD=libm.so.6 prec -q --heap -o heap.data -- printenv LD_PRELOAD
    assert_matches "$output" '^/[^:]*/libprec-heap-[^:]*:libm.so.6$'
}

@test "the library leaves no file behind, and a recording inside another counts once" {
    needs_plain_build
    run -0 prec -q --heap -o heap.data -- printenv LD_PRELOAD
    [[ $output && ! -e $output ]]
    prec -q --heap -o outer.data -- prec -q --heap "${EVERY[@]}" -- "$ALLOCATIONS" late >samples
    fold_samples
    assert_bytes ';kept_late;' 3000
}

@test "the library is where no other user could put one in its place" {
    mkdir own
    # shellcheck disable=SC2016 # the inner shell expands it
    XDG_RUNTIME_DIR=$PWD/own record --heap -- sh -c 'stat -c %a%u "${LD_PRELOAD%/*}" >folder'
    assert_matches "$(<folder)" "^7[05][05]$EUID\$"
}

@test "a TMPDIR that LD_PRELOAD cannot name is passed over" {
    mkdir 'a b:c'
    TMPDIR="$PWD/a b:c" record --heap "${EVERY[@]}" -- "$ALLOCATIONS" late
    assert_bytes ';kept_late;' 3000
}

@test "a daemon starts programs as ever when prec has gone" {
    start prec --heap -o heap.data -- sh -c \
        "(until [ -e go ]; do sleep 0.02; done; $ALLOCATIONS family; echo \$? >status) >daemon.log 2>&1 &" 2>messages
    assert_exits 0 $!
    touch go
    wait_until test -s status
    rm "$(sed -n 's/.* will load \(.*\); remove it .*/\1/p' messages)"
    assert_equal "$(cat status daemon.log)" 0
}

@test "a child that is given no descriptors is sampled" {
    record --heap "${EVERY[@]}" -m 256M -- bash -c "exec 60>own; $ALLOCATIONS late; exec 60>&-; $ALLOCATIONS late"
    assert_bytes ';kept_late;' 6000
    [[ ! -s own ]]
}

@test "an ordinary user can, with a copy of prec alone" {
    publish "$ALLOCATIONS"
    needs_user_space_only
    record_unprivileged --leaks "${EVERY[@]}" -- "$PUBLIC/allocations" deep
    assert_bytes '^allocations;(_start|clone).*;kept_malloc;' 3000
    refute_contains "$(<messages)" 'user space only'
}

@test "a child that becomes another user is sampled" {
    needs_root
    publish "$ALLOCATIONS"
    mkdir -m 700 private
    TMPDIR=$PWD/private record --leaks "${EVERY[@]}" -- "${UNPRIVILEGED[@]}" "$PUBLIC/allocations" late
    assert_bytes ';kept_late;' 3000
    assert_equal "$(count_lines -E 'ld.so|not sampled' messages)" 0
}

@test "where the kernel forbids all events, the refusal says so and nothing runs" {
    run -1 "$PROGRAMS/without-perf-events" prec --heap -- touch ran
    assert_contains "$output" seccomp
    [[ ! -e ran ]]
}

@test "a sample is no point of cancellation, and needs few system calls" {
    for scene in cancelled sandboxed; do
        record --leaks "${EVERY[@]}" -- "$ALLOCATIONS" $scene
        assert_bytes ';kept_malloc;' 1000
    done
}

@test "the program runs on while prec is stopped; samples are counted as lost, and no free is" {
    start_flood --leaks
    kill -STOP "$RECORDER"
    touch go
    wait_until test -e 'done'
    kill -CONT "$RECORDER"
    touch end
    assert_exits 0 "$RECORDER"
    fold_samples
    assert_between $(($(weight folded ';kept_malloc;') / 1000 + $(total lost))) 5000 5005
    assert_between "$(total lost)" 3900 5005
    assert_contains "$(<messages)" 'totals are too low; use a larger -c, or a larger -m'
    assert_bytes ';freed_huge;' 0
    assert_bytes ';kept_late;' 3000
}

@test "a larger -m, as advised, loses none" {
    start_flood --heap -m 256M
    kill -STOP "$RECORDER"
    touch go end
    wait_until test -e 'done'
    kill -CONT "$RECORDER"
    assert_exits 0 "$RECORDER"
    fold_samples
    assert_bytes ';kept_malloc;' 5000000
}

@test "blocks that are too many to follow are counted, and a larger -c has room" {
    # shellcheck disable=SC2016 # the inner shell cuts the room for claims
    local cramped=(bash -c 'PREC_HEAP=${PREC_HEAP/,2097152,/,64,} exec "$0" touch' "$ALLOCATIONS")
    record --leaks "${EVERY[@]}" -- "${cramped[@]}"
    assert_contains "$(<messages)" 'too many sampled blocks were held at once; use a larger -c'
    assert_equal $(($(weight folded ';touch;') / 50000 + $(total lost))) 100
    record --leaks -c 2M -- "${cramped[@]}"
    assert_equal "$(total lost)" 0
}

@test "the program runs on when prec is killed, and so do those that it starts" {
    start_recording --leaks "${EVERY[@]}" -- sh -c \
        "echo \$LD_PRELOAD >library; $ALLOCATIONS flood && $ALLOCATIONS deep; echo \$? >status"
    wait_until test -e ready
    kill -KILL "$RECORDER"
    assert_exits 137 "$RECORDER"
    touch go end
    wait_until test -s status
    rm "$(<library)"
    assert_equal "$(cat status messages)" 0
}

@test "a program that writes over the shared memory harms neither itself nor prec" {
    for byte in 255 128 -1; do
        record --leaks "${EVERY[@]}" -m 256K -- "$ALLOCATIONS" scribble $byte
        assert_contains "$(<messages)" 'made no sense'
    done
}

@test "a static program is named, and the advice works" {
    build_allocations lone -static
    record --heap -- sh -c './lone touch; ./lone touch; true'
    assert_contains "$(<messages)" 'the heap of 2 programs (lone) was not sampled: a program cannot be reached if it is static'
    assert_advice_works ./lone touch
}

@test "a command that is not sampled is named while it runs" {
    start_recording --heap -- env -i sleep 60
    wait_until grep -q 'the heap of sleep is not being sampled: .*LD_PRELOAD was cleared' messages
    kill -INT "$RECORDER"
    assert_exits 130 "$RECORDER"
}

@test "an allocator in the executable is named, and the advice works" {
    echo 'static char pool[1 << 24], *top = pool; void free(void *block) {}
          void *malloc(unsigned long size) { return (top += size + 15 & -16) - (size + 15 & -16); }' >pool.c
    build_allocations pooled pool.c
    record --heap "${EVERY[@]}" -- ./pooled touch
    assert_contains "$(<messages)" '1 program (pooled) was not sampled: an allocator that is linked into the executable'
    assert_equal "$(total samples)" 0
    assert_advice_works ./pooled touch
}

@test "an executable that only takes malloc's address is sampled" {
    echo '#include <stdlib.h>
          void *(*volatile allocate)(size_t); int main(void) { allocate = malloc; return !allocate(900); }' |
        cc -fno-pie -no-pie -x c - -o plain
    record --heap "${EVERY[@]}" -- ./plain
    assert_bytes ';main;' 900
    refute_contains "$(<messages)" 'not sampled'
}

@test "Go is named, even where it is linked with C" {
    needs_command go
    echo 'package main; import _ "os/user"; func main() {}' >mill.go
    go build mill.go
    assert_contains "$(ldd mill)" libc.so
    record --heap -- ./mill
    assert_contains "$(<messages)" '1 program (mill) was not sampled: Go has a heap of its own'
    assert_contains "$(<messages)" "$ADVICE"
}

@test "a setuid command is named" {
    needs_root
    publish "$ALLOCATIONS"
    needs_user_space_only
    [[ $(findmnt -no OPTIONS -T "$PUBLIC") != *nosuid* ]] || skip "/tmp is mounted nosuid"
    install -m 4755 -o 65533 /bin/true "$PUBLIC/raised"
    record_unprivileged --heap -- "$PUBLIC/raised"
    assert_contains "$(<messages)" '1 program (raised) was not sampled: a setuid program'
    refute_contains "$(<messages)" ld.so
}

@test "a program in another pid namespace is named, and not taken for one of ours" {
    unshare -pf --mount-proc true 2>/dev/null || skip "needs to make a pid namespace"
    record --heap "${EVERY[@]}" -- unshare -pf --mount-proc sh -c "$ALLOCATIONS late; true"
    assert_contains "$(<messages)" allocations
    assert_bytes ';kept_late;' 0
    assert_equal "$(total lost)" 0
}

@test "memory that does not come from malloc is pointed out" {
    record --heap -- "$ALLOCATIONS" mapped
    assert_matches "$(<messages)" "a process grew to [0-9]+ MiB, but only 0 MiB came from malloc.*$ADVICE"
}

@test "an empty profile advises a smaller -c, which works" {
    record --leaks -c 1G -- "$ALLOCATIONS" extended
    assert_contains "$(<messages)" 'no block was sampled, and one is sampled in about 1073741824 bytes; use a smaller -c, or -c 1'
    record --leaks -c 1 -- "$ALLOCATIONS" extended
    assert_bytes ';kept_mallocx;' 2000
}

@test "options that cannot go with them are wrong usage" {
    for target in "-p $$" "-p $$ -- true" '-a -- true' ''; do
        # shellcheck disable=SC2086 # several words
        run -2 prec --heap $target
        assert_contains "$output" 'for what is running already, use -e page-faults'
    done
    for options in '--heap --leaks' '--heap --wall' '--leaks -e cycles' '--heap -F 99' '--heap -c 2G' \
        '--heap -c 0K' '--heap --call-graph fp' '-c 4K'; do
        # shellcheck disable=SC2086 # several words
        run -2 prec $options -- true
    done
}
