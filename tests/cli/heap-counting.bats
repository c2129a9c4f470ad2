#!/usr/bin/env bats
# What --heap and --leaks count, and on which stacks.

load common
load recording
load heap

@test "--heap gives known shares and the total, in bytes" {
    record --heap -m 512M -- "$SAMPLES/hoard"
    assert_contains "$(<samples)" '# event : name = heap, unit = bytes, period = 131072'
    assert_equal "$(total lost)" 0
    assert_bytes . 1900000000 2100000000
    assert_share folded '^hoard;_start;.*;main;churn_big;[^;]*malloc$' 57 63
    assert_share folded ';main;churn_small;' 27 33
    assert_share folded ';main;leak;' 8 12
    refute_contains "$(<samples)" libprec-heap
}

@test "--leaks gives what was never freed" {
    record --leaks -m 512M -- "$SAMPLES/hoard"
    assert_share folded ';main;leak;' 100 100
    assert_bytes . 170000000 230000000
}

@test "blocks far below the interval, near it and far above it all get their true weight" {
    record --heap -c 16K -m 512M -- "$ALLOCATIONS" sizes
    assert_bytes ';freed_small;' 73000000 87000000
    assert_bytes ';freed_medium;' 73000000 87000000
    assert_bytes ';freed_huge;' 80000000
}

@test "threads and forks that allocate less than an interval are sampled independently" {
    record --heap -c 2000 -- "$ALLOCATIONS" brief
    assert_bytes '^keeper;.*;kept_in_thread;' 260000 540000
    assert_bytes ';kept_in_child;' 260000 540000
}

@test "each function of the malloc family counts once, and is the leaf" {
    record --heap "${EVERY[@]}" -- "$ALLOCATIONS" family
    assert_bytes ';kept_malloc;[^;]*malloc$' 20000
    assert_bytes ';kept_calloc;[^;]*calloc$' 20000
    assert_bytes ';kept_realloc;[^;]*realloc$' 40000
    assert_bytes ';kept_reallocarray;' 20000
    assert_bytes ';kept_posix_memalign;[^;]*posix_memalign$' 20000
    assert_bytes ';kept_pvalloc;[^;]*pvalloc$' 20000
    assert_bytes ';freed_malloc;' 500
    assert_share folded truncated 0 0
    refute_contains "$(<samples)" libprec-heap
}

@test "free and realloc end a block, also from another thread or to size 0, unless they fail" {
    record --leaks "${EVERY[@]}" -- "$ALLOCATIONS" family
    assert_family_leaks
}

@test "threads that race to resize and free each other's blocks leave no false leak" {
    record --heap -c 50K -- "$ALLOCATIONS" trade
    assert_share folded ';trade_blocks;' 95 100
    record --leaks -c 500 -- "$ALLOCATIONS" trade
    assert_bytes ';trade_blocks;' 0
}

@test "each form of new counts once, each form of delete frees, and failure throws" {
    record --heap "${EVERY[@]}" -- "$PROGRAMS/operators"
    assert_forms 10240
    assert_bytes ';form_.*libprec-heap' 0
    record --leaks "${EVERY[@]}" -- "$PROGRAMS/operators"
    assert_forms 5120
}

# assert_works_over LIBRARY
assert_works_over() {
    needs_plain_build
    needs_library "$1"
    LD_PRELOAD=$1 record --leaks "${EVERY[@]}" -- "$PROGRAMS/operators"
    assert_forms 5120
    assert_contains "$(<samples)" "$1"
    LD_PRELOAD=$1 record --heap "${EVERY[@]}" -- "$PROGRAMS/operators"
    assert_forms 10240
    build_allocations linked -Wl,--no-as-needed "$(library "$1")"
    record --leaks "${EVERY[@]}" -- ./linked family
    assert_family_leaks
    assert_contains "$(<samples)" "$1"
}

@test "the same holds over jemalloc, preloaded or linked" {
    assert_works_over libjemalloc.so.2
}

