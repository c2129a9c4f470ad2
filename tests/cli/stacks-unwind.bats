#!/usr/bin/env bats
# Frames that are awkward to step through. Every sample must have the right callers, or none.

load common
load recording
load stacks
load tracing

FRAMES=$ROOT/tests/programs/frames.c

@test "a signal handler sits on the function that it interrupted" {
    record_user -- "$PROGRAMS/frames" same_stack
    assert_path bottom "$START;main;same_stack;await_timer;interrupted;[^;]+;on_timer;bottom"
}

@test "a handler on a stack of its own is truncated, and a larger copy is not advised" {
    for mode in stack_below stack_above; do
        record_user -- "$PROGRAMS/frames" $mode
        assert_path bottom '\[truncated\];(await_timer;)?interrupted;[^;]+;on_timer;bottom'
        assert_contains "$(<messages)" sigaltstack
        refute_contains "$(<messages)" dwarf,
    done
}

@test "frame pointers lead from a handler's own stack back to the thread's" {
    # The dynamic linker, which would bind a call in the handler, keeps no frame pointers.
    build frames "$FRAMES" "${FRAME_POINTERS[@]}" -Wl,-z,now
    record_user -- ./frames stack_below
    assert_path bottom "([^;]*libc[^;]*|$START);main;stack_below;await_timer;interrupted;[^;]+;on_timer;bottom"
    record_user -- ./frames stack_above
    assert_path bottom "($THREAD|start_thread);await_timer;interrupted;[^;]+;on_timer;bottom"
}

@test "alloca, with and without a realigned stack" {
    record_user -- "$PROGRAMS/frames" growing
    assert_path bottom "$START;main;growing;realigned;bottom"
}

@test "a call that never returns belongs to its caller, not to the next function" {
    build frames "$FRAMES" -fno-align-functions -fno-reorder-functions
    record_user -- ./frames never_returns
    assert_path bottom "$START;main;never_returns;last_words;bottom"
}

@test "samples in prologues and epilogues have the same callers as the rest" {
    for flags in -O2 -fno-omit-frame-pointer; do
        build frames "$FRAMES" $flags
        record_user -- ./frames brief_calls
        assert_path tiny_caller "$START;main;brief_calls;tiny_caller"
    done
}

@test "PLT stubs are named and unwound, from each linker" {
    needs_x86_64
    needs_command ld.lld
    for flags in -fuse-ld=bfd -fuse-ld=lld -Wl,-z,ibtplt -Wl,-z,now; do
        build plt "$STACKS/plt.c" -fno-toplevel-reorder "$flags"
        record -e page-faults:u -c 1 -- ./plt
        assert_path strlen@plt "$START;main;through_plt;strlen@plt"
    done
}

@test "unwind tables that come before their index, as gold and BOLT leave them" {
    needs_command ld.gold
    for layout in -pie -no-pie; do
        build split "$ROOT/samples/split.c" -g0 -fuse-ld=gold $layout
        assert_equal "$(readelf -SW split | grep -o ' \.eh_frame[_a-z]* ' | xargs)" '.eh_frame .eh_frame_hdr'
        record_user -- ./split 1
        assert_path knead "$START;main;bake;knead"
    done
}

@test "the dynamic linker's resolver is unwound" {
    LD_BIND_NOT=1 record_user --duration 0.3 -- "$PROGRAMS/frames" through_plt
    assert_path '(_dl_runtime_resolve|\[ld-)[^;]*' "($START;main;through_plt|[^[][^;]*|\[ld-[^;]*)"
    assert_share folded "^frames;$START;main;through_plt;(_dl_runtime_resolve|.ld-)" 80 100
}

@test "the vdso is unwound" {
    record_user -- "$PROGRAMS/frames" through_vdso
    assert_path '[^;]*clock_gettime[^;]*' "$START;main;through_vdso"
}

@test "a coroutine's stack is whole at its own root" {
    record_user -- "$PROGRAMS/frames" coroutine
    assert_path bottom '(__start_?context|\[libc[^;]*);in_coroutine;bottom'
}

@test "assembly with no unwind tables is followed as far as its instructions prove" {
    needs_x86_64
    build handwritten "$STACKS/handwritten.c" "$STACKS/handwritten.s" "${FRAME_POINTERS[@]}"
    record_user -- ./handwritten
    assert_path pushes "$START;main;repeat;pushes"
    assert_path framed "$START;main;repeat;framed"
    assert_path 'moves_stack;called_back' '\[truncated\];moves_stack'
    assert_path moves_stack "(\[truncated\]|$START;main;repeat);moves_stack"
}

@test "so is compiled code with symbols but no unwind tables" {
    needs_x86_64
    build frames "$FRAMES" -g0 -fno-asynchronous-unwind-tables -fno-unwind-tables
    record_user -- ./frames never_returns
    assert_path bottom "$START;main;never_returns;last_words;bottom"
    record_user -- ./frames brief_calls
    assert_path tiny_caller "$START;main;brief_calls;tiny_caller"
}

@test ".debug_frame serves where there is no .eh_frame: plain, compressed, or in a debug file" {
    for flags in -gz=none -gz=zlib; do
        build frames "$FRAMES" -fno-asynchronous-unwind-tables -fno-unwind-tables "$flags"
        record_user -- ./frames growing
        assert_path bottom "$START;main;growing;realigned;bottom"
    done
    move_debug_info frames frames.debug
    objcopy --add-gnu-debuglink=frames.debug frames
    record_user -- ./frames growing
    assert_path bottom "$START;main;growing;realigned;bottom"
}

