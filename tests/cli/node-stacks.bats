#!/usr/bin/env bats
# Where node's frames stand in a stack, and what they are called.

load common
load recording
load stacks
load interpreters
load node

@test "functions have their true shares, inlined or not, with no trampoline between them" {
    bake 1200
    assert_shares_of_bakery
    assert_always "$(frames knead)" \
        ";node::Start;.*;<module> [(]node/bakery.js[)];repeat [(]node/kitchen.js[)];work [(]node/bakery.js[)];"
    assert_always "$(frames knead)" ' [(]node:internal/modules/cjs/loader[)];<module>'
    assert_share folded ';Builtins_(Interpreter|JSEntry|CEntry|Call|[A-Za-z]*Handler)' 0 0
    assert_contains "$(<samples)" '([js])'
}

@test "--no-runtimes gives the native stacks" {
    bake 200 --no-runtimes
    assert_share folded '[.]js' 0 0
    assert_share folded ';node::Start;' 30 100
}

# wrong_calls: the stacks where a function of calls.js, or a builtin that only one uses, has a caller
# other than its own.
wrong_calls() {
    grep -vE "$UNKNOWN|;\[truncated\]" folded | awk -F ';' '{
        caller = ""
        for (i = 2; i <= NF; i++) {
            name = $i
            is_function = sub(/ \(node\/[a-z]*\.js\).*/, "", name)
            sub(/^get /, "", name)
            expected = name
            if (name == "go") expected = "repeat"
            else if (name ~ /^go_/) sub(/_[^_]*$/, "", expected)
            else if (caller !~ /^go/) expected = caller
            else if (name ~ /^Builtins_(FindOrderedHashMapEntry|MapPrototypeGet)/) expected = "go_lookup"
            else if (name ~ /^Builtins_ArrayMap/) expected = "go_each"
            else if (name ~ /^Builtins_GeneratorPrototypeNext/) expected = "go_resume"
            else expected = caller
            if (caller != expected) print caller " calls " name
            if (is_function) caller = name
        }
    }'
}

# assert_true_calls FLAG...
assert_true_calls() {
    record_user -- "$NODE" "$@" "$SCRIPTS/calls.js" 700
    only "$(frames go)"
    assert_between "$(weight chosen "$(frames go go_plain go_plain_inner)")" 10 1e18
    assert_between "$(weight chosen "$(frames go go_lookup);Builtins_")" 10 1e18
    assert_share chosen "$UNKNOWN|;\[truncated\]" 0 5
    assert_equal "$(wrong_calls)" ""
}

@test "no caller is skipped or made up by the interpreter" {
    assert_true_calls "${INTERPRETED[@]}"
}

@test "no caller is skipped or made up by baseline code" {
    assert_true_calls "${BASELINE[@]}"
}

@test "no caller is skipped or made up by optimised code" {
    ! has_maglev || FLAGS=(--no-maglev-inlining)
    assert_true_calls "${NOT_INLINED[@]}" "${FLAGS[@]}"
}

@test "Maglev's code has its inlined calls and lines, before and after it is deoptimised" {
    has_maglev || skip "this node does not use Maglev"
    FLAGS=("${MAGLEV[@]}")
    bake 500 --srcline
    assert_always ';proof .*;stir ' ";bake [^;]*:$(line_of 'calls proof' bakery.js);proof " 30
    record_user -- "$NODE" "${MAGLEV[@]}" "$SCRIPTS/calls.js" 500
    assert_always "$(frames go_resume_steps)" "$(frames go go_resume)$NATIVES$(frames go_resume_steps)"
    FLAGS+=(--allow-natives-syntax)
    play deoptimised
    assert_always "$(frames stir)" "$(frames deoptimised serve slice spoil repeat)" 50
}

@test "functions of every kind have a name, and a file that is the same on any machine" {
    cp -r "$SCRIPTS" 'the shop'
    record -- "$NODE" 'the shop/scenes.js' names
    local name line
    line=$(line_of 'two on one line' scenes.js)
    for name in "<anonymous> (the shop/scenes.js:$line:9)" "<anonymous> (the shop/scenes.js:$line:28)" \
        'Mill (the shop/scenes.js)' 'Mill.grind (the shop/scenes.js)' 'rise (the shop/scenes.js)' \
        'pétrir_生地_𠮷 (the shop/scenes.js)' 'open (the shop/door.mjs)' 'evaluated (<eval>)' \
        'few (crowded.js)' 'many (crowded.js)' \
        'fetched (mill/lib/joined.js)' 'fetched (the_shop/sliced.js)'; do
        grep -qF ";$name;stir (the shop/kitchen.js)" folded ||
            fail "no $name among:" "$(grep -oE '[^;]*;stir ' folded | sort -u)"
    done
}

# assert_lines FLAG...
assert_lines() {
    local file=$SCRIPTS/bakery.js
    FLAGS=("$@")
    bake 400 --srcline
    assert_always ';knead .*;stir ' \
        ";bake [^;]*:$file:$(line_of 'calls knead' bakery.js);knead [^;]*:$file:$(line_of '// kneads' bakery.js);"
    assert_always ';proof ' ";bake [^;]*:$file:$(line_of 'calls proof' bakery.js);proof "
    only ';stir '
    assert_share chosen ";stir [^;]*:$SCRIPTS/kitchen.js:$(line_of Math.imul kitchen.js)(;|\$)" 80 100
}

@test "--srcline gives each frame's line in every tier" {
    assert_lines "${INTERPRETED[@]}"
    assert_lines "${BASELINE[@]}"
    assert_lines
}

assert_red_and_tan() {
    assert_always "$(frames redStir)" "$(frames red redStir)" 50
    assert_always "$(frames tanStir)" "$(frames tan tanStir)" 50
    only "$(frames stir)"
    assert_share chosen "$UNKNOWN" 0 "$1"
}

@test "a function never has the name of one that was compiled at its address before" {
    FLAGS=(--expose-gc)
    play churn
    assert_red_and_tan 60
}

@test "nor that which several before it had, one after another" {
    FLAGS=(--expose-gc)
    play namesakes
    assert_red_and_tan 60
}

@test "nor that of a closure that has taken the address of its own" {
    FLAGS=(--max-semi-space-size=1 "${INTERPRETED[@]}")
    play closures
    assert_red_and_tan 10
}

@test "inlined calls stay in code that was deoptimised while it was on the stack" {
    FLAGS=(--allow-natives-syntax)
    play deoptimised
    assert_always "$(frames stir)" "$(frames deoptimised serve slice spoil repeat)" 50
}

@test "regular expressions and WebAssembly are under their callers" {
    play patterns
    assert_always ';<regexp>' "$(frames patterns repeat match)$NATIVES;<regexp>" 50
    play wasm
    assert_always ';<wasm>' "$(frames wasm repeat turn)$NATIVES;<wasm>" 50
}