@test "the same holds over tcmalloc, preloaded or linked" {
    assert_works_over libtcmalloc_minimal.so.4
}

@test "jemalloc's own functions count, and a weak reference to them works without it" {
    needs_plain_build
    needs_library libjemalloc.so.2
    for allocator in libjemalloc.so.2 ''; do
        LD_PRELOAD=$allocator record --leaks "${EVERY[@]}" -- "$ALLOCATIONS" extended
        assert_bytes ';kept_mallocx;' 2000
        assert_bytes ';kept_rallocx;' 3000
        assert_bytes ';freed_' 0
    done
}

@test "a C++ plug-in of a C program can allocate, delete and throw" {
    c++ -std=c++17 -O1 -shared -fPIC -I"$ROOT/samples" "$ROOT/tests/programs/operators.cc" -o first.so
    cp first.so second.so
    record --leaks "${EVERY[@]}" -- "$ALLOCATIONS" plug-ins
    assert_forms 10240
}

@test "a program built with musl is sampled" {
    needs_command musl-gcc
    COMPILER=musl-gcc build_allocations with-musl -idirafter /usr/include -idirafter "/usr/include/$(cc -dumpmachine)"
    record --leaks "${EVERY[@]}" -- ./with-musl family
    assert_family_leaks
}

@test "a program built with AddressSanitizer runs, and is sampled" {
    c++ -std=c++17 -O1 -fsanitize=address -I"$ROOT/samples" "$ROOT/tests/programs/operators.cc" -o checked
    ASAN_OPTIONS=${ASAN_OPTIONS-}:detect_leaks=0 record --leaks "${EVERY[@]}" -- ./checked
    assert_forms 5120
}

@test "Rust is sampled through the system's allocator" {
    needs_command rustc
    echo '#[inline(never)] fn grow() { std::mem::forget(vec![1u8; 5_000_000]) } fn main() { grow() }' >grow.rs
    rustc grow.rs
    record --leaks -- ./grow
    assert_bytes ';grow::main;grow::grow;' 5000000
}

@test "a fork leaves blocks with the parent, and an exec ends them" {
    record --leaks "${EVERY[@]}" -- "$ALLOCATIONS" forks
    assert_bytes ';kept_malloc;' 7000
    assert_bytes ';kept_in_child;' 10000
    assert_bytes ';kept_late;' 6000
    assert_equal "$(pcollapse -q --pid samples | count_lines ';kept_in_child;')" 10
    awk '/ leaks: $/ { print $4 }' samples | sort -c -n
}

@test "leaks are reported when the process is killed" {
    start_recording --leaks "${EVERY[@]}" -- "$ALLOCATIONS" serve
    wait_until grep -qx '[0-9]*' messages
    kill -KILL "$(<messages)"
    assert_exits 137 "$RECORDER"
    fold_samples
    assert_bytes ';kept_malloc;' 7000
    assert_bytes '^keeper;.*;kept_in_thread;' 1000
}

@test "what is held when the recording ends is a leak, though it is freed afterwards" {
    mkfifo control
    start_recording --leaks "${EVERY[@]}" --control fifo:control -- "$ALLOCATIONS" serve
    wait_until grep -qx '[0-9]*' messages
    echo stop >control
    assert_exits 0 "$RECORDER"
    fold_samples
    assert_bytes ';kept_malloc;' 7000
}

@test "while sampling is disabled, allocations do not count but frees do" {
    mkfifo control ack
    start_recording --leaks "${EVERY[@]}" --control fifo:control,ack -- "$ALLOCATIONS" flood
    wait_until test -e ready
    echo disable >control
    read -r <ack
    touch go end
    assert_exits 0 "$RECORDER"
    fold_samples
    assert_bytes ';kept_late;' 3000
    assert_bytes ';(kept_malloc|freed_huge);' 0
}

