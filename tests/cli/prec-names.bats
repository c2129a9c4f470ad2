#!/usr/bin/env bats
# Where prec finds the names of frames.

load common
load recording

@test "names come from .symtab" {
    compile split split
    record -- ./split 1
    assert_share_or_retry folded ';main;bake;knead(;|$)' 50 70
}

@test "a stripped program is named from .dynsym" {
    compile split split -rdynamic -s
    record -- ./split 1
    assert_share_or_retry folded ';main;bake;knead(;|$)' 50 70
}

@test "a program with no names at all is unwound, and the notice says which file lacks them" {
    compile split split -s
    record -- ./split 1
    local unnamed=';\[split\+0x[0-9a-f]+\]'
    assert_share folded "$unnamed$unnamed$unnamed\$" 80 100
    assert_share folded truncated 0 5
    assert_matches "$(<messages)" 'frames have no name in [^:]*/split: '
}

@test "names and inlines come from a separate debug file" {
    compile split split -g
    objcopy --only-keep-debug split split.debug
    objcopy --strip-all --add-gnu-debuglink=split.debug split
    record -- ./split 1
    assert_share_or_retry folded ';main;bake;knead;spin' 50 70
}

@test "the debug file of another build is not believed" {
    compile split split -g
    objcopy --only-keep-debug split split.debug
    objcopy --strip-all --add-gnu-debuglink=split.debug split
    compile other split -g -Dknead=wrong
    objcopy --only-keep-debug other split.debug
    record -- ./split 1
    assert_share folded ';wrong' 0 0
}

@test "inlined calls are marked, and their host keeps its object" {
    record -- "$SAMPLES/split" 1
    assert_matches "$(<samples)" $' spin[+0-9a-fx]* \\(inlined\\)\n\t *[0-9a-f]+ knead[+0-9a-fx]* \\(/[^\n]*/split\\)'
}

@test "--no-inline leaves inlined calls out" {
    record --no-inline -- "$SAMPLES/split" 1
    refute_contains "$(<samples)" '(inlined)'
    assert_share_or_retry folded ';main;bake;knead$' 50 70
}

@test "frames in the vdso are named and unwound" {
    record -- "$PROGRAMS/places" vdso
    assert_share folded '^places;_start;.*;main;read_clock' 90 100
    assert_matches "$(<samples)" '_clock_gettime\+0x[0-9a-f]+ \(\[vdso\]\)'
}

@test "kernel frames are named from kallsyms" {
    needs_kernel_sampling
    record -- "$PROGRAMS/places" kernel
    assert_matches "$(<samples)" ' vfs_read\+0x[0-9a-f]+ \(\[kernel.kallsyms\]\)'
}

@test "C++ is demangled, without argument lists" {
    record -- "$PROGRAMS/oven"
    assert_contains "$(<samples)" ' bakery::Oven<int>::heat+0x'
    assert_share folded ';main;\(anonymous namespace\)::Timer::operator\(\);bakery::Oven<int>::heat;spin' 85 100
}

@test "--signatures keeps argument lists, through pcollapse too" {
    record --signatures -- "$PROGRAMS/oven"
    assert_contains "$(<samples)" ' bakery::Oven<int>::heat(int, char const*)'
    assert_share folded '::heat\(int, char const\*\)' 85 100
}

@test "Rust is demangled, in the default scheme and in v0" {
    needs_command rustc
    for scheme in "" -Csymbol-mangling-version=v0; do
        rustc -O ${scheme:+"$scheme"} "$ROOT/tests/programs/rye.rs" -o rye
        record -- ./rye
        assert_share folded '^rye;_start;.*;rye::main;<rye::Dough as rye::Knead>::knead(;|$)' 80 100
    done
}

@test "a program under an awkward path is named" {
    mkdir "new (copy) 2"
    cp "$SAMPLES/split" "new (copy) 2/a b;c) 7"
    record -- "new (copy) 2/a b;c) 7" 1
    assert_share_or_retry folded '^a_b:c\)_7;_start;.*;main;bake;knead;spin' 50 70
}

@test "a thread whose name looks like a comment keeps its samples" {
    cp "$SAMPLES/split" "# split"
    record -- "./# split" 1
    assert_matches "$(pcollapse --bare --pid samples)" 'split-[0-9]+;_start;.*;knead'
}

@test "a running program whose file was replaced keeps its own names" {
    cp "$SAMPLES/split" split
    start ./split 1000
    local pid=$!
    wait_until grep -qx split "/proc/$pid/comm"
    cp --remove-destination "$SAMPLES/deep" split
    start_recording -p "$pid"
    wait_until has_sampled knead 20
    stop_recording
    assert_share folded '^split;_start;.*;main;(bake|cool)' 90 100
}

@test "no other program is run to find them" {
    PATH=/nowhere "$BUILD/bin/prec" -- "$PROGRAMS/oven" >samples
    assert_contains "$(<samples)" ' bakery::Oven<int>::heat+0x'
    assert_contains "$(<samples)" '(inlined)'
}
