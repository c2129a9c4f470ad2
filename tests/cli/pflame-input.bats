#!/usr/bin/env bats
# What pflame reads, and that all of it stays text.

load common
load pflame

@test "the same stacks in any order, repeated or in several files, give the same bytes" {
    pflame "$BAKERY" >expected.svg
    tac "$BAKERY" | pflame | cmp - expected.svg
    awk '{ print $1, 20 >"first"; print $1, $2 - 20 >"second" }' "$BAKERY"
    pflame second - <first | cmp - expected.svg
}

@test "fractions are kept, in tooltips and widths" {
    draw "$FOLDED/fractional-counts.folded"
    assert_equal "$(tooltip cool)" "cool (0.125 samples, 12.50%)"
    assert_equal "$(of knead svg:rect/@width)" 294.5
}

@test "64-bit counts add up exactly" {
    draw --countname B "$FOLDED/huge-counts.folded"
    assert_equal "$(tooltip all)" "all (800,000,000,000,000,004 B, 100%)"
    assert_equal "$(tooltip knead)" "knead (600,000,000,000,000,001 B, 75.00%)"
}

@test "CRLF ends a line" {
    draw "$FOLDED/crlf.folded"
    assert_equal "$(tooltip knead)" "knead (600 samples, 60.00%)"
}

@test "the heading and the unit come from the first line" {
    draw "$FOLDED/names.folded"
    assert_equal "$(caption title)" "./oven 20"
    assert_equal "$(caption subtitle)" "1.6 s of CPU time · cpu-clock · about 1,600 samples"
    assert_equal "$(tooltip sys_write)" "sys_write (118 ms, 7.38%)"
    grep -v '^#' "$FOLDED/names.folded" | draw
    assert_equal "$(tooltip sys_write)" "sys_write (118,000,000 events, 7.38%)"
}

@test "a long command is cut to the picture's width" {
    printf '# pflame command="cc %0300d" event="cpu-clock" unit="ns"\na 1\n' 0 | draw
    assert_matches "$(caption title)" '^cc 0{80,120}…$'
}

@test "a name that ends in a number does not make the graph differential" {
    run -0 draw "$FOLDED/leaf-ends-in-number.folded"
    assert_equal "$output" ""
    assert_equal "$(tooltip 'shelf 7')" "shelf 7 (400 samples, 40.00%)"
}

@test "two counts on every line do, with a notice; --diff and --no-diff settle it" {
    printf 'shelf 7 30\nshelf 9 10\n' >in
    run -0 draw in
    assert_contains "$output" "differential"
    assert_equal "$(tooltip shelf)" "shelf (40 samples, 100.00%; +60.00%)"
    run -0 draw --no-diff in
    assert_equal "$output$(frames)" "all shelf 7 shelf 9"
    run -0 draw --diff in
    assert_equal "$output$(frames)" "all shelf"
}

@test "lines that make no sense are counted, or fail --strict" {
    printf 'a 1\nb 2\nnonsense\n' >in
    run -0 draw in
    assert_contains "$output" "in:3"
    run -0 draw -q in
    assert_equal "$output" ""
    run -1 pflame --strict -o strict.svg in
    [[ ! -e strict.svg ]]
}

@test "input with nothing to draw is refused, with the cause" {
    run -1 pflame /dev/null
    assert_contains "$output" "empty"
    run -1 pflame <<<"a 0"
    assert_contains "$output" "every count is 0"
    run -1 pflame "$FIXTURES/samples/two-events.txt"
    assert_contains "$output" "pcollapse"
}

@test "markup in names is text" {
    draw "$FOLDED/xml-escape.folded"
    local name='Tray<Bun&>::operator<<'
    assert_equal "$(tooltip "$name")" "$name (400 samples, 40.00%)"
    assert_equal "$(of 'rack[slot[0]]>' svg:text)" 'rack[slot[0]]>'
    assert_equal "$(query "//svg:text[starts-with(., 'say')]")" "say\"done\"&'ok'"
    assert_equal "$(query "//svg:text[starts-with(., 'a<')]")" 'a<&><&>…'
}