@test "deep stacks are whole, in any thread, unless --call-graph has a size" {
    record --heap "${EVERY[@]}" -- "$ALLOCATIONS" deep
    assert_bytes ';kept_malloc;' 3000
    assert_share folded truncated 0 0
    assert_equal "$(awk -F ';descend;' '/kept_malloc/ { print gsub(/;descend(_in_thread)?/, "") }' folded | sort -n | tail -n 1)" 501
    record --heap "${EVERY[@]}" --call-graph dwarf,8192 -- "$ALLOCATIONS" deep
    assert_bytes 'truncated.*;kept_malloc;' 2000
}

@test "the stacks of coroutines and signal handlers are read to their ends, and no further" {
    record --heap "${EVERY[@]}" -- "$ALLOCATIONS" other-stacks
    assert_bytes ';coroutine;(descend;)+kept_malloc;' 2000
    assert_bytes ';on_signal;(descend;)+kept_malloc;' 2000
}

@test "Python's frames are those of the moment of allocation" {
    needs_command /usr/bin/python3
    printf '%s\n' 'def rye(): return bytearray(1999999)' 'def spelt(): return bytearray(2999999)' \
        'import time; time.sleep(0.2)' 'for i in range(100): rye(); spelt()' >grains.py
    record --heap -c 64K -- /usr/bin/python3 grains.py
    assert_bytes ';<module> \(grains.py\);rye \(grains.py\);.*alloc$' 200000000 200500000
    assert_bytes ';<module> \(grains.py\);spelt \(grains.py\);.*alloc$' 300000000 300500000
}

@test "node's frames are named" {
    needs_command node
    # It then sleeps, as a collection or an exit would take the names away.
    echo 'function rye() { return Buffer.alloc(4e6); } rye(); Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);' >grains.js
    start_recording --heap -- node grains.js
    wait_until grep -q ' 4000000 heap:' samples
    kill -TERM "$RECORDER"
    assert_exits 143 "$RECORDER"
    fold_samples
    assert_bytes ';rye \([^;]*grains.js\);.*;node::NodeArrayBufferAllocator::Allocate;[^;]*$' 4000000
}

@test "a recording gives the same stacks and lines, and perf reads it" {
    prec -q --leaks "${EVERY[@]}" -o leaks.data -- "$ALLOCATIONS" family
    pscript -q leaks.data >samples
    assert_contains "$(<samples)" 'name = leaks, unit = bytes'
    fold_samples
    assert_family_leaks
    assert_matches "$(pscript -q --srcline leaks.data | pcollapse -q)" ';kept_calloc:[^;]*allocations.c:[0-9]+;'
    needs_perf
    perf script -i leaks.data | pcollapse -q >folded
    assert_family_leaks
}

@test "a recording names a leak whose plug-in was replaced by another" {
    for name in first second; do
        echo "void *malloc(unsigned long); void *kept; void in_$name(void) { kept = malloc(900); } int enter(void) { in_$name(); return 0; }" |
            cc -shared -fPIC -x c - -o $name.so
    done
    prec -q --leaks "${EVERY[@]}" -o leaks.data -- "$ALLOCATIONS" plug-ins
    pscript -q leaks.data | pcollapse -q >folded
    assert_bytes ';enter;in_first;' 900
    assert_bytes ';enter;in_second;' 900
}

@test "a recording names the thread of a leak, which ended long before" {
    prec -q --leaks "${EVERY[@]}" --duration 2.3 -o leaks.data -- "$ALLOCATIONS" serve >/dev/null
    pscript -q leaks.data | pcollapse -q >folded
    assert_bytes '^keeper;.*;kept_in_thread;' 1000
}

@test "rotated files hold every byte once, and make a timeline" {
    prec -q --heap "${EVERY[@]}" -o heap.data --switch-output=100ms -- \
        sh -c "$ALLOCATIONS late; sleep 0.3; $ALLOCATIONS late"
    local files=(heap.data.*)
    ((${#files[@]} > 2))
    pscript -q "${files[@]}" | pcollapse -q --timeline >folded
    assert_bytes ';kept_late;' 6000
    assert_contains "$(<folded)" '# timeline '
}
