#!/usr/bin/env bats
# prec | pcollapse | pflame as a whole, and how it stops.

load common
load recording

# start_pipeline PREC_ARGUMENT...: the shell outlives any signal, to note the three statuses.
start_pipeline() {
    # shellcheck disable=SC2016 # for the inner shell
    start bash -c 'trap : INT TERM HUP
                   prec "$@" | pcollapse | pflame >graph.svg
                   echo "${PIPESTATUS[*]}" >statuses' - "$@"
    PIPELINE=$!
}

stop_pipeline_with() {
    start_pipeline -- sh -c "'$SAMPLES/split' 2; touch ready; exec '$SAMPLES/split' 10000"
    wait_until test -e ready
    kill "-$1" -- "-$PIPELINE"
    wait_until test -s statuses
}

percent_of() {
    sed -n "s|.*<title>$1 ([0-9.,]* m\{0,1\}s, \([0-9.]*\)%)</title>.*|\1|p" graph.svg
}

assert_whole_graph() {
    needs_command xmllint
    xmllint --noout --huge graph.svg
    assert_percent_or_retry "$(percent_of knead)" 45 80
}

@test "the pipeline draws the known shares, in units of time" {
    prec -- "$SAMPLES/split" 5 | pcollapse | pflame >graph.svg
    assert_percent_or_retry "$(percent_of knead)" 56 64
    assert_percent_or_retry "$(percent_of proof)" 26 34
    assert_percent_or_retry "$(percent_of cool)" 6 14
}

@test "Ctrl-C gives a complete graph" {
    stop_pipeline_with INT
    assert_equal "$(<statuses)" "130 0 0"
    assert_whole_graph
}

@test "SIGTERM gives a complete graph" {
    stop_pipeline_with TERM
    assert_equal "$(<statuses)" "143 0 0"
    assert_whole_graph
}

@test "SIGHUP gives a complete graph" {
    stop_pipeline_with HUP
    assert_equal "$(<statuses)" "129 0 0"
    assert_whole_graph
}

@test "Ctrl-C at a real terminal gives a complete graph" {
    needs_command tmux
    local tmux=(tmux -S tmux.socket -f /dev/null)
    "${tmux[@]}" new-session -d bash --norc 3>&-
    STARTED+=("$("${tmux[@]}" display-message -p '#{pid}')")
    "${tmux[@]}" send-keys "prec -- sh -c '$SAMPLES/split 2; touch ready; exec $SAMPLES/split 600'" \
        " | pcollapse | pflame -o graph.svg" Enter
    wait_until test -e ready
    "${tmux[@]}" send-keys C-c
    wait_until test -e graph.svg
    "${tmux[@]}" kill-server
    assert_whole_graph
}

@test "a signal for prec alone is passed on to the command, which supplies the status" {
    start_recording -- sh -c "trap 'exit 9' TERM; touch ready; while :; do sleep 0.05; done"
    wait_until test -e ready
    kill -TERM "$RECORDER"
    assert_exits 9 "$RECORDER"
}

@test "a second Ctrl-C ends everything, even a command that ignores it" {
    start_pipeline -- sh -c "trap '' INT; echo \$\$ >pid; exec sleep 1000"
    wait_until test -s pid
    kill -INT -- "-$PIPELINE"
    sleep 0.5
    [[ ! -e statuses ]]
    kill -INT -- "-$PIPELINE"
    wait_until test -s statuses
    wait_until has_ended "$(<pid)"
}