@test "frame pointers carry a stack on past the end of the copy" {
    compile_with_frame_pointers deep
    record --duration 0.2 -e cpu-clock:u -- ./deep 100
    assert_path bottom "([^;]*libc[^;]*|$START);main(;descend){100};bottom"
    refute_contains "$(<messages)" truncated
}

@test "past the copy, a function with no frame pointer ends the stack, and is not skipped" {
    build frames "$FRAMES" "${FRAME_POINTERS[@]}" -Dmain=unused -c
    echo 'void growing(void); int main(void) { growing(); return 0; }' >main.c
    build mixed main.c frames -fomit-frame-pointer
    record_user --call-graph dwarf,256 -- ./mixed
    assert_path bottom '\[truncated\];((main;)?growing;)?realigned;bottom'
}

@test "musl, which has no unwind tables, is walked through, signals included" {
    needs_x86_64
    needs_command musl-gcc
    for flags in -static -pie; do
        COMPILER=musl-gcc build frames "$FRAMES" $flags
        record_user -- ./frames same_stack
        assert_path bottom '([^[][^;]*|\[(ld-musl|libc)[^;]*);(.*;)?main;same_stack;await_timer;interrupted;(__restore_rt|\[[^;]*);on_timer;bottom'
        record_user -- ./frames stack_above
        assert_share_or_retry folded '^frames;[^;]*(clone|libc|musl).*;await_timer;interrupted$' 5 40
    done
}

@test "a child keeps its parent's code, and a thread's names follow its renames" {
    record_user -- "$PROGRAMS/lives" spin name=second spin fork spin name=third spin
    assert_path work "$START;main;work"
    assert_share_or_retry folded '^lives;.*;work' 18 32
    assert_share_or_retry folded '^second;.*;work' 42 58
    assert_share_or_retry folded '^third;.*;work' 18 32
}

@test "exec from a second thread leaves nothing of the old program" {
    build before "$ROOT/tests/programs/lives.c" -no-pie
    build after "$FRAMES" -no-pie
    record_user -- ./before spin exec ./after growing
    assert_path work "$START;main;work"
    assert_path bottom "$START;main;growing;realigned;bottom"
    assert_share_or_retry folded '^after;.*;bottom' 55 75
}

@test "late in exec, the old program's address is not named from the new one" {
    needs_kernel_sampling
    build launcher "$ROOT/tests/programs/births.c" -static -no-pie
    cp launcher launched
    record -e cpu-clock -F 4000 -- ./launcher programs ./launched
    assert_between "$(weight folded '^launched;.*load_elf_binary')" 10 1e18
    assert_equal "$(count_lines -E '^launched;(.*;)?_*execve[; ]' folded)" 0
}

@test "nor where addresses are not randomised, and the new stack lies where the old one did" {
    needs_kernel_sampling
    setarch -R true || skip "cannot switch off address randomisation"
    build launcher "$ROOT/tests/programs/births.c" -static -no-pie
    cp launcher launched
    # With no environment, the old stack pointer is in the one page that the new stack has.
    record -e cpu-clock -F 4000 -- setarch -R env -i ./launcher programs ./launched
    assert_between "$(weight folded '^launched;.*load_elf_binary')" 10 1e18
    assert_equal "$(count_lines -E '^launched;(.*;)?_*execve[; ]' folded)" 0
}

@test "just after clone, the new thread is whole and its parent keeps its callers" {
    needs_x86_64
    needs_tracing
    in_tracefs prec -e raw_syscalls:sys_exit -c 1 -- "$PROGRAMS/births" threads >samples 2>messages
    fold_samples
    assert_path 'ret_from_fork[^;]*' '((__GI)?_*clone3?|\[libc[^;]*);ret_from_fork[^;]*'
    assert_path make_threads "$START;main;make_threads"
    refute_contains "$(<folded)" '[truncated]'
    assert_equal "$(weight folded '^births;((__GI)?_*clone3?|\[libc[^;]*);entry_SYSCALL')" 0
}

@test "a library loaded where another was gets its own names and unwind rules" {
    build rye.so "$STACKS/plugin.c" -shared -fPIC -DNAME=rye -DFRAME=200
    build oat.so "$STACKS/plugin.c" -shared -fPIC -DNAME=oat -DFRAME=900
    record_user -- "$PROGRAMS/lives" load=./rye.so load=./oat.so load=./rye.so
    assert_equal "$(grep 'run is at' messages | sort -u | wc -l)" 1
    assert_path '(rye|oat)' "$START;main;load;run;(rye|oat)"
    assert_share_or_retry folded ';oat' 27 39
}

has_call_stacks() {
    perf record -q -N --no-bpf-event --call-graph lbr -e cycles:u -o probe.data true 2>/dev/null
}

@test "--call-graph lbr gives stacks" {
    needs_perf
    has_call_stacks || skip "this CPU has no hardware call stacks"
    record --call-graph lbr -e cycles -- "$SAMPLES/split" 1
    assert_share_or_retry folded 'bake;knead' 40 80
}

@test "where it cannot, --call-graph lbr is refused with the reason before the command runs" {
    if "$PROGRAMS/may-sample" cycles; then
        needs_perf
        ! has_call_stacks || skip "this CPU has hardware call stacks"
    fi
    run -1 prec --call-graph lbr -e cycles -o recording -- touch ran
    assert_contains "$output" "no hardware call stacks"
    run -1 prec --call-graph lbr -- touch ran
    assert_contains "$output" "no hardware call stacks"
    [[ ! -e ran ]]
}
