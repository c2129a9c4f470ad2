#!/bin/bash
# usage: graph-each-event.sh RECORDING
#
# Writes RECORDING.EVENT.svg for each event that has samples, reading the recording once.
set -euo pipefail
recording=$1

dumps=$(mktemp -d)
trap 'rm -rf "$dumps"' EXIT
pscript -q --per-event-dump -o "$dumps/events" "$recording"
for dump in "$dumps"/events.*.dump; do
    event=${dump#"$dumps"/events.}
    if grep -qv '^#' "$dump"; then
        pcollapse "$dump" | pflame -o "$recording.${event%.dump}.svg"
    fi
done
