#!/bin/bash
# usage: ci-gate.sh BASELINE FOLDER COMMAND...
#
# Profiles the command $RUNS times (default 5) for a CI job. Exits 3 if it is slower than BASELINE,
# a folder of runs or a single one, by more than $LIMIT (default 10%). FOLDER gets:
#
#   runs/                        which can be the next baseline
#   profile.folded, profile.svg  the first of them
#   change.svg, summary.md       the comparison; the latter is for a pull request
set -euo pipefail
baseline=$1 folder=$2
shift 2

if [[ $baseline -ef $folder/runs || $baseline -ef $folder/profile.folded ]]; then
    echo "$0: this would overwrite $baseline; copy it out of $folder first" >&2
    exit 2
fi
mkdir -p "$folder/runs"
rm -f "$folder"/runs/*.folded "$folder/change.svg" "$folder/summary.md"
for ((run = 1; run <= ${RUNS:-5}; run++)); do
    prec -- "$@" | pcollapse -o "$folder/runs/$run.folded"
done
cp "$folder/runs/1.folded" "$folder/profile.folded"
pflame -o "$folder/profile.svg" "$folder/profile.folded"
if [[ ! -e $baseline ]]; then
    echo "$0: there is no $baseline yet, so nothing is compared" >&2
    exit 0
fi
pdiff --fail-slower "${LIMIT:-10%}" --summary "$folder/summary.md" "$baseline" "$folder/runs" |
    pflame --diff -o "$folder/change.svg"