@test "control bytes and invalid UTF-8 are spelled out" {
    draw "$FOLDED/control-char.folded"
    assert_equal "$(frames)" 'all ovend main cool glaze\x1bcoat sift\x01flour'
    draw "$FOLDED/invalid-utf8.folded"
    assert_equal "$(frames)" 'all ovend main cool cr\xe8me_fill half\xe2\x82'
    printf 'a\xef\xbf\xbe\xed\xa0\x80\tb 1\n' | draw
    assert_equal "$(frames)" 'all a\xef\xbf\xbe\xed\xa0\x80\x09b'
}

@test "no option can add markup" {
    local text=$']]></script><script>x()</script>"\'--><b onload="x()">&\x01\xff' option
    for option in title subtitle notes countname nametype fonttype; do
        draw "--$option" "$text" "$BAKERY"
        assert_equal "$(query 'count(//svg:script | //svg:b | //@onload)')" 1
    done
    run -1 pflame --encoding "$text" "$BAKERY"
    run -2 pflame --bgcolors "$text" "$BAKERY"
}

@test "--encoding names that of the input" {
    draw --encoding ISO-8859-1 --title $'caf\xe9' "$FOLDED/invalid-utf8.folded"
    assert_equal "$(tooltip crème_fill)" "crème_fill (300 samples, 30.00%)"
    assert_equal "$(caption title)" café
    run -1 pflame --encoding UTF-16 "$BAKERY"
    assert_contains "$output" "does not extend ASCII"
}

@test "--nameattr adds links, classes and tooltips" {
    printf 'knead\thref=docs/knead.html?a&b\tclass=hot\tg_extra=opacity=".5"\n' >attributes
    printf 'proof\ttitle=proof (<slow>)\n' >>attributes
    draw --nameattr attributes "$BAKERY"
    assert_equal "$(of knead @svg:href)" "docs/knead.html?a&b"
    assert_equal "$(of knead @class) $(of knead @opacity) $(of knead @target)" "hot .5 _top"
    assert_equal "$(tooltip proof)" "proof (<slow>)"
}

@test "--nameattr refuses handlers, script URLs and anything that loads" {
    local pair
    for pair in 'onclick=x()' 'g_extra=onmouseover="x()"' 'a_extra=xlink:href="javascript:x()"' \
        'href=javascript:x()' 'href= JaVaScRiPt:x()' $'href=java\rscript:x()' 'href=data:,x' \
        'style=fill:url(x.svg)' 'style=fill:u\72l\28x' 'g_extra=><script>x()</script'; do
        printf 'knead\t%s\n' "$pair" >attributes
        run -0 draw --nameattr attributes "$BAKERY"
        assert_contains "$output" "attributes:1: left out"
        assert_equal "$(query "count(//*[@id='frames']/*/@* | //svg:extra/*/@*)")" 0
    done
    printf 'knead\tclass=a" onclick="x\n' >attributes
    draw --nameattr attributes "$BAKERY"
    assert_equal "$(of knead @class)" 'a" onclick="x'
}

@test "a file of many blocks gives what a pipe gives, and faults keep their line numbers" {
    awk 'BEGIN { for (i = 1; i <= 400000; i++)
                     print i == 300001 ? "burnt" : "ovend;main;bake;tray_" i % 977 ";loaf_" i % 31 " 2" }' >large
    run -0 pflame -o file.svg large
    assert_contains "$output" "large:300001: skipped 1 line"
    assert_contains "$(<file.svg)" '<title>all (799,998 samples'
    pflame -q < <(cat large) | cmp - file.svg

    sed -i '200002s/ 2$/ 1e30/' large
    run -1 pflame large
    assert_contains "$output" "large:200002: the counts add up to more than the limit"
}

@test "a line may start as the one before does, up to and into its count, or after blanks" {
    printf '%s\n' 'a;b 1 2' 'a;b 1' '  a;b 1 4' $'\xef\xbb\xbfa;b 1;c 8' 'a;b 16' 'a;bc 32' 'a 64' >input
    assert_equal "$(pcollapse --from folded --bare input)" $'a 64\na;b 17\na;b 1 6\na;b 1;c 8\na;bc 32'
}
