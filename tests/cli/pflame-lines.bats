#!/usr/bin/env bats
# The source lines that pflame keeps for its viewer, and the text that --source embeds.
# shellcheck disable=SC2154 # run sets $stderr

load common
load pflame

HEADING='# pflame lines="paths" unit="samples"'

setup() {
    needs_command xmllint python3
    common_setup
    each "$HEADING" 'app;main:/s/m.c:9;bake:/s/b.c:20;knead:/s/b.c:3_[i] 4' \
        'app;main:/s/m.c:10;bake:/s/b.c:21 2' 'app;main:/s/m.c:9;bake:/s/b.c:21 6' \
        'app;main:/s/m.c:11;read;sys_read:/k/r.c:5_[k] 8' >in.folded
}

@test "a function is one frame, and each stack keeps its lines" {
    draw in.folded
    assert_equal "$(frames)" "all app main bake knead read sys_read"
    assert_equal "$(payload stacks | sort)" "$(sed 1d in.folded | sort)"
}

@test "the same stacks with lines give the same bytes, in any order and however split" {
    draw in.folded
    { each "$HEADING" 'app;main:/s/m.c:9;bake:/s/b.c:21 5' 'app;main:/a/a.c:1 0' &&
        sed '1d; s/ 6$/ 1/' in.folded | tac; } | pflame | cmp - out.svg
}

@test "a graph without lines, or a differential one, has no rows" {
    draw "$BAKERY"
    assert_equal "$(query 'count(//svg:stacks | //svg:places | //@stacks)')" 0
    sed '2,$s/$/ 3/' in.folded | draw --diff
    assert_equal "$(frames)" "all app main bake knead read sys_read"
    assert_equal "$(query 'count(//svg:stacks | //svg:places | //@stacks)')" 0
}

@test "lines follow their frames through --reverse and --base, and only those are kept" {
    draw --reverse --base bake in.folded
    assert_equal "$(payload stacks)" "$(each 'bake:/s/b.c:21 8' 'knead:/s/b.c:3_[i];bake:/s/b.c:20 4')"
    assert_equal "$(query //svg:files)" /s/b.c
}

@test "in a flame chart each stretch has its own lines" {
    each "$HEADING" 'f:/a.c:1 1' 'f:/a.c:2 2' 'f:/a.c:3;g:/a.c:9 3' 'f:/a.c:1 4' 'h 5' >in.folded
    draw --flamechart in.folded
    assert_equal "$(frames)" "all f g h"
    assert_equal "$(payload stacks)" \
        "$(each 'f:/a.c:1 4' 'f:/a.c:1 1' 'f:/a.c:2 2' 'f:/a.c:3;g:/a.c:9 3' 'h 5')"
    assert_equal "$(query //@ordered)" 1
}

@test "merged frames keep the lines of their callers, and have none of their own" {
    each "$HEADING" 'f:/a.c:1;g:/b.c:1;x:/b.c:7 1' 'f:/a.c:1;h:/b.c:2 2' 'f:/a.c:2;h:/b.c:2 1' \
        'f:/a.c:3;i:/a.c:8 9' >in.folded
    draw -q --max-frames 2 in.folded
    assert_equal "$(payload stacks | sort)" "$(each 'f:/a.c:1;[narrow frames merged] 3' \
        'f:/a.c:2;[narrow frames merged] 1' 'f:/a.c:3;i:/a.c:8 9')"
}

@test "--total and --factor leave the lines true" {
    draw --total 33 --factor 2 in.folded
    assert_equal "$(payload stacks | sort)" "$(awk 'NR > 1 { $2 *= 2; print }' in.folded | sort)"
}

@test "a waker's frames keep their lines" {
    each "$HEADING" 'f:/a.c:1;--;g:/a.c:2_[k] 1' | draw --colors chain
    assert_equal "$(payload stacks)" 'f:/a.c:1;--;g:/a.c:2_[w] 1'
}

@test "files without lines may come before or after one that has them" {
    each 'app;main;bake 5' 'app;main;rest 1' >plain.folded
    draw plain.folded in.folded
    assert_equal "$(payload stacks | sort)" "$(sed 1d in.folded | sort - plain.folded)"
    pflame in.folded plain.folded | cmp - out.svg
}

