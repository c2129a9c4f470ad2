#!/usr/bin/env bats
# What pflame draws, and the flags that change it.
# shellcheck disable=SC2016 # names have dollar signs

load common
load pflame

@test "frames stand on their callers, as wide as their weight" {
    draw "$BAKERY"
    assert_equal "$(frames)" "all app main bake knead mix proof serve Slice mix"
    assert_equal "$(tooltip bake)" "bake (750 samples, 75.00%)"
    assert_equal "$(of serve svg:rect/@x) $(of serve svg:rect/@width)" "895 235.5"
    assert_equal $(($(of main svg:rect/@y) - $(of bake svg:rect/@y))) 16
    assert_equal "$(caption title)" "Flame Graph"
}

@test "rsvg-convert draws the frames and their labels" {
    needs_command rsvg-convert
    pflame -o out.svg --width 640 "$FOLDED/names.folded"
    run -0 rsvg-convert -o whole.png out.svg
    assert_equal "$output" ""
    sed '/^<g>/s/<text.*<\/text>//' out.svg | rsvg-convert >unlabelled.png
    sed '/^<g>/d' out.svg | rsvg-convert >blank.png
    run -1 cmp whole.png unlabelled.png
    run -1 cmp unlabelled.png blank.png
}

@test "a label loses template arguments, then scopes, and only then its end" {
    local name='shop::deck::Rack<shop::Bun, 12ul>::slide_out' width
    local -A labels=([400]=$name [250]=shop::deck::Rack::slide_out [200]=deck::Rack::slide_out
        [140]=Rack::slide_out [100]=slide_out [75]=slide… [40]="")
    for width in "${!labels[@]}"; do
        draw --width "$width" <<<"$name 1"
        assert_equal "$(of "$name" svg:text)" "${labels[$width]}"
    done
}

@test "a closure's label keeps the function that it is written in, and a method's its own name" {
    local name
    for name in 'bakery::oven::checksum::{{closure}}' 'bakery::checksum::{closure#0}::{closure#1}' \
        'bakery::oven::checksum(int)::{lambda(int)#1}::operator()' 'bakery::checksum::$_0::operator()' \
        'example.org/shop/oven.checksum.func1.2' 'main.(*Oven).checksum.func1' 'main.(*Oven).checksum' \
        'Oven.checksum.<locals>.<lambda> (shop/oven.py)' 'void java.util.TimSort.checksum' \
        'int java.util.TimSort.checksum(int, int)' 'bakery::oven::checksum::operator()'; do
        draw --width 110 <<<"$name 1"
        [[ $(of "$name" svg:text) == checksum* ]] || fail "$name: $(of "$name" svg:text)"
    done
}

