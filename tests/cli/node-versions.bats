#!/usr/bin/env bats
# Which builds of node are read, and where their builtins may be.

load common
load recording
load stacks
load interpreters
load node

# copy_v8: copies the file that holds V8 here, as $V8. The array $COPY runs node with it.
copy_v8() {
    local program library
    program=$("$NODE" -p process.execPath)
    library=$("$NODE" -p 'process.report.getReport().sharedObjects.find(f => /libnode/.test(f)) ?? ""')
    V8=$PWD/$(basename "${library:-$program}")
    cp "${library:-$program}" "$V8"
    COPY=("$V8")
    [[ ! $library ]] || COPY=(env "LD_LIBRARY_PATH=$(dirname "$library")" "LD_PRELOAD=$V8" "$program")
}

# set_constant SYMBOL BYTE: changes the first byte of that variable in $V8.
set_constant() {
    local address offset start size type
    address=0x$(nm -D "$V8" | awk -v name="$1" '$3 == name { print $1 }')
    while read -r type offset start _ size _; do
        if [[ $type == LOAD ]] && ((address >= start && address < start + size)); then
            printf '%b' "\\x$2" | dd of="$V8" bs=1 seek=$((address - start + offset)) conv=notrunc status=none
        fi
    done < <(readelf -lW "$V8")
}

# assert_notice TEXT: the copy gets that, and native stacks.
assert_notice() {
    record -- "${COPY[@]}" "$SCRIPTS/bakery.js" 200
    assert_matches "$(<messages)" "$1, so its code is named only if it writes a perf map"
    assert_share folded '[.]js' 0 0
    assert_share folded ';node::Start;' 30 100
}

assert_builtins_are_known() {
    assert_always "$(frames go_lookup);Builtins_" "$(frames repeat go go_lookup);Builtins_"
    only "$(frames go)"
    assert_share chosen "$UNKNOWN|;Builtins_Interpreter" 0 5
}

@test "a stripped build has the same frames, if it exports the way to its builtins" {
    copy_v8
    strip "$V8"
    if [[ $(nm -D "$V8") == *DefaultEmbeddedBlobCode* ]]; then
        record_user -- "${COPY[@]}" "${INTERPRETED[@]}" "$SCRIPTS/calls.js" 500
        assert_builtins_are_known
    else
        assert_notice 'is stripped of the symbols that say where its builtins are'
    fi
}

@test "builtins are known in large pages, and in the copy that is made of them there" {
    record_user -- "$NODE" --use-largepages=silent --max-old-space-size=4096 "${BASELINE[@]}" "$SCRIPTS/calls.js" 500
    assert_builtins_are_known
}

@test "a build with pointer compression gets a notice" {
    copy_v8
    set_constant v8dbg_TaggedSizeLog2 02
    assert_notice 'this V8 [0-9.]+ is built with pointer compression'
}

@test "a version that is not known gets a notice" {
    copy_v8
    set_constant _ZN2v88internal7Version6minor_E 63
    # It would refuse its own snapshot, were it to run any code.
    record_user -- "${COPY[@]}" --v8-options
    assert_matches "$(<messages)" 'this V8 [0-9]+[.]99 is not that of node 18, '
}