@test "a path is text, with its colons put back, and in the input's encoding" {
    each "$HEADING" $'f:/a\\x3ab\\x3b<&]]>\e\xe9.c:1 1' >in.folded
    draw in.folded
    assert_equal "$(payload stacks)" 'f:/a:b;<&]]>\x1b\xe9.c:1 1'
    draw --encoding ISO-8859-1 in.folded
    assert_equal "$(payload stacks)" 'f:/a:b;<&]]>\x1bé.c:1 1'
}

@test "--cp keeps the colours of functions, not of their lines" {
    draw --cp in.folded
    assert_equal "$(count_lines '\.c:' palette.map) $(count_lines bake palette.map)" "0 1"
}

# at PATH:LINE...: in.folded has a stack on each.
at() {
    { each "$HEADING" && printf 'f:%s 1\n' "$@"; } >in.folded
}

@test "--source embeds three lines on each side, joined where they meet; without it there are none" {
    seq -f 'secret %g' 40 >a.c
    at ./a.c:2 ./a.c:9 ./a.c:10 ./a.c:39
    draw in.folded
    assert_equal "$(count_lines secret out.svg)" 0
    run -0 draw --source in.folded
    assert_equal "$output" ""
    assert_equal "$(payload sources)" "$(grep -Hn . ./a.c | sed -n '1,13p; 36,40p')"
    assert_equal "$(query 'count(//svg:source)')" 2
}

@test "source text stays text, whatever its line ends, tabs and bytes" {
    printf '\xef\xbb\xbf\tif (a<b &&\tc)\r\n\r\n]]></source>\e\xff\0é\r\n%0300d\r\nend' 0 >a.c
    at ./a.c:2
    local expected
    expected=$(each './a.c:1:        if (a<b &&      c)' ./a.c:2: './a.c:3:]]></source>\x1b\xff\x00é' \
        "./a.c:4:$(printf '%0238d' 0)…" ./a.c:5:end)
    draw --source in.folded
    assert_equal "$(payload sources)" "$expected"
    draw --source --encoding ISO-8859-1 in.folded
    assert_equal "$(payload sources)" "$expected"
    printf 'caf\xe9\n\n' >a.c
    draw --source --encoding ISO-8859-1 in.folded
    assert_equal "$(payload sources)" "$(each ./a.c:1:café ./a.c:2:)"
}

@test "--source opens a path that had to be spelt with escapes" {
    echo found >$'a:b\xff.c'
    at './a\x3ab\xff.c:1'
    draw --source in.folded
    assert_equal "$(payload sources)" './a:b\xff.c:1:found'
}

@test "files that give no text have their reasons, and one notice names the heaviest" {
    mkfifo fifo.c
    mkdir folder.c
    seq 5 | tee good.c >short.c
    truncate -s 17M huge.c
    at ./{fifo,folder,gone,good,huge,short}.c:1 ./short.c:6 ./gone.c:1
    run -0 draw --source in.folded
    assert_equal "$output" \
        "pflame: no text from 5 of 6 source files, such as ./gone.c: No such file or directory"
    assert_equal "$(payload sources | grep -v good.c)" "$(each './fifo.c: Not a regular file' \
        './folder.c: Not a regular file' './gone.c: No such file or directory' \
        './huge.c: Too large for a source file' './short.c: Shorter than the file that was recorded')"
}

@test "when there is too much source, the heaviest lines stay" {
    seq -f '%0200g' 21000 >a.c
    echo light >b.c
    { each "$HEADING" 'f:./b.c:1 1' && seq 4 7 21000 | sed 's|.*|f:./a.c:& &|'; } >in.folded
    run -0 draw --source in.folded
    assert_matches "$output" "^pflame: left out the text around the lightest 15[0-9][0-9] source lines"
    payload sources >found
    assert_between "$(cut -d: -f3 found | wc -c)" 2097152 2100000
    assert_equal "$(count_lines a.c:21000: found) $(count_lines a.c:4: found)" "1 0"
    assert_equal "$(tail -n 1 found)" "./b.c: Left out to keep the graph small"
}

@test "--source says how to get lines, and then shows those of a real program" {
    needs_sampling
    needs_command cc
    each 'int main(void)' '{' '    for (volatile long i = 0; i < 300000000; i++) continue;' '}' >spin.c
    cc -o spin spin.c
    prec -q -- ./spin | pcollapse >in.folded
    run -0 draw --source in.folded
    assert_contains "$output" "no source lines; build with -g and record with prec --srcline"
    cc -g -o spin spin.c
    prec -q --srcline -- ./spin | pcollapse | draw -q --source
    assert_contains "$(payload sources)" "$PWD/spin.c:3:    for (volatile long i = 0;"
}
