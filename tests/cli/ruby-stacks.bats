#!/usr/bin/env bats
# Where Ruby's frames stand in a stack, and what they are called.

load common
load recording
load stacks
load interpreters
load ruby

@test "methods have their true shares, with the loop left out and the start-up code kept" {
    record -- "$RUBY" "$SCRIPTS/bakery.rb" 20
    assert_mostly_read
    assert_only_under "$(frames stir)" \
        ";$START$NATIVE;<main> [(]bakery.rb[)];Integer#times;block in <main> [(]bakery.rb[)];"
    assert_equal "$(weight woven 'vm_exec')" 0
    # Even where it has no name, the loop is not a frame above the block.
    assert_share folded ';stir [(]kitchen.rb[)];Integer#times;block in stir [(]kitchen.rb[)]$' 30 100
    assert_bakery
}

@test "--no-runtimes gives the native stacks" {
    record --no-runtimes -- "$RUBY" "$SCRIPTS/bakery.rb" 5
    assert_share folded '[.]rb' 0 0
    assert_share folded ';ruby_run_node' 50 100
}

@test "C methods that take turns every few microseconds have their true callers" {
    build_native
    play turns
    assert_only_under ';in_red' "$(frames red);Native[.]red;in_red" 50
    assert_only_under ';in_blue' "$(frames blue);Native[.]blue;in_blue" 50
}

@test "a block or a C method that C calls is above that C function" {
    build_native
    play callbacks
    assert_only_under "$(frames called)" ";Native[.]call_back;call_back$(frames 'block in callbacks' called)"
    assert_only_under "$(frames first)" ";Native[.]send_to;send_to;Array#each$(frames 'block in callbacks' first)"
    assert_only_under ';String#sum' ';Native[.]send_to;send_to;String#sum'
    assert_only_under ';in_red' ';Native[.]send_to;send_to;Native[.]red;in_red'
}

@test "each thread has its own frames, and a whole stack" {
    play threads
    assert_only_under "$(frames first)" "^[^;]*$NATIVE$(frames 'block in threads' first)"
    assert_only_under "$(frames second)" "^[^;]*$NATIVE$(frames 'block in threads' second)"
    assert_only_under "$(frames threads stir)" "^[^;]*;$START"
    assert_equal "$(weight woven 'truncated')" 0
}

@test "Ractors have their own frames" {
    play ractors
    assert_only_under "$(frames first)" "^[^;]*$NATIVE$(frames 'block in ractors' first)"
    assert_only_under "$(frames second)" "^[^;]*$NATIVE$(frames 'block in ractors' second)"
}

@test "threads that share a native one have their own frames" {
    needs_ruby_from 3.3
    RUBY_MN_THREADS=1 play passing
    assert_mostly_read
    local side
    for side in left right; do
        assert_only_under "$(frames $side)" \
            "^[^;]*$NATIVE$(frames 'block in passing');Integer#times;block [^;]*$(frames $side)" 30
    done
}

@test "a thread that runs no Ruby gets no frames of another" {
    build_native
    play foreign_thread
    assert_share folded ';stay_native' 10 100
    assert_equal "$(weight folded '[.]rb.*;stay_native|stay_native.*[.]rb')" 0
}

@test "a fiber or an Enumerator has a whole stack of its own" {
    play fibers
    assert_mostly_read
    local name
    for name in inner outer; do
        assert_only_under "$(frames $name)" \
            "^[^;]*$(frames 'block in fibers');Kernel#loop;block [^;]*$(frames $name)"
    done
    assert_only_under "$(frames called)" '^[^;]*;Enumerator#each;Enumerator::Generator#each;block '
    assert_share folded '^[^;]*;Enumerator#each;String#each_char' 2 50
    # The few instructions that switch stacks have no unwind table, and when stripped no name.
    assert_share folded 'truncated' 0 3
}

@test "workers are read, forked from the first thread or from another" {
    play workers
    local forked
    forked="$(frames start_worker);Kernel#fork$(frames 'block in start_worker' work stir)"
    assert_only_under "$(frames workers)$forked" "^[^;]*;$START" 50
    assert_only_under "$(frames fork_in_thread)$forked" "^[^;]*$NATIVE$(frames 'block in workers')" 50
}

@test "recursion a thousand deep is whole, and so is one through C" {
    play recursion
    awk -F ';descend [(]' '/;descend [(].*;stir / && !/truncated/ { print NF - 1 }' folded >depths
    assert_equal "$(sort -u depths)" 1001
    awk -F ';descend_through_c [(]' '/through_c.*;stir / && !/truncated/ { print NF - 1 }' folded >depths
    assert_equal "$(sort -u depths)" 301
}

@test "exceptions leave no frame out of place" {
    play throwing
    assert_mostly_read
    assert_only_under ';Kernel#Integer' ";Enumerable#each_entry;Array#each;block [^;]*$(frames burn);Kernel#Integer"
}

