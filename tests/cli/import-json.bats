#!/usr/bin/env bats
# pcollapse --from cpuprofile and speedscope: real profiles, and odd ones made here.

load common
load folding

PROFILES=$FIXTURES/profiles

setup() {
    common_setup
    grep -q 'HAS_JSON 1' "$BUILD/generated/built_in.h" || skip "this build has no JSON"
}

# assert_refused FORMAT FILE SED_SCRIPT MESSAGE
assert_refused() {
    run -1 pcollapse -q --from "$1" <(sed "$3" "$PROFILES/$2")
    assert_contains "$output" "$4"
}

# Those that take time, and so are sampled in every run.
script_names() {
    grep -oE '[^;]*\(node/(bakery|kitchen)\.js[^;]*\)' "$1" | grep -E '^(<module> \(node/bakery|bake|knead|repeat)' | sort -u
}

@test "node's profile has all its samples, a timeline, and the names and event that prec gives" {
    needs_command node
    node --cpu-prof --cpu-prof-name=profile "$FIXTURES/node/bakery.js" 300
    pcollapse -q --strict --from cpuprofile --timeline profile >folded
    assert_share folded ';bake \(node/bakery\.js\);knead \(node/bakery\.js\)' 10 90
    assert_contains "$(<folded)" '# timeline '
    pflame --strict --flamechart folded >chart.svg
    assert_equal "$(weight <(pcollapse --from cpuprofile -e wall-clock --count profile))" \
        "$(node -p 'JSON.parse(fs.readFileSync("profile")).samples.length')"

    needs_sampling
    prec -q -e cpu-clock -- node "$FIXTURES/node/bakery.js" 300 | pcollapse --no-comm >ours
    assert_equal "$(script_names folded)" "$(script_names ours)"
    pdiff ours folded >difference
}

@test "Chromium's profile and its performance trace" {
    needs_command node chromium
    node "$FIXTURES/node/profile-page.js" "$(type -P chromium)"
    run -0 --separate-stderr pcollapse --from cpuprofile page.cpuprofile
    assert_contains "$output" ";bake (oven.js);knead (oven.js)"
    assert_contains "${stderr-}" "of (idle); to keep them, add --event-filter wall-clock"
    assert_contains "$(pcollapse --from cpuprofile --event-filter wall-clock page.cpuprofile)" $'\n(idle) '
    assert_matches "$(gzip <trace.json | pcollapse -q --from cpuprofile --srcline)" \
        'CrRendererMain;[^;]*;bake \(oven.js\):./oven.js:3;knead \(oven.js\):./oven.js:2'
}

@test "cpuprofile: samples are put in order, and each lasts until the next" {
    assert_folds -q --from cpuprofile '# pflame event="cpu-clock" period="2000000" unit="ns"
(garbage collector) 3000000
(program) 1000000
<module> (my shop/oven.mjs);<anonymous> (rye/index.js:4:11) 4000000' <"$PROFILES/made.cpuprofile"
    pcollapse --from cpuprofile -e wall-clock --timeline "$PROFILES/made.cpuprofile" >folded
    assert_equal "$(weight folded idle)" 2000000
    assert_matches "$(<folded)" '# timeline time="5\.000'
    run -1 pcollapse --from cpuprofile -e cycles "$PROFILES/made.cpuprofile"
    assert_contains "$output" "has cpu-clock and wall-clock"
}

@test "cpuprofile: with no samples, hits share the time and have their lines" {
    sed 's/"samples".*/"title": ""/' "$PROFILES/made.cpuprofile" >hits
    local stack='<module> (my shop/oven.mjs):/srv/my shop/oven.mjs:1;<anonymous> (rye/index.js:4:11)'
    assert_folds -q --from cpuprofile --bare --srcline "(garbage collector) 2000000
(program) 2000000
$stack:/srv/node_modules/rye/index.js:5 2000000
$stack:/srv/node_modules/rye/index.js:6 2000000" <hits
    run -1 pcollapse --from cpuprofile --count hits
    assert_contains "$output" "leave out --count"
}

