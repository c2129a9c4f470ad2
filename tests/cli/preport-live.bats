#!/usr/bin/env bats
# preport --live, in a real terminal and outside one. The tests write its input, to descriptor 8.

load common

setup() {
    common_setup
    mkfifo feed
    exec 8<>feed
}

teardown() {
    [[ ! -S socket ]] || terminal kill-server
    common_teardown
}

terminal() {
    tmux -u -f /dev/null -S socket "$@" 3>&- 8>&-
}

# open_terminal COMMAND_LINE: types it at a shell, between two readings of the terminal's modes.
open_terminal() {
    needs_command tmux
    terminal new-session -d -x 80 -y 12 'PS1=; exec bash --norc --noediting'
    terminal send-keys 'stty -g >before; echo earlier text' Enter
    terminal send-keys "$1" Enter
}

shows() {
    [[ $(terminal capture-pane -p) =~ $1 ]]
}

state_is() {
    [[ $(terminal display-message -p '#{alternate_on} #{cursor_flag} #{wrap_flag}') == "$1" ]]
}

assert_restored() {
    wait_until state_is '0 1 1'
    terminal send-keys 'stty -g >after' Enter
    wait_until test -s after
    assert_equal "$(<after)" "$(<before)"
    rm after
}

# feed FUNCTION PERIOD [OBJECT]
feed() {
    printf 'app 1/1 [000] 5.000001: %d cycles:\n\t1000 %s+0x0 (%s)\n\n' "$2" "$1" "${3:-/bin/app}"
}

start_live() {
    open_terminal "sh -c 'echo \$\$ >pid; exec preport --live $* feed'"
    wait_until shows 'Waiting for samples'
}

@test "it shows the hottest functions, and old samples fade" {
    start_live -d 0.1
    { feed early 3000 && feed other 1000; } >&8
    wait_until shows '75.00% .* early.*25.00% .* other'
    sleep 0.3
    feed late 2999 >&8
    wait_until shows ' late.* early.* other'
}

@test "it fits the terminal and follows a resize at once" {
    start_live -d 1000
    local i
    for i in {10..40}; do
        feed "function_${i}_$(printf 'x%.0s' {1..100})" "$i"
    done >&8
    resize_until_shown() {
        terminal resize-window -x "$((++i % 2 + 59))" -y 9
        shows 'Lost.*function_40.*function_39'
    }
    wait_until resize_until_shown
    run ! shows function_37
    terminal resize-window -x 200 -y 40
    wait_until shows 'Lost.*function_10_x{100}'
}

@test "q, Ctrl-C, a signal and a stop each give the terminal back" {
    local ending
    start_live
    for ending in q C-c TERM HUP; do
        wait_until state_is '1 0 0'
        if [[ $ending == [A-Z][A-Z]* ]]; then
            kill "-$ending" "$(<pid)"
        else
            terminal send-keys "$ending"
        fi
        assert_restored
        terminal send-keys "sh -c 'echo \$\$ >pid; exec preport --live feed'" Enter
    done
    wait_until state_is '1 0 0'
    terminal send-keys C-z
    assert_restored
    terminal send-keys fg Enter
    wait_until shows 'Waiting for samples'
}

@test "when the input ends, the last table stays below what was there" {
    start_live
    terminal resize-window -y 40
    feed knead 1 >&8
    exec 8>&-
    assert_restored
    shows 'earlier text.*100.00% .* knead'
}

@test "control characters in names do not reach the terminal" {
    start_live -d 0.1
    { feed $'a\e]2;taken\ab\xc2\x9b2J' 1 && feed other 1 && feed other 1; } >&8
    wait_until shows 'a.x1b]2;taken.x07b.xc2.x9b2J'
    refute_contains "$(terminal display-message -p '#{pane_title}')" taken
}

@test "a few samples from prec show without waiting for more, and q ends the pipeline" {
    needs_sampling
    start bash -c 'read -r <feed; while ((i++ < 20000)); do :; done; read -r <feed' 8>&-
    open_terminal "prec -q -p $! | preport --live -d 0.1; touch ended"
    wait_until shows 'Waiting for samples'
    sleep 0.5
    echo >&8
    wait_until shows '% +bash '
    terminal send-keys q
    wait_until test -e ended
    assert_restored
}

@test "outside a terminal it prints a plain table each interval" {
    start preport --live -d 0.05 -K feed >tables 8>&-
    { feed knead 1 && feed clear_page 3 '[kernel.kallsyms]'; } >&8
    has_three_tables() {
        (($(grep -c '25.00% .* knead' tables) >= 3))
    }
    wait_until has_three_tables
    exec 8>&-
    wait $!
    refute_contains "$(<tables)" $'\e'
    refute_contains "$(<tables)" clear_page
}
