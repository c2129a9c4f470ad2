# shellcheck shell=sh

# _pflame_values COMMAND OPTION: the words that the option takes, if they can be listed.
_pflame_values() {
    case ${1##*/}:$2 in
    prec:-e | prec:--event | pstat:-e | pstat:--event)
        prec -q --list 2>/dev/null | awk '!/^#/ && !/not supported/ { print $1 }'
        ;;
    prec:--call-graph) echo dwarf fp lbr none ;;
    pscript:-F | pscript:--fields) echo comm pid tid cpu time period event trace ip sym symoff dso srcline flags addr ;;
    pcollapse:--from) echo samples folded bpftrace dtrace gdb jstack bcc pprof cpuprofile speedscope ;;
    pflame:--colors) echo hot mem io wakeup chain java js perl red green blue aqua yellow purple orange ;;
    pflame:--bgcolors) echo yellow blue green grey ;;
    preport:-s | preport:--sort) echo comm pid cpu dso sym srcline ;;
    preport:-g | preport:--call-graph) echo graph fractal flat folded none caller callee ;;
    pcalls:--by) echo cpu thread ;;
    pcalls:--arch) echo x86_64 aarch64 ;;
    pexport:--format) echo sqlite pprof trace ;;
    *) return 1 ;;
    esac
}

# _pflame_options COMMAND: a line of OPTION:DESCRIPTION for each. From --help, so never stale.
_pflame_options() {
    "$1" --help 2>/dev/null | awk '
        { sub(/\[=[A-Z]*\]/, "") }
        held { sub(/^ +/, ""); print held ":" $0; held = "" }
        /^  (-., |    )--/ {
            if (split(substr($0, 7), columns, /  +/) > 1)
                print ($1 ~ /,$/ ? $2 : $1) ":" columns[2]
            else
                held = $1 ~ /,$/ ? $2 : $1
        }'
}
