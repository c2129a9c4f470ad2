# Reads the picture in an SVG, through a real XML parser.
# shellcheck disable=SC2034 # the variables are for the files that load this one

FOLDED=$FIXTURES/folded
BAKERY=$FOLDED/bakery.folded

setup() {
    needs_command xmllint
    common_setup
}

# draw ARGUMENT...: makes out.svg, which must be well-formed.
draw() {
    pflame "$@" >out.svg && xmllint --noout out.svg
}

# query XPATH: its value as a string. Elements are written svg:rect.
query() {
    # shellcheck disable=SC2001 # the replacement needs a group
    xmllint --xpath "string($(sed "s/svg:\([a-zA-Z]*\)/*[local-name()='\1']/g" <<<"$1"))" out.svg
}

# of NAME XPATH: a query within the first frame of that name.
of() {
    query "//*[@id='frames']/*[starts-with(svg:title, '$1 (')]/$2"
}

tooltip() {
    of "$1" svg:title
}

fill() {
    of "$1" svg:rect/@fill
}

caption() {
    query "//*[@id='$1']"
}

# The names of the frames, each before those it calls.
frames() {
    sed -n 's/^<[ga][^>]*><title>\(.*\) ([^(]*<\/title>.*/\1/p' out.svg | paste -sd ' '
}

# hue NAME: the colour of its frame, in a word.
hue() {
    local colour
    colour=$(fill "$1")
    awk -v r=$((16#${colour:1:2})) -v g=$((16#${colour:3:2})) -v b=$((16#${colour:5:2})) 'BEGIN {
        angle = (atan2(sqrt(3) * (g - b), 2 * r - g - b) * 57.3 + 360) % 360
        if ((r - g) ^ 2 + (g - b) ^ 2 < 200) angle = -1
        split("0 grey 18 red 40 orange 65 yellow 160 green 195 aqua 258 blue 300 purple", upto)
        for (i = 1; i in upto && angle >= upto[i]; i += 2) continue
        print i in upto ? upto[i + 1] : "red"
    }'
}

# payload WHAT: a part of what the viewer gets, as text; see read-payload.
payload() {
    "$BATS_TEST_DIRNAME/read-payload" "$1" out.svg
}

# each TEXT...: each on a line of its own.
each() {
    printf '%s\n' "$@"
}