@test "cpuprofile: a trace's chunks join up by process, under their thread's name" {
    assert_folds --from cpuprofile --bare --tid '9/9;(program) 100000
CrRendererMain-7/8;bake (https://shop.example/oven.js) 200000
CrRendererMain-7/8;bake (https://shop.example/oven.js);now 200000' <"$PROFILES/made-trace.json"
    assert_refused cpuprofile made-trace.json 2d "lacks the start of a profile"
    assert_refused cpuprofile made-trace.json 's/"Profile/"Other/' "no JavaScript samples"
}

@test "cpuprofile: a tree or times that make no sense are refused" {
    assert_refused cpuprofile made.cpuprofile 's/\[2, 6,/[9, 6,/' "a node that is not there"
    assert_refused cpuprofile made.cpuprofile 's/"id": 4/"id": 3/' "an id of its own"
    assert_refused cpuprofile made.cpuprofile 's/"hitCount": 2/"children": [5]/' "deeper than the limit"
    assert_refused cpuprofile made.cpuprofile 's/500, //' "5 samples, but 4 timeDeltas"
    assert_refused cpuprofile made.cpuprofile 's/500, /1e999, /' "out of range"
}

@test "speedscope: the real files of py-spy and rbspy" {
    assert_folds --from speedscope '# pflame event="time" period="20000000" unit="ns"
<module> (bakery.py);bake (bakery.py);knead (bakery.py);stir (kitchen.py) 540000000
<module> (bakery.py);bake (bakery.py);proof (bakery.py);stir (kitchen.py) 160000000
<module> (bakery.py);cool (bakery.py);stir (kitchen.py) 60000000' <"$PROFILES/py-spy.json"
    assert_contains "$(pcollapse --from speedscope --srcline "$PROFILES/py-spy.json")" \
        ';knead (bakery.py):/tmp/shop/bakery.py:9;'
    pcollapse --from speedscope --count --timeline "$PROFILES/rbspy.json" >folded
    assert_equal "$(weight folded ';knead \(bakery\.rb\);')" 19
    assert_contains "$(<folded)" '# timeline '
}

@test "speedscope: events, several profiles and unlike units" {
    run -0 --separate-stderr pcollapse --from speedscope "$PROFILES/evented.json"
    assert_equal "$output" '# pflame event="time" unit="ns"
oven_1;Main(string[]) 3500000
oven_1;Main(string[]);knead 6500000
oven_1;proof 5000000
till;Main(string[]);proof 7000'
    assert_contains "${stderr-}" "--event-filter picks others: bytes"
    assert_folds --from speedscope --event-filter bytes --srcline \
        '# pflame event="bytes" period="64.00" lines="paths" unit="bytes"
shelf;Main(string[]);knead:/srv/shop/oven.c:9 64' <"$PROFILES/evented.json"
    run -1 pcollapse --from speedscope -e cycles "$PROFILES/evented.json"
    assert_contains "$output" "the input has time, bytes"
}

@test "speedscope: nanoseconds, and counts with fractions" {
    sed 's/"seconds"/"nanoseconds"/; s/0\.02/3/g' "$PROFILES/py-spy.json" | pcollapse --from speedscope >folded
    assert_equal "$(weight folded)" 114
    run -0 pcollapse --from speedscope -o folded <(sed 's/"seconds"/"none"/; s/0\.02/1.5/g' "$PROFILES/py-spy.json")
    assert_contains "$output" "fractions were rounded"
    assert_equal "$(weight folded)" 57
    assert_contains "$(head -n 1 folded)" 'unit="samples"'
}

@test "speedscope: frames, weights or events that make no sense are refused" {
    assert_refused speedscope evented.json 's/\[\[0, 2\]/[[0, 3]/' "a frame that is not there"
    assert_refused speedscope evented.json 's/\[3, 4\]/[3]/' "2 samples, but 1 weights"
    assert_refused speedscope evented.json 's/\[3, 4\]/[3, -4]/' "negative"
    assert_refused speedscope evented.json 's/"at": 8/"at": 1/' "out of order"
    assert_refused speedscope evented.json 's/"frame": 1, "at": 8/"frame": 0, "at": 8/' "event 3"
    assert_refused speedscope evented.json 's/milliseconds/loaves/' "type or unit"
}

@test "JSON may have a byte-order mark, CRLF, any name, any depth and several documents" {
    local made=$PROFILES/made.cpuprofile
    sed '1s/^/\xef\xbb\xbf/; s/$/\r/' "$made" |
        assert_folds -q --from cpuprofile "$(pcollapse -q --from cpuprofile "$made")"
    cat "$made" "$made" | assert_folds -q --from cpuprofile "$(pcollapse -q --from cpuprofile "$made" "$made")"
    run -0 pcollapse -q --from cpuprofile <(sed 's/(program)/a\\ud800\\\\b\\u0000c\\n;\xff\\ud83c\\udf5e/' "$made")
    assert_contains "$output" $'\n''a?\b\x00c\x0a:\xff🍞 1000000'
    { printf '{"deep": ' && printf '[%.0s' {1..20000} && printf ']%.0s' {1..20000} && sed '1s/{/,/' "$made"; } |
        assert_folds -q --from cpuprofile "$(pcollapse -q --from cpuprofile "$made")"
}

@test "JSON that is cut short or is not valid is refused, with the place" {
    assert_refused cpuprofile made.cpuprofile "\$d" "the JSON is cut short at byte"
    assert_refused speedscope evented.json 's/"shared":/"shared"/' "not valid JSON at byte 81: "
}
