# For the java-*.bats files. Load it after interpreters. JAVA names the build to test.
# shellcheck disable=SC2034 # the variables are for the files that load this one

JAVA=${JAVA:-java}
SOURCES=$FIXTURES/java
CLASSES=$BATS_SUITE_TMPDIR/java-classes
# The way from the start of the main thread to Java.
LAUNCHER=';JavaMain(;[^;(]*)*;JavaCalls::call_helper'
# Frames of no Java source file: stubs, the JVM and libraries.
NATIVES='(;[^;(]*)*'
# So that a method is compiled before the program goes on, however busy the machine is.
COMPILE_AT_ONCE=(-Xbatch -XX:CompileCommand=quiet)
NO_INLINING=("${COMPILE_AT_ONCE[@]}" '-XX:CompileCommand=dontinline,org.example.*::*')

setup() {
    common_setup
    needs_sampling
    needs_command "$JAVA"
    JDK=$(dirname "$(dirname "$(realpath "$(type -P "$JAVA")")")")
    needs_command "$JDK/bin/javac"
    [[ -d $CLASSES ]] || compile_java "$SOURCES"/{Scenes,Cakes}.java
    OPTIONS=()
}

compile_java() {
    "$JDK/bin/javac" -J-XX:TieredStopAtLevel=1 -d "$CLASSES" "$@"
}

java_release() {
    "$JAVA" --version | sed -n '1s/^[^ ]* \([0-9]*\).*/\1/p'
}

# play SCENE MILLISECONDS [OPTION]...: records that method of Scenes.java, with the JVM's $OPTIONS.
play() {
    record -F 2000 "${@:3}" -- "$JAVA" "${OPTIONS[@]}" -cp "$CLASSES" org.example.Scenes "$1" "$2"
}

# line_of TEXT
line_of() {
    grep -nF "$1" "$SOURCES/Scenes.java" | cut -d : -f 1
}

# The JVM's own start takes more stack than is copied at first, so it does not count.
assert_mostly_whole() {
    grep -v 'Threads::create_vm' folded >started
    assert_share started '^[^;]*;\[truncated\]' 0 2
    assert_share started ';\[(unknown|java|perf-[0-9]*.map)\]' 0 3
}

# assert_calls SCENE PATH...: in whole stacks, the methods of Scenes.java below that scene are these
# paths, such as "grill;roast", or the starts of them. Each path is met.
assert_calls() {
    local path pattern=
    grep -E "$LAUNCHER$(frames main play "$1")" folded |
        awk -F ';' -v scene="$1" '{
            path = ""
            for (i = 1; i <= NF; i++)
                if (sub(/^org.example.Scenes[.$]/, "", $i) && sub(/ [(].*/, "", $i))
                    path = path ";" $i
            if (path !~ /init>/)
                print substr(path, length(";main;play;" scene) + 1) ";"
        }' | sort -u >paths
    for path in "${@:2}"; do
        grep -qxF ";$path;" paths || fail "no $path among:" "$(<paths)" "$(<messages)" || return
        pattern+=";$path;"$'\n'
    done
    while read -r path; do
        [[ $'\n'$pattern == *$'\n'"$path"* ]] || fail "$1 never calls $path" || return
    done <paths
    assert_equal "$(weight folded "^[^;]*;[^[].*Scenes[.]")" "$(weight folded "$LAUNCHER;org.example.Scenes[.](main|<clinit>) ")"
}

# assert_only_in PART WHERE WHOLE: of the whole stacks that match WHERE, many match PART, and all of
# those match WHOLE.
assert_only_in() {
    local wrong
    grep -E -- "$2" folded | grep -vF '[truncated]' >chosen
    assert_between "$(weight chosen "$1")" 10 1e18 || show_stacks chosen "$1" || return
    wrong=$(grep -E -- "$1" chosen | { grep -vE -- "$3" || (($? == 1)); }) || return
    [[ -z $wrong ]] || fail "expected $1 only as $3, but found:" "$(head <<<"$wrong" | cut -c 1-1200)"
}
