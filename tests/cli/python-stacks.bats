#!/usr/bin/env bats
# Where Python's frames stand in a stack, and what they are called.

load common
load recording
load stacks
load interpreters
load python

@test "functions have their true shares, with the loop left out and the start-up code kept" {
    record -- "$PYTHON" "$SCRIPTS/bakery.py" 20
    assert_mostly_read
    assert_only_under "$(frames stir)" ";$START;.*;Py_RunMain(;[^;]*)*$(frames '<module>')"
    assert_equal "$(weight woven ';_PyEval_EvalFrameDefault')" 0
    assert_bakery
}

@test "--no-runtimes gives the native stacks" {
    record --no-runtimes -- "$PYTHON" "$SCRIPTS/bakery.py" 5
    assert_share folded '[.]py' 0 0
    assert_share folded ';_PyEval_EvalFrameDefault' 80 100
    refute_contains "$(<messages)" 'in an interpreter'
}

@test "native calls that take turns every few microseconds have their true callers" {
    build_native
    play turns
    assert_only_under ';in_red' "$(frames turns red);.*;ffi_call[^ ]*;in_red" 50
    assert_only_under ';in_blue' "$(frames turns blue);.*;ffi_call[^ ]*;in_blue" 50
}

@test "a callback is above the C function that calls it" {
    build_native
    play callback
    assert_only_under "$(frames called)" "$(frames callback);.*;call_back(;[^;]*)*$(frames called stir)"
    assert_only_under "$(frames key)" "$(frames callback)(;[^;(]*)*$(frames key stir)"
}

@test "a constructor, a property and an operator are right above their caller" {
    play methods
    local method
    for method in __init__ weight __add__; do
        assert_only_under "$(frames "$method" stir)" "$(frames methods "$method" stir)"
    done
}

@test "each thread has its own frames" {
    play threads
    assert_only_under "$(frames first)" "^[^;]*;$THREAD.*$(frames run first stir)"
    assert_only_under "$(frames second)" "^[^;]*;$THREAD.*$(frames run second stir)"
    assert_only_under "$(frames threads stir)" "^[^;]*;$START"
}

@test "a thread that runs no Python gets no frames of another" {
    build_native
    play foreign_thread
    assert_share folded ';stay_red' 10 100
    assert_equal "$(weight folded '[.]py.*;stay_red|stay_red.*[.]py')" 0
}

@test "generators and coroutines are above what resumes them" {
    play generators
    assert_only_under "$(frames inner stir)" "$(frames generators outer inner stir)"
    assert_only_under "$(frames fetch stir)" \
        "$(frames run_forever _run_once _run)(;[^;(]*)*$(frames handle fetch stir)"
}

@test "a greenlet's stack starts where it was switched to" {
    "$PYTHON" -c 'import greenlet' 2>/dev/null || skip "greenlet is not installed"
    play greenlets
    assert_only_under "$(frames task stir)" "^[^(]*greenlet[^(]*$(frames task stir)" 100
    assert_equal "$(weight folded "(Py_RunMain|truncated).*$(frames task)")" 0
    assert_only_under "$(frames greenlets stir)" "^[^;]*;$START" 50
}

@test "workers are read, forked from the first thread or from another" {
    play workers
    assert_only_under "$(frames workers fork work stir)" "^[^;]*;$START" 50
    assert_only_under "$(frames fork_in_thread fork work stir)" "^[^;]*;$THREAD" 50
}

@test "a subinterpreter's frames are above those that entered it" {
    build_native
    PYTHONPATH=$SCRIPTS play subinterpreter
    assert_only_under "$(frames inner stir)" \
        "$(frames subinterpreter outer);.*;run_in_subinterpreter;.*$(frames '<module>' inner stir)" 100
}

@test "under its JIT, frames are right and nothing waits for a map" {
    is_python_from 3.13 || skip "the JIT came with 3.13"
    PYTHON_JIT=1 record -- "$PYTHON" "$SCRIPTS/bakery.py" 20
    assert_mostly_read
    refute_contains "$(<messages)" 'no map describes'
    assert_bakery
}

@test "recursion a thousand deep is whole, and so is one through C" {
    play recursion
    awk -F ';descend [(]' '/;descend [(].*;stir / && !/truncated/ { print NF - 1 }' folded >depths
    assert_equal "$(sort -u depths)" 1001
    awk -F ';descend_through_c [(]' '/through_c.*;stir / && !/truncated/ { print NF - 1 }' folded >depths
    assert_equal "$(sort -u depths)" 301
    assert_share folded ";$START.*$(frames stir)" 50 100
}

@test "code that has the address of freed code does not have its name" {
    play reuse
    assert_between "$(grep -oE ';f[0-9]+ ' folded | sort -u | wc -l)" 100 200
    assert_equal "$(weight folded ';f[0-9]*[02468] [^;]*;odd |;f[0-9]*[13579] [^;]*;even ')" 0
    assert_equal "$(grep -oE ';f[0-9]+ [^;]*' folded | count_lines -vE '^;(f[0-9]+) \(<\1>')" 0
}

@test "nor do the functions of modules that come and go" {
    play reload
    assert_between "$(grep -oE ';f[0-9]+ ' folded | sort -u | wc -l)" 50 100
    assert_equal "$(weight folded ';f[0-9]*[02468] .*;odd |;f[0-9]*[13579] .*;even ')" 0
}

