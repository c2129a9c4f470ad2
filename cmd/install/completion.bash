# Bash completion for the pflame commands. Options come from --help, so they are never stale.
# shellcheck shell=bash

_pflame_complete() {
    local command=$1 word=$2 previous=$3 choices='' i
    for ((i = 1; i < COMP_CWORD; i++)); do
        if [[ ${COMP_WORDS[i]} == -- ]]; then
            ((i + 1 < COMP_CWORD)) || mapfile -t COMPREPLY < <(compgen -c -- "$word")
            return
        fi
    done

    case ${command##*/}:$previous in
    prec:-e | prec:--event | pstat:-e | pstat:--event)
        choices=$(prec -q --list 2>/dev/null | awk '!/^#/ && !/not supported/ { print $1 }')
        ;;
    prec:--call-graph) choices='dwarf fp lbr none' ;;
    pcollapse:--from) choices='samples folded bpftrace dtrace gdb jstack' ;;
    pflame:--colors) choices='hot mem io wakeup chain java js perl red green blue aqua yellow purple orange' ;;
    pexport:--format) choices='sqlite pprof' ;;
    pcalls:--by) choices='cpu thread' ;;
    *)
        [[ $word == -* ]] || return 0
        choices=$("$command" --help 2>/dev/null | sed -n 's/^  \(-., \|    \)\(--[a-z-]*\).*/\2/p')
        ;;
    esac
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _pflame_complete prec pscript pcollapse pflame pdiff preport pstat pcalls pexport