@test "a script's function loses its file, then its scopes; a file's top level keeps the file" {
    local name width
    for name in 'Shop.Oven.slide_out' 'Shop::Oven#slide_out' 'Shop\Oven::slide_out'; do
        local -A labels=([400]="$name (shop/oven.x)" [200]=$name [150]=${name#Shop*[.:\\]} [100]=slide_out)
        for width in "${!labels[@]}"; do
            draw --width "$width" <<<"$name (shop/oven.x) 1"
            assert_equal "$(of "$name (shop/oven.x)" svg:text)" "${labels[$width]#:}"
        done
    done
    draw --width 100 <<<'<module> (shop/oven.py) 1'
    assert_equal "$(of '<module> (shop/oven.py)' svg:text)" oven.py
    draw --width 150 <<<'Oven.knead (oven.py):/srv/oven.py:12 1'
    assert_equal "$(of 'Oven.knead (oven.py):/srv/oven.py:12' svg:text)" Oven.knead:12
}

@test "a Java method loses its types, then its package and class, however it was named" {
    local name
    for name in 'void java.util.TimSort.mergeHi' 'java.util.TimSort.mergeHi (TimSort.java)' \
        'java.lang.Object[] java.util.TimSort.mergeHi(int, java.util.List)' java/util/TimSort:::mergeHi; do
        draw --width 100 <<<"$name 1"
        assert_equal "$(of "$name" svg:text)" mergeHi
    done
    draw --width 170 <<<'void java.util.TimSort.mergeHi 1'
    assert_equal "$(of 'void java.util.TimSort.mergeHi' svg:text)" util.TimSort.mergeHi
}

@test "labels are cut between characters" {
    draw "$FOLDED/utf8-truncation.folded"
    assert_equal "$(sed -n 's/.*>\([^>]*…\)<.*/\1/p' out.svg | paste -sd ' ')" \
        "ßüéñßüéñß… 麺麭焼窯麺… 🥐🥖🥐🥖🥐🥖…"
}

@test "--title, --subtitle, --notes, --countname and --nametype" {
    draw --title T --subtitle S --notes N --countname bytes --nametype Site: "$BAKERY"
    assert_equal "$(caption title) $(caption subtitle) $(query //svg:desc)" "T S N"
    assert_equal "$(tooltip knead)" "knead (500 bytes, 50.00%)"
    assert_equal "$(query //@name-type)" Site:
}

@test "--width, --height and the font" {
    draw --width 420 --height 30 --fonttype Courier --fontsize 20 --fontwidth 1 "$BAKERY"
    assert_equal "$(query /*/@width)" 420
    assert_equal "$(query /*/@font-family) $(query /*/@font-size)" "Courier 20"
    assert_equal "$(of all svg:rect/@width) $(of all svg:rect/@height)" "399.5 29"
    assert_equal "$(of knead svg:text) $(of proof svg:text)" "knead "
}

@test "flags can be spelled as flamegraph.pl takes them" {
    pflame --title T --colors io --width 500 "$BAKERY" >expected.svg
    pflame "$BAKERY" -title T --color=io -width=500 | cmp - expected.svg
}

@test "a bad value is a usage error that names the flag" {
    local flag
    for flag in width height minwidth fontsize fontwidth total factor max-frames colors bgcolors; do
        run -2 pflame "--$flag" wrong "$BAKERY"
        assert_contains "$output" "--$flag"
    done
}

@test "--minwidth takes pixels or a share" {
    draw --minwidth 15% "$BAKERY"
    assert_equal "$(frames)" "all app main bake knead proof serve mix"
    draw --minwidth 200 "$BAKERY"
    assert_equal "$(frames)" "all app main bake knead serve"
}

@test "thin towers are left out of the picture, with a note, unless --minwidth is given" {
    printf 'wide 99\n%s 1\n' "$(seq -s ';' 100)" >in
    draw in
    assert_equal "$(frames)" "all $(seq -s ' ' 39) wide"
    assert_contains "$(caption footer)" "61 more rows"
    draw --minwidth 0.1 in
    assert_equal "$(frames)" "all $(seq -s ' ' 100) wide"
}

@test "a crowded picture gives up its slivers, unless --minwidth is given" {
    { echo 'wide 2000' && seq -f '%g;a;b 1' 4000; } >in
    draw in
    assert_equal "$(frames)" "all wide"
    draw --minwidth 0.1 in
    assert_equal "$(frames | wc -w)" 12002
}

@test "--total sets what the full width stands for, and --factor scales the counts" {
    draw --total 4000 --factor 2.5 "$BAKERY"
    assert_equal "$(tooltip all)" "all (10,000 samples, 100%)"
    assert_equal "$(tooltip app) $(of app svg:rect/@width)" "app (2,500 samples, 25.00%) 294.5"
    run -0 draw --total 10 "$BAKERY"
    assert_contains "$output" "ignored"
    assert_equal "$(tooltip app)" "app (1,000 samples, 100.00%)"
}

@test "--max-frames merges the narrowest, keeps their weight, and says so" {
    printf 'a;big 90\na;x;y 3\na;z 7\n' >in
    run -0 draw --max-frames 2 in
    assert_contains "$output" "merged the narrowest 3 frames"
    assert_equal "$(caption footer)" "the narrowest 3 frames are merged"
    assert_equal "$(frames)" "all a big [narrow frames merged]"
    assert_contains "$(tooltip '[narrow frames merged]')" "(10 samples, 10.00%)"
    run -0 draw --max-frames 5 in
    assert_equal "$output$(frames)" "all a big x y z"
}

@test "--reverse merges from the leaves" {
    draw --reverse <<<$'a;leaf 1\nb;leaf 3'
    assert_equal "$(frames)" "all leaf a b"
    assert_equal "$(tooltip leaf)" "leaf (4 samples, 100.00%)"
}

@test "--inverted hangs the graph from the top" {
    draw --inverted "$BAKERY"
    assert_equal $(($(of bake svg:rect/@y) - $(of main svg:rect/@y))) 16
    assert_equal "$(caption title)" "Icicle Graph"
}

@test "--flamechart keeps the order, and merges only neighbours" {
    draw --flamechart <<<$'m;z 1\nm;z 1\nm 1\nm;a 1\nm;z 1'
    assert_equal "$(frames)" "all m z a z"
    assert_equal "$(of z svg:rect/@x) $(of a svg:rect/@x)" "10 718"
    assert_equal "$(caption title)" "Flame Chart"
}

@test "--base keeps the stacks through a function, from that function on" {
    draw --base knead --base serve "$BAKERY"
    assert_equal "$(frames)" "all knead mix serve Slice mix"
    assert_equal "$(tooltip all)" "all (700 samples, 100%)"
    run -1 pflame --base absent "$BAKERY"
    assert_contains "$output" "--base"
}
