#!/usr/bin/env bats
# Go: its runtime's table in each kind of build, and stacks that go from one stack to another.

load common
load recording
load stacks

GO_SOURCES=$FIXTURES/go
GO_MAIN='runtime\.goexit[^;]*;runtime\.main;main\.main'
STRIPPED='-ldflags=-s -w'

go_build() {
    needs_command go
    go build "$@"
}

# build_crossing ARGUMENT...: Go compiles C files only as part of a package.
build_crossing() {
    cp "$GO_SOURCES"/crossing.{go,c} .
    echo 'module crossing' >go.mod
    go_build -buildvcs=false "$@"
}

# record_go ARGUMENT...: with no signals to preempt it, as a handler has a stack of its own.
record_go() {
    GODEBUG=asyncpreemptoff=1 record_user "$@"
}

assert_mill_is_right() {
    assert_path 'main\.crush' "$GO_MAIN;main\.repeat;main\.grind;main\.sift;main\.crush"
    assert_path 'main\.nudge' "$GO_MAIN;main\.repeat;main\.spin;main\.turn;main\.nudge"
    assert_path '[^;]*sha256\.block[^;]*' "$GO_MAIN;main\.repeat;main\.weigh"
}

@test "leaves, prologues, and assembly that reuses the frame pointer have their callers" {
    go_build -o mill "$GO_SOURCES/mill.go"
    record_go -- ./mill
    assert_mill_is_right
}

@test "a stripped program has them too, and its inlined calls, whichever linker made it" {
    go_build -o mill -buildmode=pie "$STRIPPED" "$GO_SOURCES/mill.go"
    record_go -- ./mill
    assert_mill_is_right
    for mode in exe pie; do
        go_build -o mill -buildmode=$mode "$STRIPPED -linkmode=external" "$GO_SOURCES"/{mill,with_c}.go
        record_go -- ./mill
        assert_mill_is_right
    done
}

@test "the table is found where the linker leaves its pointers to relocations" {
    needs_command ld.lld
    go_build -o mill -buildmode=pie "$STRIPPED -linkmode=external -extldflags=-fuse-ld=lld" \
        "$GO_SOURCES"/{mill,with_c}.go
    record_go -- ./mill
    assert_mill_is_right
}

@test "a stripped program has the lines of its source" {
    go_build -o mill "$STRIPPED" "$GO_SOURCES/mill.go"
    prec -q -e cpu-clock:u -F 4000 -o recording -- ./mill
    pscript -F +srcline recording >samples
    local function line
    for function in crush sift grind; do
        line=$(grep -n "// line: $function" "$GO_SOURCES/mill.go")
        assert_equal "$(grep -A5 ' main\.crush' samples | grep -A1 " main\.$function" |
            grep -o 'mill\.go:[0-9]*' | sort -u)" "mill.go:${line%%:*}"
    done
}

@test "work on the thread's stack belongs to the goroutine that asked for it" {
    needs_x86_64
    go_build -o mill "$STRIPPED" "$GO_SOURCES/mill.go"
    GOMAXPROCS=1 record_go -- ./mill
    assert_path 'runtime\.ReadMemStats\.func1' \
        "$GO_MAIN;main\.repeat;main\.count;runtime\.ReadMemStats;runtime\.systemstack;runtime\.ReadMemStats\.func1"
}

@test "starting a program keeps its callers, though the return address leaves the stack" {
    needs_x86_64
    needs_kernel_sampling
    go_build -o launcher "$GO_SOURCES/launcher.go"
    GODEBUG=asyncpreemptoff=1 record -e cpu-clock -F 4000 -- ./launcher
    assert_path 'syscall\.rawVforkSyscall[^;]*;.*;copy_process' \
        "$GO_MAIN;syscall\.ForkExec;syscall\.forkExec;syscall\.forkAndExecInChild;syscall\.forkAndExecInChild1;syscall\.rawVforkSyscall[^;]*"
}

@test "a recording keeps the name of runtime.goexit" {
    go_build -o mill "$GO_SOURCES/mill.go"
    GODEBUG=asyncpreemptoff=1 prec -q -e cpu-clock:u -F 4000 -o recording -- ./mill
    pscript recording | pcollapse --count --bare >folded
    assert_path 'main\.grind' "$GO_MAIN;main\.repeat;main\.grind"
}

@test "with the frame pointers that the notice asks for, Go and C are followed through each other" {
    local calls_c='runtime\.cgocall;runtime\.asmcgocall[^;]*'
    CGO_CFLAGS='-O2 -fno-omit-frame-pointer' build_crossing -o crossing
    record_go -- ./crossing
    assert_path c_knead "$GO_MAIN;main\._Cfunc_c_work[^;]*;$calls_c;(_cgo_[^;]*;)?c_work;c_knead"
    assert_path 'main\.knead' "$GO_MAIN;main\._Cfunc_c_relay[^;]*;$calls_c;(_cgo_[^;]*;)?c_relay;GoWork;crosscall2;runtime\.cgocallback.*;main\.GoWork;main\.knead"
}

@test "a stripped library that a C program calls is named, and no caller is made up" {
    build_crossing -o libcrossing.so -buildmode=c-shared "$STRIPPED"
    build host "$GO_SOURCES/host.c" ./libcrossing.so
    record_go -- ./host
    assert_path 'main\.knead' "(\[truncated\]|$START;main;c_relay);GoWork;crosscall2;runtime\.cgocallback.*;main\.GoWork;main\.knead"
}
