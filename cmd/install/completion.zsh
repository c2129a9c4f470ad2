#compdef prec pscript pcollapse pflame pdiff preport pstat pcalls pexport
# Options come from --help, so they are never stale. After -- comes the command to measure.

local dashes=${words[(i)--]}
if ((dashes < CURRENT)); then
    shift $dashes words
    ((CURRENT -= dashes))
    _normal
else
    _arguments '*:file:_files' --
fi
