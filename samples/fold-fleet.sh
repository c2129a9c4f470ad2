#!/bin/bash
# usage: [HOSTS=FILE] fold-fleet.sh RECORDING... > fleet.folded
#
# Folds many recordings, or files of samples, with GNU parallel, and merges the results. HOSTS is a
# file for parallel's --sshloginfile, and spreads the same job over those hosts. Each needs pflame,
# and the binaries that were recorded.
set -euo pipefail

remote=()
[[ -z ${HOSTS:-} ]] || remote=(--sshloginfile "$HOSTS" --transfer --cleanup)

# shellcheck disable=SC2016 # the inner shell expands it
printf '%s\0' "$@" |
    parallel --null --halt soon,fail=1 "${remote[@]}" --quote \
        bash -o pipefail -c 'pscript -i "$1" | pcollapse -j1' fold '{}' |
    pcollapse --from folded
