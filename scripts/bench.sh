#!/usr/bin/env bash
# `make bench`: runs the benchmark at each of $RANKS, or at the rank counts that suit the machine.
set -eu
# shellcheck source=scripts/ranks.sh
source "${top_srcdir:?}/scripts/ranks.sh"
read_machine

if [[ -n ${RANKS:-} ]]; then
    read -ra counts <<<"${RANKS//,/ }"
elif ((machine[gpus] > 1)); then
    counts=($((machine[gpus] < 8 ? machine[gpus] : 8)))
else
    counts=(2 4 8)
fi

for ranks in "${counts[@]}"; do
    why="RANKS takes counts from 2 to 8"
    [[ $ranks != [2-8] ]] || why=$(why_not_ranks "$ranks")
    if [[ -n $why ]]; then
        echo "Cannot time $ranks ranks: $why" >&2
        exit 1
    fi
    echo
    run_ranks 3600 "$ranks" "${top_builddir:?}/tools/bench"
done
