#!/usr/bin/env bats
# Which builds of Ruby are read, and by what layout.

load common
load recording
load stacks
load interpreters
load ruby

# Leaves a copy of Ruby's shared library, whose path is $LIBRARY.
copy_library() {
    local original
    original=$(files_of "$RUBY" | grep libruby || (($? == 1)))
    [[ -n $original ]] || skip "this Ruby has no shared library"
    LIBRARY=$PWD/${original##*/}
    cp "$original" "$LIBRARY"
}

record_with_library() {
    record -- env LD_PRELOAD="$LIBRARY" "$RUBY" "$SCRIPTS/bakery.rb" "$1"
}

# overwrite SYMBOL BYTES: in $LIBRARY, whose constants have the addresses of their file offsets.
overwrite() {
    local address
    address=$(nm -D "$LIBRARY" | awk -v name="$1" '$3 == name { print $1 }')
    printf '%b' "$2" | dd of="$LIBRARY" bs=1 seek=$((16#$address)) conv=notrunc status=none
}

@test "the layout is that of the version's own headers" {
    find_headers
    local mjit source
    mjit=$(find "$(ruby_config rubyarchhdrdir)" -name 'rb_mjit_min_header-*.h')
    source=${RUBY_SOURCES:-}/ruby-$(ruby_config MAJOR).$(ruby_config MINOR)
    if [[ -n $mjit ]]; then
        # That header has much of the VM's code as well.
        assert_layout ruby "$RUBY" "${INCLUDES[@]}" -O -fwhole-program -DMJIT_HEADER_PATH="\"$mjit\""
    elif [[ -e $source/vm_core.h ]]; then
        assert_layout ruby "$RUBY" "${INCLUDES[@]}" -I"$source" -DVM_SOURCE
    else
        skip "needs Ruby's source, as \$RUBY_SOURCES$source"
    fi
}

@test "a stripped build has the same frames" {
    copy_library
    strip "$LIBRARY"
    record_with_library 20
    assert_mostly_read
    assert_share folded ';stir [(]kitchen.rb[)];Integer#times;block in stir [(]kitchen.rb[)]$' 30 100
    assert_bakery
}

@test "in a stripped build the loop is found where its symbols were" {
    copy_library
    nm "$LIBRARY" >symbols 2>&1
    grep -q vm_exec_core symbols || skip "this Ruby is stripped already"
    strip "$LIBRARY"
    "$BUILD/tests/interpreters/ruby_found" "$LIBRARY" >found
    assert_contains "$(<found)" "loop_start $((16#$(awk '$3 == "rb_vm_exec" { print $1 }' symbols)))"
    assert_contains "$(<found)" "dispatch_start $((16#$(awk '$3 == "vm_exec_core" { print $1 }' symbols)))"
}

@test "an unknown version gets a notice" {
    copy_library
    overwrite ruby_api_version '\x09\0\0\0\x07'
    # Ruby itself gives up when it comes to load what was built for its true version.
    run -1 prec -F 10000 -- env LD_PRELOAD="$LIBRARY" "$RUBY" -e 0
    assert_contains "$output" 'this Ruby 9.7 is not one of 3.1 to 4.0, so its stacks have only native frames'
}

@test "a preview gets a notice and native stacks, as its layout may be any" {
    copy_library
    overwrite ruby_patchlevel '\xff\xff\xff\xff'
    record_with_library 4
    assert_contains "$(<messages)" 'is a preview or a development build'
    assert_share folded '[.]rb' 0 0
}

@test "Ruby is read inside another program" {
    find_headers
    [[ $(ruby_config ENABLE_SHARED) == yes ]] || skip "this Ruby has no shared library"
    local library
    library=$(files_of "$RUBY" | grep libruby)
    cc "${INCLUDES[@]}" "$SCRIPTS/embedding.c" "$library" -Wl,-rpath,"${library%/*}" \
        -Wl,--allow-shlib-undefined -o embedding
    record -- ./embedding "$(<"$SCRIPTS/kitchen.rb"); stir(0.2)"
    assert_share folded ";main;run_script;[^;]* [(]eval[^;]*$(frames stir)" 50 100
}
