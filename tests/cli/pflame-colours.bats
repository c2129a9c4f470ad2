#!/usr/bin/env bats
# Palettes, marks, backgrounds and differences.

load common
load pflame

hues() {
    local name
    for name; do hue "$name"; done | paste -sd ' '
}

@test "the plain palettes have their hue" {
    local pair
    for pair in hot:'red|orange|yellow' mem:green io:blue wakeup:aqua chain:blue red:red \
        green:green blue:blue aqua:aqua yellow:yellow purple:purple orange:orange; do
        draw --colors "${pair%:*}" "$BAKERY"
        assert_matches "$(hues knead proof) " "^((${pair#*:}) ){2}$"
    done
}

@test "marks choose the colour, and are not shown" {
    draw <<<'k_[k];j_[j];i_[i];w_[w];--;- 1'
    assert_equal "$(frames)" "all k j i w -- -"
    assert_equal "$(hues k j i w -- -)" "blue green aqua purple grey grey"
}

@test "interpreted functions are green with no mark, and look-alikes are not" {
    local scripts=('stir (a.py)' '<module> (<frozen os>)' 'stir (a.py:3):/a.py:5') name
    local natives=('f(int)' 'g<void (int)>' 'h (anonymous namespace)' 'printf (char*, ...)')
    printf '%s 1\n' "${scripts[@]}" "${natives[@]}" | draw
    assert_equal "$(hues "${scripts[@]}")" "green green green"
    for name in "${natives[@]}"; do
        assert_matches "$(hue "$name")" '^(red|orange|yellow)$'
    done
}

@test "the language palettes tell kinds of code apart" {
    echo 'c;C::pp;k_[k];j_[j];i_[i];org/A.b;/a.js;Perl_run 1' >in
    draw --colors java in
    assert_equal "$(hues c C::pp k j i org/A.b)" "red yellow orange green aqua green"
    draw --colors js in
    assert_equal "$(hues c C::pp k j /a.js)" "red yellow orange aqua green"
    draw --colors perl in
    assert_equal "$(hues c C::pp k Perl_run)" "red yellow orange green"
}

@test "chain colours the waker, after --" {
    draw --colors chain <<<'sleeper;--;waker 1'
    assert_equal "$(hues sleeper -- waker)" "blue grey aqua"
}

@test "a name keeps its colour from graph to graph, except with --random" {
    draw "$BAKERY"
    local knead
    knead=$(fill knead)
    draw <<<'other;knead 1'
    assert_equal "$(fill knead)" "$knead"
    seq -f 'f%g 1' 50 >in
    pflame --random in >first
    pflame --random in >second
    run -1 cmp first second
}

@test "--hash gives names that start alike few shades" {
    seq -f 'tcp_%g 1' 100 >in
    shades() { pflame "$@" in | grep tcp_ | grep -o 'fill="#[0-9a-f]*"' | sort -u | wc -l; }
    assert_between "$(shades --hash)" 2 6
    assert_between "$(shades)" 30 48
}

@test "--cp reads and extends palette.map" {
    echo 'knead->rgb(1,2,255)' >palette.map
    draw --cp --random "$BAKERY"
    assert_equal "$(fill knead) $(wc -l <palette.map)" "#0102ff 8"
    pflame --cp --random "$BAKERY" | cmp - out.svg
    echo nonsense >palette.map
    run -1 pflame --cp "$BAKERY"
    assert_contains "$output" "palette.map:1"
}

@test "--bgcolors takes a name or a colour, and a dark one gets light text" {
    local name
    for name in yellow blue green grey; do
        draw --bgcolors "$name" "$BAKERY"
        query '//svg:stop[2]/@stop-color'
    done >bottoms
    assert_equal "$(sort -u bottoms | wc -l) $(query /*/@class)" "4 light"
    draw --bgcolors '#102030' "$BAKERY"
    assert_equal "$(query //svg:stop/@stop-color) $(query /*/@class)" "#102030 dark"
}

@test "a difference is coloured by the change, children included; --negate swaps the colours" {
    printf 'up;leaf 10 50\ndown;leaf 60 20\nsame;a 10 20\nsame;b 20 10\n' >in
    draw --diff in
    assert_equal "$(hues up down same)" "red blue grey"
    assert_equal "$(tooltip up)" "up (50 samples, 50.00%; +40.00%)"
    draw --diff --negate in
    assert_equal "$(hues up down same)" "blue red grey"
    assert_equal "$(tooltip up)" "up (50 samples, 50.00%; -40.00%)"
}

@test "a path that vanished is drawn, dashed" {
    draw --diff <<<$'app;kept 75 100\napp;gone;too 25 0'
    assert_equal "$(tooltip too)" "too (0 samples, 0.00%; -25.00%, vanished)"
    assert_equal "$(of too svg:rect/@class) $(of too svg:rect/@width)" "vanished 235.5"
    assert_equal "$(of kept svg:rect/@class)" ""
}
