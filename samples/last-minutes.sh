#!/bin/bash
# usage: last-minutes.sh [MINUTES [FOLDER]] > last.svg
#
# Draws the last five minutes, or MINUTES, that flight-recorder.service has recorded. The recorder
# may go on running meanwhile. If it has stopped, these are its last minutes, however long ago.
set -euo pipefail
minutes=${1:-5}
folder=${2:-/var/lib/flight-recorder}

shopt -s nullglob
files=("$folder"/perf.data*)
if ((${#files[@]} == 0)); then
    echo "${0##*/}: $folder has no recordings that this user may list" >&2
    exit 1
fi

pscript --time "-${minutes}m," "${files[@]}" | pcollapse |
    pflame --title "The last $minutes minutes recorded"
