#!/usr/bin/env bats
# prec when its target, or the files that it reads let it down.

load common
load recording

@test "a target that exits during the attach gives a recording or says that it is gone" {
    local delay command
    for command in prec pstat; do
        for delay in 0 0.001 0.002 0.004 0.008 0.016 0.032; do
            mkfifo gate ready
            start sh -c "exec '$PROGRAMS/crowd' 100 <gate >ready"
            local target=$!
            { read -r <ready && exec sleep "$delay"; } >gate &
            wait_until test -d "/proc/$target"
            run timeout 60 "$command" -p "$target"
            if ((status == 0)); then
                assert_matches "$output" '# totals|task-clock'
            else
                assert_equal "$status: $output" "1: $command: there is no running process $target"
            fi
            rm gate ready
            wait "$target"
        done
    done
}

assert_crowd_was_sampled() {
    pcollapse -q --count --tid samples >folded
    assert_between "$(grep ';in_crowd' folded | cut -d ';' -f 1 | sort -u | wc -l)" \
        "$((950 - $(total lost)))" 1000
    assert_share folded ';in_crowd' 50 100
}

@test "a thousand threads are all followed, whether started or attached to" {
    (($(ulimit -Hn) > 2100 * $(getconf _NPROCESSORS_ONLN))) || skip "too few descriptors are allowed"
    record -F 4000 --call-graph dwarf,2048 -- "$PROGRAMS/crowd" 1000 </dev/null
    assert_crowd_was_sampled

    mkfifo gate
    start sh -c "exec '$PROGRAMS/crowd' 1000 <gate >ready"
    local target=$!
    start sh -c 'exec sleep 600 >gate'
    wait_until test -s ready
    # The command starts once prec has attached, and lets the threads go.
    record -F 4000 --call-graph dwarf,2048 -p "$target" -- sh -c "kill $!; exec sleep 600"
    assert_crowd_was_sampled
}

@test "too few descriptors for a thousand threads is refused, with the remedy" {
    start sh -c "sleep 600 | exec '$PROGRAMS/crowd' 1000 >ready"
    wait_until test -s ready
    run -1 prlimit --nofile=256 prec -p "$(pgrep -g $! -x crowd)"
    assert_contains "$output" 'raise ulimit -Hn'
}

@test "in a storm of short processes each is sampled under its own name, or counted as lost" {
    cp "$PROGRAMS/faults" brief
    # shellcheck disable=SC2016 # for the inner shell
    record -e page-faults -c 1 --call-graph dwarf,2048 \
        -- sh -c 'for i in $(seq 500); do ./brief 20 & ./brief 20; done; wait'
    pcollapse -q --count --pid samples >folded
    local seen
    seen=$(grep ';main' folded | grep -o '^brief-[0-9]*' | sort -u | wc -l)
    assert_between "$seen" "$((1000 - $(total lost)))" 1000
    ((seen > 0))
}

build_baker() {
    cc -O2 -g -shared -fPIC -Dmain=bake_all "$ROOT/samples/split.c" -o libsplit.so
    cc -O2 -x c - -x none "$PWD/libsplit.so" -o baker <<<'int bake_all(int, char **); void knead(void);
        int main(int argc, char **argv) { if (argc > 1) return bake_all(argc, argv); knead(); }'
}

# overwrite_while_mapped COMMAND...: it changes a library that prec has read only some of.
overwrite_while_mapped() {
    [[ -e baker ]] || build_baker
    mkfifo gate
    start_recording --call-graph dwarf,2048 -- sh -c "./baker; read -r go <gate; ./baker 1; touch ran; read -r go <gate; '$SAMPLES/split' 1"
    wait_until has_sampled knead 30
    # While prec is stopped, its rings keep samples of code that it has not looked up yet.
    kill -STOP "$RECORDER"
    echo >gate
    wait_until test -e ran
    "$@"
    kill -CONT "$RECORDER"
    echo >gate
    wait "$RECORDER" || fail "prec failed with status $?:" "$(<messages)"
    fold_samples
    assert_between "$(weight folded '^split;.*;main;')" 50 200
}

@test "a binary cut short while mapped costs only its own names, and is reported" {
    overwrite_while_mapped truncate -s 100 libsplit.so
    assert_contains "$(<messages)" 'libsplit.so: it was cut short or written over'
    assert_between "$(weight folded '^baker;')" 100 250
}

@test "a binary written over in place does not lend its new names to old samples" {
    cc -O2 -g -shared -fPIC -Dmain=bake_all -Dproof=wrong "$ROOT/samples/split.c" -o other.so
    overwrite_while_mapped cp other.so libsplit.so
    assert_contains "$(<messages)" 'libsplit.so: it was cut short or written over'
    assert_equal "$(weight folded wrong)" 0
}

@test "a binary that is only touched keeps its names" {
    overwrite_while_mapped touch libsplit.so
    refute_contains "$(<messages)" 'written over'
    assert_between "$(weight folded '^baker;.*;proof')" 15 45
}

@test "a debug file cut short while mapped costs only its names, and is reported" {
    needs_command objcopy
    build_baker
    objcopy --only-keep-debug libsplit.so libsplit.debug
    objcopy --strip-all --add-gnu-debuglink=libsplit.debug libsplit.so
    overwrite_while_mapped truncate -s 0 libsplit.debug
    assert_contains "$(<messages)" 'a file was cut short'
    assert_between "$(weight folded '^baker;')" 100 250
}

# record_jit COMMAND: profiles generated code, whose map the command makes at $MAP from ./names.
record_jit() {
    # shellcheck disable=SC2016 # for the inner shell
    record -- sh -c 'echo $$ >pid; MAP=/tmp/perf-$$.map; echo "10000000 1000 from_the_map" >names
                     eval "$1" && exec "$0"' "$PROGRAMS/generated" "$1"
}

teardown() {
    [[ ! -s pid ]] || rm -rf "/tmp/perf-$(<pid).map"
    common_teardown
}

assert_map_refused() {
    assert_contains "$(<messages)" "JIT code whose map was not read, as $1"
    assert_equal "$(weight folded from_the_map)" 0
    assert_between "$(total samples)" 50 1000
}

# shellcheck disable=SC2016
@test "a perf map is read only if it is a plain file" {
    record_jit 'cp names $MAP'
    assert_share folded from_the_map 50 100
    local make
    for make in 'ln -s "$PWD/names" $MAP' 'mkfifo $MAP' 'mkdir $MAP'; do
        teardown
        record_jit "$make"
        assert_map_refused 'it is not a regular file'
    done
}

# shellcheck disable=SC2016
@test "a perf map of another user's is refused" {
    needs_root
    record_jit 'cp names $MAP && chown 65534 $MAP'
    assert_map_refused 'it belongs to another user'
}
