#!/bin/bash
# usage: ci-gate.sh BASELINE.folded FOLDER COMMAND...
#
# Profiles the command for a CI job. FOLDER gets profile.folded, which can be the next baseline,
# profile.svg, and change.svg. Exits 3 if a function's share grew by more than $LIMIT (default 5%).
set -euo pipefail
baseline=$1 folder=$2
shift 2

mkdir -p "$folder"
prec -- "$@" | pcollapse -o "$folder/profile.folded"
pflame -o "$folder/profile.svg" "$folder/profile.folded"
if [[ ! -e $baseline ]]; then
    echo "$0: there is no $baseline yet, so nothing is compared" >&2
    exit 0
fi
pdiff -n --fail-over "${LIMIT:-5%}" "$baseline" "$folder/profile.folded" |
    pflame --diff -o "$folder/change.svg"
