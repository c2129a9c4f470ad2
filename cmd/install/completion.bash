# Bash completion for the pflame commands. The build adds completion-values.sh.
# shellcheck shell=bash

# After -- comes the command to measure, which bash-completion, if loaded, knows more about.
_pflame_complete_command() {
    if declare -F _command_offset >/dev/null; then
        _command_offset "$1"
    elif (($1 == COMP_CWORD)); then
        mapfile -t COMPREPLY < <(compgen -c -- "${COMP_WORDS[COMP_CWORD]}")
    fi
}

_pflame_complete() {
    local command=${1/#\~/$HOME} replaced=$2 i
    if [[ ${command##*/} == prec || ${command##*/} == pstat ]]; then
        for ((i = 1; i < COMP_CWORD; i++)); do
            [[ ${COMP_WORDS[i]} == -- ]] || continue
            _pflame_complete_command $((i + 1))
            return
        done
    fi

    # Bash cuts words at colons and equals signs, as in --event=sched:sched_switch, so do it anew.
    local line=${COMP_LINE:0:COMP_POINT} choices
    local word=${line##* } option
    option=${line%"$word"}
    option=${option%"${option##*[! ]}"}
    option=${option##* }
    [[ $word == --*=* ]] && option=${word%%=*} word=${word#*=}

    if choices=$(_pflame_values "$command" "$option"); then
        local item=${word##*,}
        mapfile -t COMPREPLY < <(compgen -P "${word%"$item"}" -W "$choices" -- "$item")
        COMPREPLY=("${COMPREPLY[@]#"${word%"$replaced"}"}")
    elif [[ $word == -* ]]; then
        mapfile -t COMPREPLY < <(compgen -W "$(_pflame_options "$command" | cut -d : -f 1)" -- "$word")
    fi
}

complete -o default -F _pflame_complete prec pscript pcollapse pflame pdiff preport pstat pcalls pexport