@test "code that has the address of freed code does not have its name" {
    play reuse
    grep -oE ';[^;]*f[0-9]+ [(][^;)]*[)]' folded | sort -u >names
    assert_between "$(wc -l <names)" 60 100
    assert_equal "$(count_lines -vE '^;C([0-9]+)#f\1 \(file\1.rb\)$' names)" 0
    assert_equal "$(weight folded '#f[0-9]*[02468] [^;]*;odd |#f[0-9]*[13579] [^;]*;even ')" 0
}

@test "names stay right when the collector moves classes and code" {
    play compaction
    assert_equal "$(callers_of_stir)" $'Shop::Oven#run (scenes.rb)\nShop::Oven.build (scenes.rb)'
    assert_only_under "$(frames stir)" "$(frames compaction);Integer#times$(frames 'block in compaction')"
}

@test "the collector stays, above the method that set it off" {
    play collect
    # In a stripped build its functions have only their addresses.
    assert_share folded "$(frames 'block in collect');GC[.]start;.*(gc_mark|[+]0x)" 30 100
}

@test "a method is named by its class or module, and a block by its method" {
    play names
    callers_of_stir | grep -v ' (eval' >found
    sort >expected <<'END'
Inner#run (inner.rb)
Shop::Late#run (scenes.rb)
Shop::Mixer#run (scenes.rb)
Shop::Oven#bäck_パン (scenes.rb)
Shop::Oven#defined (scenes.rb)
Shop::Oven#matching (scenes.rb)
Shop::Oven#run (scenes.rb)
Shop::Oven.build (scenes.rb)
Shop::Timer#ring (scenes.rb)
block (2 levels) in Shop::Oven#nested (scenes.rb)
nameless (scenes.rb)
rescue in Shop::Oven#rescuing (scenes.rb)
END
    assert_equal "$(<found)" "$(<expected)"
    assert_only_under ' [(]eval' ';Kernel#eval;[^;]* [(]eval( at scenes.rb:[0-9]+)?[)]'
}

make_shop() {
    mkdir -p "$1"/{north,south,lib/shop}
    cp "$SCRIPTS/kitchen.rb" "$1"
    echo 'stir(0.05)' | tee "$1"/{north,south}/util.rb >"$1/lib/shop/util.rb"
    printf 'require_relative "%s"\n' kitchen north/util south/util lib/shop/util >"$1/main.rb"
    echo 'stir(0.05)' >>"$1/main.rb"
}

@test "files of one name stay apart, and are called the same wherever the program lies" {
    local folder
    for folder in here "$PWD/else where/deeper"; do
        make_shop "$folder"
        record -- "$RUBY" "$folder/main.rb"
        assert_equal "$(callers_of_stir)" \
            "$(printf '%s\n' '<main> (main.rb)' '<top (required)> ('{north,shop,south}'/util.rb)')"
    done
}

@test "a library's file is named as it is required" {
    play library
    assert_only_under "$(frames stir)" "$(frames library);OptionParser#parse [(]optparse.rb[)];"
    mkdir -p gems/3.1.0/gems/oven-1.2/lib/oven
    echo 'def bake = stir(0.1)' >gems/3.1.0/gems/oven-1.2/lib/oven/door.rb
    record -- "$RUBY" -I"$SCRIPTS" -Igems/3.1.0/gems/oven-1.2/lib -rkitchen -roven/door -e bake
    assert_equal "$(callers_of_stir)" 'bake (oven/door.rb)'
}

@test "--srcline gives the line of the leaf and of each call" {
    local hot call
    hot=$(grep -n '# hot' "$SCRIPTS/kitchen.rb" | cut -d : -f 1)
    call=$(grep -n '# kneads' "$SCRIPTS/bakery.rb" | cut -d : -f 1)
    record --srcline -- "$RUBY" "$SCRIPTS/bakery.rb" 10
    assert_share folded ";block in stir [^;]*:$SCRIPTS/kitchen.rb:$hot(;|\$)" 30 99
    assert_only_under "$(frames knead stir)" "knead [^;]*:$SCRIPTS/bakery.rb:$call;"
    assert_only_under "$(frames 'block in stir')" ';Integer#times;block in stir'
}

@test "lines are right in every part of a long method" {
    "$RUBY" >long.rb <<'END'
puts "def long(x)"
[0, 1, 2, 3, 9, 20, 50, 130, 300, 700].each { |size| puts "  x += 1\n" * size + "  stir(0.02)" }
puts "end", "long(0)"
END
    record --srcline -- "$RUBY" -I"$SCRIPTS" -rkitchen long.rb
    assert_equal "$(grep -oE 'long.rb:[0-9]+;stir ' folded | tr -dc '0-9\n' | sort -nu)" \
        "$(grep -n 'stir(' long.rb | cut -d : -f 1)"
}
