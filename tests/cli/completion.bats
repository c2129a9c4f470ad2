#!/usr/bin/env bats
# The installed completions, in real shells on a terminal.

load common
load tracing

setup() {
    common_setup
    needs_command tmux
    # LeakSanitizer stops a process by ptrace at its exit, and under zsh's job control that can hang.
    export ASAN_OPTIONS=${ASAN_OPTIONS-}:detect_leaks=0
    mkdir functions
    cp "$BUILD/generated/completion.zsh" functions/_pflame
    touch profile.folded
}

teardown() {
    terminal kill-server 2>/dev/null || true
    common_teardown
}

terminal() {
    tmux -S "$BATS_TEST_TMPDIR/socket" -f /dev/null "$@"
}

# open_shell COMMAND FIRST_LINE
open_shell() {
    terminal new-session -d -x 200 "HOME=$PWD $1"
    terminal send-keys "PS1='> '; $2; touch ready" Enter
    wait_until test -e ready
}

# completes TYPED COMPLETED: presses Tab, and has the shell write down the line in place of running it.
completes() {
    rm -f line
    terminal send-keys -l -- "$1"
    terminal send-keys Tab C-a 'echo ' C-e ' >line' Enter
    wait_until test -s line
    assert_equal "$(<line)" "$2"
}

completes_everything() {
    completes 'pflame --flam' 'pflame --flamechart'
    completes 'preport --hide-k' 'preport --hide-kernel-symbols'
    completes 'pflame --inverted prof' 'pflame --inverted profile.folded'
    completes 'pdiff -- prof' 'pdiff -- profile.folded'
    completes 'pcollapse --from j' 'pcollapse --from jstack'
    completes 'pcollapse --from=j' 'pcollapse --from=jstack'
    completes 'preport --sort comm,ds' 'preport --sort comm,dso'
    completes 'prec -- pcollap' 'prec -- pcollapse'
    if "$PROGRAMS/may-sample" user; then
        completes 'prec -e cpu-clock,task-c' 'prec -e cpu-clock,task-clock'
    fi
    if ((EUID == 0)) && "$PROGRAMS/may-sample" kernel && in_tracefs test -e events/sched; then
        completes 'pstat -e sched:sched_swit' 'pstat -e sched:sched_switch'
    fi
}

@test "bash completes options, values, lists, files and commands" {
    open_shell 'bash --norc' "source $BUILD/generated/completion.bash"
    completes_everything
}

@test "bash-completion loads ours, and completes the measured command's own options" {
    local library=/usr/share/bash-completion/bash_completion
    [[ -r $library ]] || skip "bash-completion is not installed"
    mkdir completions
    cp "$BUILD/generated/completion.bash" completions/prec
    open_shell 'bash --norc' "BASH_COMPLETION_USER_DIR=$PWD; source $library"
    completes 'prec -- pflame --flam' 'prec -- pflame --flamechart'
}

@test "zsh completes options, values, lists, files and commands" {
    needs_command zsh
    open_shell 'zsh -f' "bindkey -e; fpath+=($PWD/functions); autoload compinit; compinit -u -D"
    completes_everything
    completes 'prec -- pflame --flam' 'prec -- pflame --flamechart'
}

@test "the commands accept each value that is offered" {
    # shellcheck source=/dev/null
    source "$ROOT/cmd/install/completion-values.sh"
    local pair value count=0
    while read -r pair; do
        for value in $(_pflame_values "${pair%:*}" "${pair#*:}"); do
            run -0 "${pair%:*}" "${pair#*:}" "$value" --version
            count=$((count + 1))
        done
    done < <(grep -oE '[a-z]+:--[a-z-]+' "$ROOT/cmd/install/completion-values.sh" | grep -v event)
    ((count > 50))
}
