#compdef prec pscript pcollapse pflame pdiff preport pstat pcalls pexport
# Zsh completion for the pflame commands. The build adds completion-values.sh.

# After -- comes the command to measure.
local dashes=${words[(i)--]}
if [[ $service == (prec|pstat) ]] && ((dashes < CURRENT)); then
    shift $dashes words
    ((CURRENT -= dashes))
    _normal
    return
fi

local option=$words[CURRENT-1] values expl
local -a choices
compset -P 1 '--[^=]##=' && option=${IPREFIX%=}
if values=$(_pflame_values $service $option); then
    compset -P '*,'
    _wanted values expl value compadd -- ${=values}
elif [[ $PREFIX == -* ]]; then
    choices=(${(f)"$(_pflame_options ${~words[1]})"})
    _describe option choices
else
    _files
fi
