#!/usr/bin/env bats
# debuginfod servers that are slow, silent or not there.

load common
load recording
load stacks

setup() {
    common_setup
    needs_sampling
    needs_command python3 debuginfod
    export HOME=$PWD DEBUGINFOD_CACHE_PATH=$PWD/cache no_proxy=127.0.0.1 DEBUGINFOD_URLS=
    mkdir store
    local name
    for name in one two three; do
        build $name "$ROOT/samples/split.c" -Dbake=bake_$name
        move_debug_info $name "store/$(build_id $name)"
    done
}

ALL=(sh -c './one 1; ./two 1; ./three 1')

# serve NAME [FOLDER]: adds a server to DEBUGINFOD_URLS. Its requests go to NAME.log.
serve() {
    start python3 "$FIXTURES/debuginfod.py" "$1.port" "${@:2}" >"$1.log" 2>/dev/null
    wait_until test -s "$1.port"
    DEBUGINFOD_URLS+="${DEBUGINFOD_URLS:+ }http://127.0.0.1:$(<"$1.port")"
}

@test "a silent server is waited for aloud, once, and what is in the cache still serves" {
    serve good store
    record_user -- ./three 1
    DEBUGINFOD_URLS=
    serve silent
    record_user -- "${ALL[@]}"
    assert_matches "$(<messages)" 'waiting for debuginfod .*Ctrl-C'
    assert_contains "$(<messages)" "gave up on the debuginfod server $DEBUGINFOD_URLS, which was silent for 5 s"
    assert_contains "$(<messages)" 'it is stripped, and debuginfod was skipped or given up'
    assert_equal "$(wc -l <silent.log)" 1
    assert_between "$(weight folded ';bake_three;')" 200 500
}

@test "beside a silent server, a good one goes on serving" {
    serve good store
    serve silent
    rm "store/$(build_id one)" "store/$(build_id two)"
    DEBUGINFOD_TIMEOUT=1 record_user -- "${ALL[@]}"
    assert_equal "$(count_lines 'gave up' messages)" 1
    assert_contains "$(<messages)" "gave up on the debuginfod server http://127.0.0.1:$(<silent.port),"
    assert_equal "$(wc -l <silent.log)" 2
    assert_between "$(weight folded ';bake_three;')" 200 500
}

@test "a slow server that was given up serves with a longer DEBUGINFOD_TIMEOUT, as advised" {
    DELAY=3 serve slow store
    DEBUGINFOD_TIMEOUT=1 record_user -- sh -c './one 1; ./two 1'
    assert_contains "$(<messages)" 'set DEBUGINFOD_TIMEOUT to more seconds'
    assert_equal "$(weight folded ';bake_')" 0
    DEBUGINFOD_TIMEOUT=30 record_user -- ./two 1
    assert_between "$(weight folded ';bake_two;')" 200 500
}

@test "a server that refuses is reported once" {
    serve gone
    end_started
    record_user -- "${ALL[@]}"
    assert_equal "$(count_lines 'gave up on the debuginfod server .*: Connection refused' messages)" 1
}

# interrupt_wait COMMAND...: presses Ctrl-C on its pipeline once it says that it waits.
interrupt_wait() {
    # shellcheck disable=SC2016 # for the inner shell
    DEBUGINFOD_TIMEOUT=0 start bash -c 'trap : INT; "$@" | pcollapse -q | pflame >graph.svg; echo "${PIPESTATUS[*]}" >statuses' - "$@" 2>messages
    wait_until grep -q 'waiting for debuginfod' messages
    kill -INT -- -$!
    wait_until test -s statuses
    assert_equal "$(<statuses)" '0 0 0'
    assert_contains "$(<graph.svg)" '[three+0x'
    refute_contains "$(<messages)" 'cut short'
}

@test "the first Ctrl-C goes on to the graph, in prec and in pscript" {
    prec -q -e cpu-clock:u -o recording -- "${ALL[@]}"
    serve silent
    interrupt_wait pscript recording
    rm statuses
    interrupt_wait prec -e cpu-clock:u -- ./three 1
}