@test "the collector stays, above the function that set it off" {
    play collect
    # In a stripped build its functions have only their addresses.
    assert_share folded "$(frames collect);.*(gc_collect|collect_with_callback|[+]0x)" 50 100
}

make_shop() {
    mkdir -p "$1"/{north,south/inner}
    local file
    for file in north/util.py south/util.py south/inner/__init__.py; do
        printf '%s\n' 'from kitchen import stir' 'stir(0.05)' 'def run():' '    stir(0.05)' \
            'class Oven:' '    def run(self):' '        stir(0.05)' >"$1/$file"
    done
    cp "$SCRIPTS/kitchen.py" "$1"
    printf '%s\n' 'import north.util, south.util, south.inner' \
        'for module in north.util, south.util, south.inner:' \
        '    module.run()' '    module.Oven().run()' >"$1/main.py"
}

callers_of_stir() {
    grep -oE '[^;]*;stir [^;]*[)]' folded | sort -u
}

@test "functions of one name stay apart, and are called the same wherever the program lies" {
    make_shop here
    make_shop 'else where/deeper'
    record -- "$PYTHON" here/main.py
    callers_of_stir >first
    assert_equal "$(wc -l <first)" 9
    assert_contains "$(<first)" '<module> (south/inner/__init__.py);stir (kitchen.py'
    if is_python_from 3.11; then
        assert_contains "$(<first)" 'Oven.run (north/util.py);stir (kitchen.py)'
    else
        assert_contains "$(<first)" 'run (north/util.py:6);stir (kitchen.py:5)'
    fi
    record -- "$PYTHON" "$PWD/else where/deeper/main.py"
    assert_equal "$(callers_of_stir)" "$(<first)"
    assert_share folded ';<module> [(]main[.]py[)];' 50 100
}

@test "two lambdas stay apart, and a spawned worker's function is its parent's" {
    play lambdas
    assert_equal "$(callers_of_stir | wc -l)" 2
    play spawn
    assert_only_under "$(frames spawned)" 'spawned [(]scenes[.]py' 130
}

@test "code that was given another name goes by that" {
    play renamed
    assert_only_under "$(frames stir)" "$(frames renamed);copy [^;]*$(frames stir)"
}

@test "deep recursion in a function of thousands of lines is read, with its lines" {
    "$PYTHON" - >long.py <<'END'
print("from kitchen import stir\ndef long(depth):\n    if depth < 0:")
print("        depth = depth * 3 + 1\n" * 4000 + "    long(depth - 1) if depth else stir(0.4)\nlong(500)")
END
    PYTHONPATH=$SCRIPTS record --srcline -F 200 -- "$PYTHON" long.py
    assert_only_under "$(frames long stir)" '<module>[^;]*(;long [^;]*long.py:4004)+;stir ' 40
}

@test "names beyond ASCII are UTF-8" {
    play 'bäck_パン_𠀋'
    assert_share folded ";bäck_パン_𠀋 [^;]*$(frames stir)" 20 100
}

@test "a file name that is no UTF-8, or has line ends and semicolons, stays one frame" {
    cp "$SCRIPTS/kitchen.py" .
    echo 'import kitchen; kitchen.stir(0.1)' >$'a;b\n\xff.py'
    record -- "$PYTHON" $'a;b\n\xff.py'
    assert_share folded ';<module> [(]a:b\\x0a\\xff[.]py[)];stir ' 30 100
}

@test "--srcline gives the line of the leaf and of each call" {
    local hot call
    hot=$(grep -n '# hot' "$SCRIPTS/kitchen.py" | cut -d : -f 1)
    call=$(grep -n '# kneads' "$SCRIPTS/bakery.py" | cut -d : -f 1)
    record --srcline -- "$PYTHON" "$SCRIPTS/bakery.py" 10
    assert_share folded ";stir [^;]*:$SCRIPTS/kitchen.py:$hot(;|\$)" 50 99
    assert_only_under "$(frames knead stir)" "knead [^;]*:$SCRIPTS/bakery.py:$call;"
}

@test "lines are right after long gaps, backward jumps and long expressions" {
    cp "$SCRIPTS/kitchen.py" .
    "$PYTHON" - >gaps.py <<'END'
print("from kitchen import stir\ndef gaps():\n    x = 0\n    while x < 2:")
for gap in 1, 2, 3, 130, 300, 5000:
    print("\n" * gap + "        y = " + " + ".join(["x"] * 150) + "; stir(0.02)")
print("        x += 1\ngaps()")
END
    record --srcline -- "$PYTHON" gaps.py
    assert_equal "$(grep -oE 'gaps.py:[0-9]+;stir ' folded | tr -dc '0-9\n' | sort -nu)" \
        "$(grep -n 'stir(' gaps.py | cut -d : -f 1)"
}

@test "--jit marks Python's frames, and --kernel does not" {
    record -- "$PYTHON" "$SCRIPTS/bakery.py" 4
    pcollapse -q --jit samples >folded
    assert_share folded ';stir [^;]*[)]_\[j\]' 50 100
    assert_share folded 'Py_RunMain_\[j\]' 0 0
    pcollapse -q --kernel samples >folded
    assert_share folded '[)]_\[' 0 0
}
