# For the tests of timelines in folded text. Load it after common.

# at SECONDS THREAD PERIOD FUNCTION...: one sample of $EVENT. THREAD is "NAME PID/TID".
at() {
    printf '%s %s: %s %s:\n' "$2" "$1" "$3" "${EVENT:-cpu-clock}"
    printf '\t2400 %s+0x1c (/opt/ovend)\n' "${@:4}"
    echo
}

# clock SECONDS TIME_OF_DAY: the comment that relates the two.
clock() {
    echo "# clock : time = $1, date = 2026-03-01T${2}Z"
}

# item FOLDED_FILE KEY: its value in the "# timeline" line.
item() {
    sed -n "s/^# timeline.* $2=\"\([^\"]*\)\".*/\1/p" "$1"
}

# cells FOLDED_FILE: a line "STACK TID SLICE WEIGHT" for each cell, sorted. TID is - if unknown.
cells() {
    awk 'function item(key) {
             if (!match($0, " " key "=\"[^\"]*")) return "-"
             return substr($0, RSTART + length(key) + 3, RLENGTH - length(key) - 3)
         }
         /^# thread / { tids[item("number")] = item("tid") }
         /^# when / { runs = item("slices"); step = item("step") }
         !/^#/ {
             for (run = split(runs, texts, " "); run > 0; run--) {
                 count = split(texts[run], parts, /[@:,]/)
                 tid = parts[1] in tids ? tids[parts[1]] : "-"
                 for (i = 3; i <= count; i++)
                     printf "%s %s %d %.0f\n", $1, tid, parts[2] + i - 3, parts[i] * step
             }
             runs = ""
         }' "$1" | sort
}

# cells_of_samples SAMPLES_FILE FOLDED_FILE: the same from the samples, in the slices of the other.
cells_of_samples() {
    awk -v start="$(item "$2" time)" -v slice="$(item "$2" slice)" '
        function ns(seconds, parts) {
            split(seconds, parts, ".")
            return parts[1] * 1e9 + substr(parts[2] "000000000", 1, 9)
        }
        /^#/ { next }
        /^\t/ { sub(/\+0x.*/, "", $2); stack = ";" $2 stack; next }
        NF { root = $1; period = $4; sub(/.*\//, "", $2); sub(/:/, "", $3); stack = ""
             place = $2 " " int((ns($3) - ns(start)) / ns(slice)); next }
        { sums[root stack " " place] += period }
        END { for (cell in sums) printf "%s %.0f\n", cell, sums[cell] }' "$1" | sort
}

without_timeline() {
    grep -v -e '^# timeline ' -e '^# thread ' -e '^# when ' "$@"
}

# assert_adds_up FOLDED_FILE: it has a timeline, and the cells of each stack add up to its weight.
assert_adds_up() {
    local sums
    sums=$(cells "$1" | awk '{ sums[$1] += $4 } END { for (s in sums) printf "%s %.0f\n", s, sums[s] }')
    assert_equal "$(sort <<<"$sums")" "$(pcollapse --from folded --bare "$1" | sort)"
}

# refold [OPTION]... [FILE]...: reads timelines and prints them again, which must draw no notice.
refold() {
    local notices=$BATS_TEST_TMPDIR/refold.$BASHPID
    pcollapse --from folded --timeline --strict "$@" 2>"$notices" && assert_equal "$(<"$notices")" ""
}
